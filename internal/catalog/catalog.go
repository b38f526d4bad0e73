// Package catalog maps the names of the warehouse to folders. The folders are the
// only record: a schema is a folder, and a table is a folder with a Delta log.
// It does not read or write the tables.
package catalog

import (
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/stillframe-dev/stillframe/internal/delta"
	"github.com/stillframe-dev/stillframe/internal/fault"
	"github.com/stillframe-dev/stillframe/internal/files"
)

// The names that exist in every warehouse, and those that are kept for the server.
const (
	DefaultCatalog    = "main"
	DefaultSchema     = "default"
	System            = "system"
	Session           = "session"
	GlobalTemp        = "global_temp"
	InformationSchema = "information_schema"
)

// Name is a catalog, a schema in it and a table in that, or the start of them.
// Its parts are in lower case.
type Name []string

func (n Name) String() string { return strings.Join(n, ".") }

// Schema returns the schema of a table.
func (n Name) Schema() Name { return n[:2:2] }

// Qualify completes a name that should have length parts from the current schema.
func Qualify(name []string, length int, current Name) (Name, error) {
	if len(name) == 0 || len(name) > length {
		return nil, fault.InvalidPlan.Errorf("The name %s has too many parts. A table is catalog.schema.table.", fault.Name(Name(name).String()))
	}
	full := slices.Clone(current[:length-len(name)])
	for _, part := range name {
		part = strings.ToLower(part)
		if part == "" || len(escape(part)) > 255 || strings.ContainsAny(part, "./\x00") {
			return nil, fault.InvalidPlan.Errorf("%s cannot name a table, a schema or a catalog. A name is short, and has no dot or slash.", fault.Name(part))
		}
		full = append(full, part)
	}
	return full, nil
}

// escape returns the folder for a part of a name.
func escape(part string) string {
	var folder strings.Builder
	for _, r := range part {
		if r > unicode.MaxASCII || unicode.IsLetter(r) || unicode.IsDigit(r) || r == '_' || r == '-' {
			folder.WriteRune(r)
		} else {
			fmt.Fprintf(&folder, "%%%02x", r)
		}
	}
	return folder.String()
}

// Catalog is one warehouse.
type Catalog struct {
	dir string

	mu    sync.Mutex
	users map[string]*users // of the tables and schemas that are in use, by folder
}

// Open opens the warehouse in dir, and finishes the drops that a crash cut short.
func Open(dir string) (*Catalog, error) {
	c := &Catalog{dir: dir, users: map[string]*users{}}
	if err := files.MakeDirs(c.Dir(Name{DefaultCatalog, DefaultSchema})); err != nil {
		return nil, err
	}
	return c, sweep(dir, 0)
}

// Dir returns the folder of a catalog, a schema or a table, which need not exist.
func (c *Catalog) Dir(name Name) string {
	dir := c.dir
	for _, part := range name {
		dir = filepath.Join(dir, escape(part))
	}
	return dir
}

// Exists reports whether a catalog, a schema or a table exists.
func (c *Catalog) Exists(name Name) bool {
	if len(name) == 3 {
		return delta.Exists(c.Dir(name))
	}
	info, err := os.Stat(c.Dir(name))
	return err == nil && info.IsDir()
}

// NotFound is the error for a catalog or a schema that does not exist.
func NotFound(name Name) error {
	return fault.SchemaNotFound.Errorf("There is no %s %s. CREATE SCHEMA makes one.", []string{"catalog", "schema"}[len(name)-1], fault.Name(name.String()))
}

// List returns the catalogs, the schemas of a catalog, or the tables of a schema.
func (c *Catalog) List(parent Name) ([]Name, error) {
	entries, err := os.ReadDir(c.Dir(parent))
	if errors.Is(err, fs.ErrNotExist) && len(parent) > 0 {
		return nil, NotFound(parent)
	}
	var names []Name
	for _, entry := range entries {
		part, badName := url.PathUnescape(entry.Name())
		if name := append(slices.Clip(parent), part); badName == nil && escape(strings.ToLower(part)) == entry.Name() && c.Exists(name) {
			names = append(names, name)
		}
	}
	return names, err
}

// CreateSchema makes a schema, and its catalog, unless it exists.
func (c *Catalog) CreateSchema(name Name) error {
	if name[0] == System || name[1] == GlobalTemp || name[1] == InformationSchema {
		return fault.InvalidPlan.Errorf("The schema %s is the server's own, and cannot hold tables.", fault.Name(name.String()))
	}
	return files.MakeDirs(c.Dir(name))
}
