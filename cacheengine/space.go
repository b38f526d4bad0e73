package cacheengine

import (
	"context"
	"fmt"
	"syscall"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/stillframe-dev/stillframe/internal/fault"
)

// checkSpace refuses to store more while the disk is nearly full. Badger writes
// through a memory map, so a disk that did fill up would kill the process.
func (s *snapshots) checkSpace() error { return s.checkFree(s.dir, "disk") }

// checkRoom is checkSpace for a write that also takes temporary files.
func (s *snapshots) checkRoom() error {
	if err := s.checkSpace(); err != nil || s.vault == nil {
		return err
	}
	return s.checkFree(s.drafts, "temporary storage")
}

func (s *snapshots) checkFree(dir, what string) error {
	var stat syscall.Statfs_t
	if err := syscall.Statfs(dir, &stat); err != nil {
		return fmt.Errorf("measure free disk space: %w", err)
	}
	if int64(stat.Bavail)*int64(stat.Bsize) < s.minFree { //nolint:unconvert // the fields' types differ by system
		return fault.LimitExceeded.Errorf("The server's %s has less than %s free, so it stores nothing new. "+
			"Unpersist frames that you no longer need, or ask the operator for space.", what, humanize.IBytes(uint64(s.minFree)))
	}
	return nil
}

// whileSpaceLasts runs write, and cancels it if the disk gets nearly full.
func (s *snapshots) whileSpaceLasts(ctx context.Context, write func(context.Context) error) error {
	return while(ctx, s.checkRoom, write)
}

// while runs write, and cancels it once check fails.
func while(ctx context.Context, check func() error, write func(context.Context) error) error {
	if err := check(); err != nil {
		return err
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer every(50*time.Millisecond, func() {
		if err := check(); err != nil {
			cancel(err)
		}
	})()
	return write(ctx)
}
