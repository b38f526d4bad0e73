package stillframe

import "context"

// Frame is a DataFrame that the server holds for a session.
type Frame struct {
	session *Session
	ID      string `json:"frame"`
	// Columns are set on a frame that Define or Upload returned.
	Columns []Column `json:"columns"`
}

// Column is a frame's column, with its type spelt as in DuckDB.
type Column struct {
	Name string `json:"name"`
	Type string `json:"type"`
}

// Define makes a new frame, even for a plan that was defined before.
func (s *Session) Define(ctx context.Context, plan Plan) (*Frame, error) {
	frame := &Frame{session: s}
	if err := s.Do(ctx, "define", map[string]any{"plan": plan}, frame); err != nil {
		return nil, err
	}
	return frame, nil
}

// Cache defines a frame and caches it, in one call.
func (s *Session) Cache(ctx context.Context, plan Plan) (*Frame, Snapshot, error) {
	var cached struct {
		Snapshot
		Frame string `json:"frame"`
	}
	if err := s.Do(ctx, "cache", map[string]any{"plan": plan}, &cached); err != nil {
		return nil, Snapshot{}, err
	}
	return s.Frame(cached.Frame), cached.Snapshot, nil
}

// Frame returns the session's frame with this id, without asking the server.
func (s *Session) Frame(id string) *Frame { return &Frame{session: s, ID: id} }

// Plan returns the plan that reads the frame. What is built on it is derived
// from the frame, and so reads the frame's snapshot once it has one.
func (f *Frame) Plan() Plan { return Plan{"op": "frame", "id": f.ID} }

// Snapshot describes a cached frame.
type Snapshot struct {
	StorageLevel string `json:"storageLevel"`
	Rows         int64  `json:"rows"`
	Bytes        int64  `json:"bytes"`
	// Cluster is set if the snapshot is stored on that cluster.
	Cluster string `json:"cluster"`
}

// ask calls an action whose body names only the frame.
func ask[Result any](ctx context.Context, f *Frame, action string) (Result, error) {
	var result Result
	err := f.session.Do(ctx, action, map[string]any{"frame": f.ID}, &result)
	return result, err
}

// Cache computes the frame, and returns when its snapshot is durable.
func (f *Frame) Cache(ctx context.Context) (Snapshot, error) { return ask[Snapshot](ctx, f, "cache") }

// CacheOnCluster is Cache for a result that is too large for the server. The
// Spark cluster that the frame runs on stores it, and runs what is derived from it.
func (f *Frame) CacheOnCluster(ctx context.Context) (Snapshot, error) {
	var snapshot Snapshot
	err := f.session.Do(ctx, "cache", map[string]any{"frame": f.ID, "place": "cluster"}, &snapshot)
	return snapshot, err
}

// Persist is Cache with one of Spark's storage levels, such as "MEMORY_AND_DISK".
func (f *Frame) Persist(ctx context.Context, level string) (Snapshot, error) {
	var snapshot Snapshot
	err := f.session.Do(ctx, "persist", map[string]any{"frame": f.ID, "storageLevel": level}, &snapshot)
	return snapshot, err
}

// Unpersist destroys a cached frame, and all that is derived from it and has
// no snapshot of its own. On any other frame it does nothing.
func (f *Frame) Unpersist(ctx context.Context) error {
	_, err := ask[struct{}](ctx, f, "unpersist")
	return err
}

// StorageLevel returns "DISK_ONLY" while the frame is cached, and else "NONE".
func (f *Frame) StorageLevel(ctx context.Context) (string, error) {
	snapshot, err := ask[Snapshot](ctx, f, "storageLevel")
	return snapshot.StorageLevel, err
}

// Release tells the server that the program no longer holds the frame.
func (f *Frame) Release(ctx context.Context) error {
	return f.session.Do(ctx, "release", map[string]any{"frames": []string{f.ID}}, nil)
}

// Ancestor is one frame of a lineage.
type Ancestor struct {
	Frame  string   `json:"frame"`
	Op     string   `json:"op"`
	Inputs []string `json:"inputs"`
	// State is "defined", "cached" or "destroyed".
	State string `json:"state"`
}

// Lineage returns the frame, followed by those that it was built from.
func (f *Frame) Lineage(ctx context.Context) ([]Ancestor, error) {
	lineage, err := ask[struct{ Frames []Ancestor }](ctx, f, "lineage")
	return lineage.Frames, err
}

// Explanation says what reading a frame would read.
type Explanation struct {
	// Snapshots are the ids of the frames whose snapshots it reads.
	Snapshots []string `json:"snapshots"`
	Sources   []string `json:"sources"`
	Text      string   `json:"text"`
}

// Explain says what reading the frame would read.
func (f *Frame) Explain(ctx context.Context) (Explanation, error) {
	return ask[Explanation](ctx, f, "explain")
}

// CreateView names the frame in its session, in place of any view of that name.
func (f *Frame) CreateView(ctx context.Context, name string) error {
	return f.session.Do(ctx, "createView", map[string]any{"frame": f.ID, "name": name, "replace": true}, nil)
}

// Checkpoint stores the frame's rows in a file that outlives the session. It
// returns a new frame that has no lineage, and the file's path.
func (f *Frame) Checkpoint(ctx context.Context) (*Frame, string, error) {
	stored, err := ask[struct {
		Frame
		Path string `json:"path"`
	}](ctx, f, "checkpoint")
	if err != nil {
		return nil, "", err
	}
	stored.session = f.session
	return &stored.Frame, stored.Path, nil
}
