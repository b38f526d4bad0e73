package kv

import (
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/dgraph-io/badger/v4"
	"github.com/dgraph-io/badger/v4/fb"
	"github.com/dgraph-io/badger/v4/options"
	"github.com/dgraph-io/badger/v4/table"
	"github.com/dgraph-io/ristretto/v2"
)

func (s *Store) options() badger.Options {
	var indexCache int64
	if s.key != nil {
		indexCache = 16 << 20 // Badger needs one for decrypted indexes
	}
	return badger.DefaultOptions(s.dir).
		WithLogger(nil).
		WithMetricsEnabled(false).
		WithBypassLockGuard(true).
		WithMemTableSize(logSize + slack).WithNumMemtables(2).
		WithNumCompactors(0).WithNumLevelZeroTables(maxFresh).WithNumLevelZeroTablesStall(math.MaxInt32).
		WithValueThreshold(2 * partSize).WithValueLogFileSize(1 << 20).
		WithBlockCacheSize(4 << 20).
		WithEncryptionKey(s.key).WithIndexCacheSize(indexCache).
		WithDetectConflicts(false).
		WithChecksumVerificationMode(options.OnBlockRead)
}

// ensureOpen opens Badger, unless it is open, with a new log that has all its blocks.
func (s *Store) ensureOpen() error {
	if s.db != nil {
		return nil
	} else if s.closed {
		return badger.ErrDBClosed
	}
	if err := errors.Join(needFree(s.dir, logSize+slack), removeUnused(s.dir)); err != nil {
		return err
	}
	var db *badger.DB
	err := catch(func() (err error) {
		defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
		if err = checkTables(s.options()); err == nil {
			db, err = badger.Open(s.options())
		}
		return err
	})
	if errors.Is(err, badger.ErrEncryptionKeyMismatch) && s.key != nil {
		return fmt.Errorf("restore the data folder's keyring file if it was replaced; if not, %w", damaged(s.dir, err))
	} else if err != nil {
		return s.explain(err)
	}
	if err := allocateLog(s.dir); err != nil {
		return errors.Join(fmt.Errorf("set space aside for the records in %s: %w", s.dir, err), db.Close())
	}
	s.db, s.logged = db, 0
	return nil
}

// explain tells a failure of the system from damage. Badger keeps only the text of most causes.
func (s *Store) explain(err error) error {
	if full := needFree(s.dir, slack); full != nil {
		return full
	}
	for _, errno := range []syscall.Errno{syscall.EACCES, syscall.EPERM, syscall.EROFS, syscall.EMFILE, syscall.ENFILE, syscall.ENOMEM, syscall.ENOSPC, syscall.EDQUOT} {
		if strings.Contains(err.Error(), errno.Error()) {
			return fmt.Errorf("open the records in %s: %w", s.dir, err)
		}
	}
	return damaged(s.dir, err)
}

// removeUnused removes the files that hold nothing, and could only fail an open:
// the value log with its statistics, and a log that a crash left before it had a size.
func removeUnused(dir string) error {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		info, statErr := entry.Info()
		ending := filepath.Ext(entry.Name())
		if ending == ".vlog" || entry.Name() == "DISCARD" || ending == ".mem" && statErr == nil && info.Size() == 0 {
			err = errors.Join(err, os.Remove(filepath.Join(dir, entry.Name())))
		}
	}
	return err
}

// allocateLog allocates the newest log. Any other is being turned into a table.
func allocateLog(dir string) error {
	logs, err := fs.Glob(os.DirFS(dir), "*.mem")
	if err != nil || len(logs) == 0 {
		return errors.Join(err, fs.ErrNotExist)
	}
	file, err := os.OpenFile(filepath.Join(dir, logs[len(logs)-1]), os.O_RDWR, 0)
	if err != nil {
		return err
	}
	return errors.Join(allocate(file, logSize), file.Close())
}

// checkTables reads every table before Badger does. A damaged one can panic,
// which Badger's own goroutines would not survive.
func checkTables(opts badger.Options) error {
	if IsNew(opts.Dir) {
		return nil
	}
	file, err := os.Open(filepath.Join(opts.Dir, badger.ManifestFilename))
	if err != nil {
		return err
	}
	defer file.Close()
	manifest, _, err := badger.ReplayManifestFile(file, opts.ExternalMagicVersion, opts)
	if err != nil || len(manifest.Tables) == 0 {
		return err
	}
	keys, err := badger.OpenKeyRegistry(badger.KeyRegistryOptions{Dir: opts.Dir, ReadOnly: true, EncryptionKey: opts.EncryptionKey})
	if err != nil {
		return err
	}
	defer keys.Close()
	indexes, err := ristretto.NewCache(&ristretto.Config[uint64, *fb.TableIndex]{NumCounters: 100, MaxCost: 16 << 20, BufferItems: 64})
	if err != nil {
		return err
	}
	defer indexes.Close()
	for id, listed := range manifest.Tables {
		key, err := keys.DataKey(listed.KeyID)
		if err != nil {
			return err
		}
		if err := checkTable(opts.Dir, id, table.Options{
			BlockSize: opts.BlockSize, Compression: listed.Compression, DataKey: key, IndexCache: indexes, ChkMode: options.OnBlockRead,
		}); err != nil {
			return fmt.Errorf("%s: %w", table.IDToFilename(id), err)
		}
	}
	return nil
}

func checkTable(dir string, id uint64, opts table.Options) error {
	content, err := os.ReadFile(table.NewFilename(id, dir))
	if err != nil {
		return err
	}
	return catch(func() error {
		opened, err := table.OpenInMemoryTable(content, id, &opts)
		if err != nil {
			return err
		}
		return opened.VerifyChecksum()
	})
}
