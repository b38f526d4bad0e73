// Package sink writes the rows of a query to a folder of Parquet, CSV or JSON
// files, laid out as Spark lays them out. A write is all or nothing.
package sink

import (
	"context"

	"github.com/stillframe-dev/stillframe/internal/duck"
	"github.com/stillframe-dev/stillframe/internal/fault"
	"github.com/stillframe-dev/stillframe/internal/files"
	"github.com/stillframe-dev/stillframe/internal/types"
)

// Spec says where and how to write.
type Spec struct {
	// Format is taken from the path's ending when it is empty, or else is Parquet.
	Format, Path string
	// Mode is error (the default), append, overwrite or ignore.
	Mode        string
	PartitionBy []string
	Options     map[string]string
	// Spark asks for the defaults of DataFrame.write, such as no CSV header.
	Spark bool
}

// Writer writes under one root. It is safe for concurrent use.
type Writer struct{ root *files.Root }

// NewWriter returns a writer that notes unfinished writes in stateDir.
func NewWriter(root *files.Root, stateDir string) (*Writer, error) {
	return &Writer{root}, files.MakeDirs(stateDir)
}

// Write refuses every write, until the formats are in place.
func (w *Writer) Write(context.Context, *duck.Conn, Spec, string, []types.Column) (int64, error) {
	return 0, fault.InvalidPlan.Errorf("Files cannot be written yet.")
}

// CheckTarget refuses a path that leads out of the root.
func (w *Writer) CheckTarget(path string) error {
	_, err := w.root.Resolve(path)
	return err
}
