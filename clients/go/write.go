package stillframe

import "context"

// Target says where Frame.Write puts rows, and how. It has a Table or a Path.
type Target struct {
	Table string `json:"table,omitempty"`
	Path  string `json:"path,omitempty"`
	// Format is "parquet", "delta", "csv" or "json". A table is always Delta.
	Format string `json:"format,omitempty"`
	// Mode is "error", the default, or "append", "overwrite" or "ignore".
	Mode        string            `json:"mode,omitempty"`
	PartitionBy []string          `json:"partitionBy,omitempty"`
	Options     map[string]string `json:"options,omitempty"`
	// ByPosition matches the columns of a table that exists by position, not by name.
	ByPosition bool `json:"byPosition,omitempty"`
}

// Written describes a write.
type Written struct {
	Rows int64 `json:"rows"`
	// Version is set if the write made a version of a Delta table.
	Version *int64 `json:"version"`
}

// Write stores the frame's rows where they outlive the session. If it fails,
// the old data is whole.
func (f *Frame) Write(ctx context.Context, target Target) (Written, error) {
	var written Written
	err := f.session.Do(ctx, "write", struct {
		Target
		Frame string `json:"frame"`
	}{target, f.ID}, &written)
	return written, err
}

// Execute runs a statement, once. One that gives rows returns a frame of them.
// Any other returns no frame, and the number of rows that it changed.
func (s *Session) Execute(ctx context.Context, statement string, params ...any) (*Frame, int64, error) {
	return s.execute(ctx, map[string]any{"statement": statement, "params": listOf(params)})
}

// ExecuteOn sends a statement in Spark's SQL to a cluster, as it is, where it runs
// once. One that gives rows returns a frame of them.
func (s *Session) ExecuteOn(ctx context.Context, cluster, statement string) (*Frame, error) {
	frame, _, err := s.execute(ctx, map[string]any{"statement": statement, "cluster": cluster})
	return frame, err
}

func (s *Session) execute(ctx context.Context, body map[string]any) (*Frame, int64, error) {
	var result struct {
		Frame
		Rows int64 `json:"rows"`
	}
	if err := s.Do(ctx, "execute", body, &result); err != nil || result.ID == "" {
		return nil, result.Rows, err
	}
	result.session = s
	return &result.Frame, 0, nil
}
