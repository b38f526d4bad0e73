package lineage

import (
	"crypto/rand"
	"strings"

	"github.com/stillframe-dev/stillframe/internal/types"
)

// Frame is a DataFrame: one step, its input frames and its schema. The exported
// fields never change. The others belong to the frame's Graph, and its lock.
type Frame struct {
	ID string
	// Op is the name of the plan operation that made the frame.
	Op      string
	Columns []types.Column
	Step    Step

	inputIDs []string
	inputs   []*Frame // nil in a tombstone, which keeps nothing alive
	snapshot *Snapshot
	state    State
	released bool // no client holds it
	place    place
	holds    int // by frames that are built on it, and by running calls

	// What Graph.measure found, valid while the graph's epoch is measuredAt.
	measuredAt uint64
	depth      int
	tombstone  *Frame
}

// place says where a frame is in its life.
type place int

const (
	loose   place = iota // made for one call, and in no graph
	kept                 // in its graph
	deleted              // was in its graph
)

// State is what caching has done to a frame.
type State string

// The states. A frame goes through them in this order, and never back.
const (
	Defined   State = "defined"
	Cached    State = "cached"
	Destroyed State = "destroyed"
)

// Snapshot is the record of a frame's stored rows.
type Snapshot struct {
	File     string `json:"file"`
	Rows     int64  `json:"rows"`
	Bytes    int64  `json:"bytes"`
	Checksum uint64 `json:"checksum"`
}

// NewFrame makes a frame that is in no graph yet.
func NewFrame(op string, step Step, columns []types.Column, inputs ...*Frame) *Frame {
	frame := &Frame{
		ID: strings.ToLower(rand.Text()[:16]), Op: op, Columns: columns, Step: step,
		inputs: inputs, state: Defined, released: true,
	}
	for _, input := range inputs {
		frame.inputIDs = append(frame.inputIDs, input.ID)
	}
	return frame
}

// NewStoredFrame makes a frame that has no lineage, only stored rows.
func NewStoredFrame(op string, columns []types.Column, snapshot *Snapshot) *Frame {
	frame := NewFrame(op, &Stored{}, columns)
	frame.snapshot = snapshot
	return frame
}

// State returns the frame's own state. It says nothing of its ancestors.
func (f *Frame) State() State { return f.state }

// Snapshot returns the frame's own stored rows, or nil.
func (f *Frame) Snapshot() *Snapshot { return f.snapshot }
