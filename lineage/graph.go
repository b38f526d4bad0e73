package lineage

import (
	"github.com/stillframe-dev/stillframe/internal/fault"
	"github.com/stillframe-dev/stillframe/kv"
)

// Graph holds the frames of one session. It is not safe for concurrent use.
//
// Invariants:
//   - A change is in the store before it is in memory, so a failed write changes nothing.
//   - A frame stays while a client holds it, it is cached, or something holds it
//     (Frame.holds). A frame holds its inputs until it is destroyed.
//   - A snapshot is handed to Config.Free only after its frame's record stops pointing to it.
type Graph struct {
	Config
	session string
	frames  map[string]*Frame
	views   map[string]View
	// epoch rises whenever a frame's state changes, and so outdates all measures.
	epoch uint64
}

// Config is what the graphs of all sessions share.
type Config struct {
	Store     *kv.Store
	MaxFrames int
	// Retain is called for the snapshot of each frame that is added with one, and
	// Free for each snapshot that a frame no longer has.
	Retain func(*Snapshot) error
	Free   func(*Snapshot)
}

// NewGraph returns the empty graph of a session.
func NewGraph(config Config, session string) *Graph {
	return &Graph{Config: config, session: session, frames: map[string]*Frame{}, views: map[string]View{}, epoch: 1}
}

// Len returns the number of frames, tombstones included.
func (g *Graph) Len() int { return len(g.frames) }

// Frame finds a frame by its id.
func (g *Graph) Frame(id string) (*Frame, error) {
	if frame, ok := g.frames[id]; ok {
		return frame, nil
	}
	return nil, notFound(id)
}

func notFound(id string) error {
	return fault.FrameNotFound.Errorf("This session has no frame %s. Frames belong to the session that defined them, and go once they are released.", fault.Name(id))
}

// Add keeps a new frame for a client, along with the new frames that it is built on.
func (g *Graph) Add(frame *Frame) error {
	var fresh []*Frame // inputs first
	seen := map[*Frame]bool{}
	var gather func(*Frame) error
	gather = func(f *Frame) error {
		if f.place == deleted {
			return notFound(f.ID)
		}
		if f.place == kept || seen[f] {
			return nil
		}
		seen[f] = true
		for _, input := range f.inputs {
			if err := gather(input); err != nil {
				return err
			}
		}
		fresh = append(fresh, f)
		return nil
	}
	if err := gather(frame); err != nil {
		return err
	}
	if len(g.frames)+len(fresh) > g.MaxFrames {
		return fault.LimitExceeded.Errorf("A session can hold %d frames. Release or unpersist those that you no longer need.", g.MaxFrames)
	}

	frame.released = false
	changes := make([]kv.Change, len(fresh))
	for i, f := range fresh {
		changes[i] = g.put(f.record())
	}
	if err := g.writeNew(fresh, changes); err != nil {
		return err
	}
	for _, f := range fresh {
		g.keep(f)
	}
	return nil
}

// writeNew stores the records of new frames, durably if any has stored rows.
func (g *Graph) writeNew(fresh []*Frame, changes []kv.Change) (err error) {
	write := g.Store.Write
	for _, frame := range fresh {
		if frame.snapshot == nil {
			continue
		}
		if err := g.Retain(frame.snapshot); err != nil {
			return err
		}
		defer func() {
			if err != nil {
				g.Free(frame.snapshot)
			}
		}()
		write = g.Store.Commit
	}
	return write(changes...)
}

func (g *Graph) keep(frame *Frame) {
	frame.place = kept
	g.frames[frame.ID] = frame
	for _, input := range frame.inputs {
		input.holds++
	}
}

// Cache records, durably, that a frame is cached as this snapshot.
func (g *Graph) Cache(frame *Frame, snapshot *Snapshot) error {
	record := frame.record()
	record.State, record.Snapshot = Cached, snapshot
	if err := g.Store.Commit(g.put(record)); err != nil {
		return err
	}
	if frame.snapshot != nil && frame.snapshot != snapshot {
		g.Free(frame.snapshot)
	}
	frame.state, frame.snapshot = Cached, snapshot
	g.epoch++
	return nil
}

// Cut records, durably, that a frame is this snapshot and has no lineage.
func (g *Graph) Cut(frame *Frame, snapshot *Snapshot) error {
	record := frame.record()
	record.Snapshot, record.Inputs = snapshot, nil
	if err := g.Store.Commit(g.put(record)); err != nil {
		return err
	}
	frame.snapshot, frame.inputIDs = snapshot, nil
	_ = g.detach(frame) // the cut stands, and the next start collects what this could not
	return nil
}

// detach lets go of a frame's inputs, after a change that makes them needless.
func (g *Graph) detach(frame *Frame) error {
	inputs := frame.inputs
	frame.inputs = nil
	g.epoch++
	for _, input := range inputs {
		input.holds--
	}
	return g.collect(append([]*Frame{frame}, inputs...))
}

// Destroy turns a cached frame into a tombstone, durably. It does nothing to any other.
func (g *Graph) Destroy(frame *Frame) error {
	if frame.state != Cached {
		return nil
	}
	record := frame.record()
	record.State, record.Snapshot = Destroyed, nil
	if err := g.Store.Commit(g.put(record)); err != nil {
		return err
	}
	g.Free(frame.snapshot)
	frame.state, frame.snapshot = Destroyed, nil
	return g.detach(frame)
}

// Release records that no client holds the frames. Unknown ids are ignored, so
// that a release can be repeated.
func (g *Graph) Release(ids []string) error {
	var released []*Frame
	var changes []kv.Change
	for _, id := range ids {
		if frame, ok := g.frames[id]; ok && !frame.released {
			released = append(released, frame)
			changes = append(changes, releases.Put(g.key(id), true))
		}
	}
	if err := g.Store.Write(changes...); err != nil {
		return err
	}
	for _, frame := range released {
		frame.released = true
	}
	return g.collect(released)
}

// Hold keeps a frame in the graph until the matching Drop.
func (g *Graph) Hold(frame *Frame) { frame.holds++ }

// Drop ends a Hold.
func (g *Graph) Drop(frame *Frame) error {
	frame.holds--
	return g.collect([]*Frame{frame})
}

// collect deletes those of the candidates that nothing needs, and then their
// inputs in the same way. If the write fails, the next start collects them again.
func (g *Graph) collect(candidates []*Frame) error {
	var changes []kv.Change
	var freed []*Snapshot
	for ; len(candidates) > 0; candidates = candidates[1:] {
		frame := candidates[0]
		if frame.place != kept || !frame.released || frame.holds > 0 || frame.state == Cached {
			continue
		}
		frame.place = deleted
		delete(g.frames, frame.ID)
		changes = append(changes, g.erase(frame.ID)...)
		if frame.snapshot != nil {
			freed = append(freed, frame.snapshot)
		}
		for _, input := range frame.inputs {
			input.holds--
			candidates = append(candidates, input)
		}
	}
	if err := g.Store.Write(changes...); err != nil {
		return err
	}
	for _, snapshot := range freed {
		g.Free(snapshot)
	}
	return nil
}

// Cached returns the frames that are cached.
func (g *Graph) Cached() (cached []*Frame) {
	for _, frame := range g.frames {
		if frame.state == Cached {
			cached = append(cached, frame)
		}
	}
	return cached
}

// Snapshots returns the snapshots of all frames.
func (g *Graph) Snapshots() []*Snapshot {
	var snapshots []*Snapshot
	for _, frame := range g.Stored() {
		snapshots = append(snapshots, frame.snapshot)
	}
	return snapshots
}

// Clear deletes every frame. The caller has recorded the end of the session, so
// records that a crash leaves behind belong to no session, and Load drops them.
func (g *Graph) Clear() error {
	for _, snapshot := range g.Snapshots() {
		g.Free(snapshot)
	}
	var changes []kv.Change
	for id, frame := range g.frames {
		frame.place = deleted
		changes = append(changes, g.erase(id)...)
	}
	for name := range g.views {
		changes = append(changes, views.Delete(g.key(name)))
	}
	clear(g.frames)
	clear(g.views)
	return g.Store.Write(changes...)
}
