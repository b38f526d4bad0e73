package catalog

import (
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/semaphore"

	"github.com/stillframe-dev/stillframe/internal/delta"
	"github.com/stillframe-dev/stillframe/internal/fault"
	"github.com/stillframe-dev/stillframe/internal/files"
)

// droppedPrefix begins what a dropped table's log, or a dropped schema, is renamed to.
const droppedPrefix = ".dropped-"

const alone = math.MaxInt32

// users are the calls that are using one folder.
type users struct {
	count   int                 // under Catalog.mu
	writers *semaphore.Weighted // a write takes 1, and a drop takes it alone
	// rubbish holds the files of dropped tables, which go after the last user.
	rubbish []string
}

func (c *Catalog) enter(dir string) *users {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.users[dir] == nil {
		c.users[dir] = &users{writers: semaphore.NewWeighted(alone)}
	}
	c.users[dir].count++
	return c.users[dir]
}

func (c *Catalog) leave(dir string) {
	c.mu.Lock()
	u := c.users[dir]
	for u.count == 1 && u.rubbish != nil && u.writers.TryAcquire(alone) {
		rubbish := u.rubbish
		u.rubbish = nil
		c.mu.Unlock()
		for _, path := range slices.Backward(rubbish) {
			_ = os.Remove(path) // a folder stays if a new table of this name has files in it
		}
		u.writers.Release(alone)
		c.mu.Lock()
	}
	if u.count--; u.count == 0 {
		delete(c.users, dir)
	}
	c.mu.Unlock()
}

// Read keeps a table's files until done is called, even if the table is dropped.
func (c *Catalog) Read(table Name) (done func()) {
	dir := c.Dir(table)
	c.enter(dir)
	return func() { c.leave(dir) }
}

func (c *Catalog) lock(ctx context.Context, name Name, weight int64, act func(*users) error) error {
	dir := c.Dir(name)
	u := c.enter(dir)
	defer c.leave(dir)
	if u.writers.Acquire(ctx, weight) != nil {
		return context.Cause(ctx)
	}
	defer u.writers.Release(weight)
	return act(u)
}

// Write runs write while neither the table nor its schema can be dropped.
func (c *Catalog) Write(ctx context.Context, table Name, write func() error) error {
	return c.lock(ctx, table.Schema(), 1, func(*users) error {
		return c.lock(ctx, table, 1, func(*users) error { return write() })
	})
}

// DropTable removes a table in one step, and reports whether there was one.
func (c *Catalog) DropTable(ctx context.Context, table Name) (dropped bool, err error) {
	dir := c.Dir(table)
	err = c.lock(ctx, table.Schema(), 1, func(*users) error {
		return c.lock(ctx, table, alone, func(u *users) error {
			if dropped = delta.Exists(dir); !dropped {
				return nil
			}
			if _, err := bury(filepath.Join(dir, "_delta_log")); err != nil {
				return err
			}
			var rubbish []string
			err := filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
				rubbish = append(rubbish, path)
				return err
			})
			c.mu.Lock()
			defer c.mu.Unlock()
			u.rubbish = append(u.rubbish, rubbish...)
			return err
		})
	})
	return dropped, err
}

// bury renames a folder, durably, to a name that only the sweep looks for.
func bury(dir string) (string, error) {
	grave := filepath.Join(filepath.Dir(dir), droppedPrefix+rand.Text())
	if err := os.Rename(dir, grave); err != nil {
		return "", err
	}
	return grave, files.Sync(filepath.Dir(dir))
}

// DropSchema removes a schema in one step. With cascade its tables go too, and
// a query that is reading one of them fails.
func (c *Catalog) DropSchema(ctx context.Context, schema Name, cascade bool) error {
	if slices.Equal(schema, Name{DefaultCatalog, DefaultSchema}) {
		return fault.InvalidPlan.Errorf("The default schema cannot be dropped. Drop its tables.")
	}
	return c.lock(ctx, schema, alone, func(*users) error {
		tables, err := c.List(schema)
		if err != nil {
			return err
		}
		if len(tables) > 0 && !cascade {
			return fault.InvalidPlan.Errorf("The schema %s still has tables, such as %s. Drop them, or add CASCADE.", fault.Name(schema.String()), fault.Name(tables[0][2]))
		}
		grave, err := bury(c.Dir(schema))
		if err == nil {
			_ = os.RemoveAll(grave) // or the next start does
		}
		return err
	})
}

// sweep deletes what was buried in or below a folder. Level 1 is a catalog, and 3 a table.
func sweep(dir string, level int) error {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		switch buried := strings.HasPrefix(entry.Name(), droppedPrefix); {
		case buried && level == 3 && !delta.Exists(dir): // a log, and no new table has taken its place
			return os.RemoveAll(dir)
		case buried:
			err = errors.Join(err, os.RemoveAll(path))
		case level < 3 && entry.IsDir():
			err = errors.Join(err, sweep(path, level+1))
		}
	}
	return err
}
