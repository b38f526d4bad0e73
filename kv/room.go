package kv

import (
	"fmt"
	"syscall"

	"github.com/dustin/go-humanize"
)

// A write to a mapped page for which the disk has no block is SIGBUS, in a
// goroutine of Badger's. So Badger is never left to make a file by itself: its
// log is allocated in advance and never fills, and it has no compactors. Tables
// and the next log are made only in renew, just after a look at the free space.
const (
	logSize = 16 << 20
	// renewAt leaves half of the log for a time when the disk is full. Of that,
	// half is for commits, by which unpersist and endSession give space back.
	renewAt    = logSize / 2
	writeLimit = logSize * 3 / 4

	// Upper bounds on what the log and its index take, besides keys and values.
	entryCost       = 160
	transactionCost = 2 * entryCost

	batchSize = 1 << 20 // well within what one of Badger's transactions holds
	slack     = 2 << 20
	// maxFresh is the number of logs' tables that may wait to be merged.
	maxFresh = 3

	// Workspace is the free space, in bytes, that it takes to open a store or to renew its log.
	Workspace = 2 * (logSize + slack)
)

// Free returns the bytes that can still be written on the disk of dir.
func Free(dir string) (int64, error) {
	var stat syscall.Statfs_t
	if err := syscall.Statfs(dir, &stat); err != nil {
		return 0, fmt.Errorf("measure free disk space: %w", err)
	}
	return int64(stat.Bavail) * int64(stat.Bsize), nil //nolint:unconvert // the fields' types differ by system
}

func needFree(dir string, need int) error {
	free, err := Free(dir)
	if err == nil && free < int64(need) {
		err = fmt.Errorf("%w: the records in %s need %s free, and have %s: make room on that disk",
			syscall.ENOSPC, dir, humanize.IBytes(uint64(need)), humanize.IBytes(uint64(free)))
	}
	return err
}

// makeRoom sees to it that the log can take size more bytes, and stay within limit.
func (s *Store) makeRoom(size, limit int) error {
	if s.db == nil || s.logged+size <= renewAt {
		return s.ensureOpen()
	}
	err := needFree(s.dir, Workspace)
	if err == nil {
		return s.renew()
	} else if s.logged+size <= limit {
		return nil
	}
	return err
}

// renew turns the log into a table, and starts another. There is never more than
// one log in use, so a loss of power can only cut off the end of what was written.
func (s *Store) renew() error {
	err := s.db.Close()
	s.db = nil
	if err == nil {
		err = s.ensureOpen()
	}
	if err != nil {
		return err
	}
	return s.compact()
}

// compact merges the tables, and so drops deleted records, if it is time and there is space.
func (s *Store) compact() error {
	levels, size := s.db.Levels(), int64(0)
	for _, level := range levels {
		size += level.Size
	}
	if free, err := Free(s.dir); err != nil || levels[0].NumTables <= maxFresh || free < 2*size+Workspace {
		return err
	}
	return s.db.Flatten(1)
}
