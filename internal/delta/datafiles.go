package delta

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/stillframe-dev/stillframe/internal/duck"
	"github.com/stillframe-dev/stillframe/internal/files"
	"github.com/stillframe-dev/stillframe/internal/quote"
	"github.com/stillframe-dev/stillframe/internal/types"
)

const (
	stagingPrefix = "_staging-"
	// fileOptions are the settings that wrote fastest among those that every Delta reader takes.
	fileOptions = "FORMAT parquet, DICTIONARY_SIZE_LIMIT 1024, WRITE_BLOOM_FILTER false, FILE_SIZE_BYTES '128MB'"
	// concurrentSyncs lets the disk make many small files durable at once.
	concurrentSyncs = 16
	// maxFolderPart bounds the name and the value in a partition's folder.
	maxFolderPart = 100
)

// drafts holds the id of every draft that is open in this process.
var drafts sync.Map

// draft is the files of a commit that has not been made. Each has the draft's id in its path.
type draft struct {
	table     *Table
	dir, id   string
	madeDir   bool
	files     []*Add
	rows      int64
	committed bool
}

func (t *Table) newDraft() (*draft, error) {
	dir, err := t.localPath(".")
	if err != nil {
		return nil, err
	}
	d := &draft{table: t, dir: dir, id: strings.ToLower(rand.Text())}
	drafts.Store(d.id, nil)
	_, err = os.Stat(dir)
	d.madeDir = errors.Is(err, fs.ErrNotExist)
	for {
		if err = files.MakeDirs(dir); err != nil {
			break
		}
		// Another first write, which failed, may just have removed the folder.
		if err = os.Mkdir(d.staging(), 0o777); !errors.Is(err, fs.ErrNotExist) {
			break
		}
	}
	if err != nil {
		d.close()
		return nil, err
	}
	return d, nil
}

func (d *draft) staging() string { return filepath.Join(d.dir, stagingPrefix+d.id) }

// close removes all that was not committed. What it cannot remove is left to Vacuum.
func (d *draft) close() {
	defer drafts.Delete(d.id)
	_ = os.RemoveAll(d.staging())
	if d.committed {
		return
	}
	for _, file := range d.files {
		_ = d.table.remove(decodePath(file.Path))
	}
	if d.madeDir {
		_ = os.Remove(d.dir) // only if it is empty
	}
}

// store writes the rows of a query, whose columns are named by position, as durable data files.
func (d *draft) store(ctx context.Context, conn *duck.Conn, l fileLayout, query string, from []types.Column, c conformer) error {
	values, err := c.fields(quote.Column, from, place{Column: types.Column{Type: types.StructOf(l.columns...)}, inFile: types.StructOf(l.physical...)})
	if err != nil {
		return err
	}
	var items, keys, ids []string
	var stored []types.Column
	for i, column := range l.physical {
		if !slices.Contains(l.partitions, i) {
			items, stored = append(items, values[i]+" AS "+quote.Ident(column.Name)), append(stored, column)
			if l.fieldIDs != nil {
				ids = append(ids, l.fieldIDs[i])
			}
		}
	}
	for _, i := range l.partitions {
		text, err := partitionText(values[i], l.columns[i])
		if err != nil {
			return err
		}
		keys = append(keys, fmt.Sprintf("p%d_%s", i, d.id))
		items = append(items, text+" AS "+keys[len(keys)-1])
	}
	options := fileOptions + ", RETURN_STATS, COMPRESSION " + quote.String(l.compression)
	if keys != nil {
		// DuckDB's own folders would merge values that differ in case, on some disks, and fail on long ones.
		options += ", HIVE_FILE_PATTERN false, PARTITION_BY (" + strings.Join(keys, ", ") + ")"
	}
	if ids != nil {
		options += ", FIELD_IDS {" + strings.Join(ids, ", ") + "}"
	}
	copies, err := runCopy(ctx, conn, fmt.Sprintf("COPY (SELECT %s FROM (%s)) TO %s (%s)",
		strings.Join(items, ", "), query, quote.String(filepath.Join(d.staging(), "data")), options))
	if err != nil {
		return err
	}

	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(concurrentSyncs)
	for n, copied := range copies {
		add := &Add{Size: copied.size, ModificationTime: time.Now().UnixMilli(), DataChange: true, PartitionValues: map[string]*string{}}
		if add.Stats, err = copied.columns.statistics(copied.rows, stored, l.indexed); err != nil {
			break
		}
		var folder string
		for k, i := range l.partitions {
			column, value := l.physical[i].Name, copied.keys[keys[k]]
			folder = path.Join(folder, partitionFolder(column, value))
			if add.PartitionValues[column] = nil; value != "" {
				add.PartitionValues[column] = &value
			}
		}
		name := path.Join(folder, fmt.Sprintf("part-%05d-%s.parquet", n, d.id))
		add.Path = (&url.URL{Path: name}).EscapedPath()
		d.files, d.rows = append(d.files, add), d.rows+copied.rows
		group.Go(func() error { return d.place(ctx, copied.path, name) })
	}
	return errors.Join(err, group.Wait())
}

func (d *draft) place(ctx context.Context, staged, name string) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	target, err := d.table.localPath(name)
	if err != nil {
		return err
	}
	if err := files.Sync(staged); err != nil {
		return err
	}
	return files.Publish(staged, target)
}
