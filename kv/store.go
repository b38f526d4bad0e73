package kv

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"

	"github.com/dgraph-io/badger/v4"
	"github.com/dgraph-io/badger/v4/options"
)

// FormatVersion numbers the layout of the data folder and of every record in
// it. Raise it, and add a migration, when a released server's data would
// otherwise be misread.
const FormatVersion = 1

var format = Table[int]("format")

// Store is an open database.
type Store struct {
	db *badger.DB
	// Badger syncs only its current memtable. Commit holds mu alone, so that no
	// other write can retire that memtable between its write and its sync.
	mu sync.RWMutex
}

// Open opens the database in dir, or makes a new one. The caller must be the
// only process that uses dir. With an AES key, which must be the one that the
// database was made with, all names and records are encrypted.
func Open(dir string, key []byte) (*Store, error) {
	if err := removeEmptyLogs(dir); err != nil {
		return nil, err
	}
	var indexCache int64
	if key != nil {
		indexCache = 16 << 20 // Badger needs one for decrypted indexes
	}
	db, err := badger.Open(badger.DefaultOptions(dir).
		WithLogger(nil).
		WithMetricsEnabled(false).
		WithMemTableSize(16 << 20).WithNumMemtables(2).WithNumCompactors(2).
		WithValueThreshold(64 << 10).WithValueLogFileSize(64 << 20).
		WithBlockCacheSize(4 << 20).
		WithEncryptionKey(key).WithIndexCacheSize(indexCache).
		WithDetectConflicts(false).
		WithChecksumVerificationMode(options.OnBlockRead).WithVerifyValueChecksum(true))
	if errors.Is(err, badger.ErrEncryptionKeyMismatch) {
		return nil, fmt.Errorf("the records in %s do not match the data folder's keyring file: restore that file", dir)
	} else if err != nil {
		return nil, fmt.Errorf("open the records in %s: %w", dir, err)
	}
	store := &Store{db: db}
	if err := store.checkFormat(); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return store, nil
}

// removeEmptyLogs undoes a crash between Badger's creating a log and sizing it.
// Such a file holds nothing, and would fail the next open.
func removeEmptyLogs(dir string) error {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, os.ErrNotExist) {
		return nil
	}
	for _, entry := range entries {
		if ending := filepath.Ext(entry.Name()); ending == ".mem" || ending == ".vlog" {
			if info, statErr := entry.Info(); statErr == nil && info.Size() == 0 {
				err = errors.Join(err, os.Remove(filepath.Join(dir, entry.Name())))
			}
		}
	}
	return err
}

func (s *Store) checkFormat() error {
	found := 0
	if err := format.Scan(s, "", func(_ string, version int) error { found = version; return nil }); err != nil {
		return err
	}
	switch {
	case found == 0:
		return s.Commit(format.Put("", FormatVersion))
	case found > FormatVersion:
		return fmt.Errorf("the data folder has format %d, and this server reads formats up to %d: run a newer stillframe on it", found, FormatVersion)
	}
	return nil
}

// Close closes the database.
func (s *Store) Close() error { return s.db.Close() }

// Write applies the changes, which then survive the death of the process, but
// not yet a loss of power. A crash can cut a long list short, but never reorders it.
func (s *Store) Write(changes ...Change) error {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.write(changes)
}

// Commit is Write, and returns only when the changes are on the disk.
func (s *Store) Commit(changes ...Change) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.write(changes); err != nil {
		return err
	}
	return s.db.Sync()
}

func (s *Store) write(changes []Change) error {
	for len(changes) > 0 {
		if err := s.db.Update(func(txn *badger.Txn) error {
			for first := true; len(changes) > 0; changes, first = changes[1:], false {
				if err := changes[0](txn); errors.Is(err, badger.ErrTxnTooBig) && !first {
					break
				} else if err != nil {
					return err
				}
			}
			return nil
		}); err != nil {
			return fmt.Errorf("write records: %w", err)
		}
	}
	return nil
}

// Compact gives back the space of large records that have been deleted.
func (s *Store) Compact() error {
	if err := s.db.RunValueLogGC(0.5); !errors.Is(err, badger.ErrNoRewrite) {
		return err
	}
	return nil
}
