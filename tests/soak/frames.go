package main

import (
	"context"
	"fmt"
	"slices"

	stillframe "github.com/stillframe-dev/stillframe/clients/go"
)

const destroyedClass = "CACHE_DATAFRAME_ACCESS_AFTER_UNCACHE"

// frame is the model of a frame.
type frame struct {
	*stillframe.Frame
	ids               []int64
	parent            *frame
	cached, destroyed bool
}

func (f *frame) lives() bool {
	return !f.destroyed && (f.cached || f.parent == nil || f.parent.lives())
}

func (c *client) keep(f *frame) { c.frames = append(c.frames, f) }

func (c *client) anyFrame() *frame {
	if len(c.frames) == 0 {
		c.defineSource()
	}
	return pick(c, c.frames...)
}

// anySpan has few values, so that classic sessions share copies.
func (c *client) anySpan() span {
	return span{c.Int64N(3), pick[int64](c, 1, 10, 100, 3000, 3000, 150_000)}
}

// on makes a call that uses a frame, and reports whether the frame lives, on which the server must agree.
func (c *client) on(f *frame, call func(context.Context) error) bool {
	class := c.insist(call, destroyedClass)
	c.require(f.lives() == (class == ""), "frame %s lives in the model: %t, and the server said %q", f.ID, f.lives(), class)
	return f.lives()
}

func (c *client) checkFrame(f *frame) {
	ids, class := c.read(f.Plan(), destroyedClass)
	c.requireRows(f, ids, class)
}

func (c *client) requireRows(f *frame, ids []int64, class string) {
	c.require(f.lives() == (class == ""), "frame %s lives in the model: %t, and its read gave %q", f.ID, f.lives(), class)
	c.require(class != "" || slices.Equal(ids, f.ids), "frame %s gave %d rows that are not its %d", f.ID, len(ids), len(f.ids))
}

func (c *client) defineSource() {
	rows := c.anySpan()
	c.keep(&frame{Frame: c.define(rows.plan()), ids: rows.ids()})
}

func (c *client) upload() {
	rows := c.anySpan()
	uploaded := get(c, func(ctx context.Context) (*stillframe.Frame, error) { return c.session.Upload(ctx, rows.batches()) })
	c.keep(&frame{Frame: c.define(uploaded.Plan().As("uploaded")), ids: rows.ids()})
	c.insist(uploaded.Release)
}

// freeze caches rows that would differ if they were ever computed again.
func (c *client) freeze() {
	if c.classic {
		return
	}
	f := &frame{Frame: c.define(stillframe.SQL(span{0, 2000}.query()+" WHERE random() < 0.5", nil)), cached: true}
	get(c, f.Cache)
	f.ids, _ = c.read(f.Plan())
	c.keep(f)
}

func (c *client) derive() {
	parent, divisor := c.anyFrame(), 2+c.Int64N(5)
	condition := fmt.Sprintf("id %% %d <> 0", divisor)
	filtered := parent.Plan().Filter(stillframe.Parse(condition))
	plan := pick(c, filtered, filtered.OrderBy(stillframe.Col("text").Desc()), filtered.Union(filtered).Distinct(),
		parent.Plan().Join(stillframe.Semi, filtered, "id"), stillframe.SQL("FROM t WHERE "+condition, stillframe.Inputs{"t": parent.Plan()}))
	child := &frame{parent: parent, ids: slices.DeleteFunc(slices.Clone(parent.ids), func(id int64) bool { return id%divisor == 0 })}
	if c.on(parent, func(ctx context.Context) (err error) {
		child.Frame, err = c.session.Define(ctx, plan)
		return err
	}) {
		c.keep(child)
		c.checkFrame(child)
	}
}

func (c *client) cache() {
	f := c.anyFrame()
	var snapshot stillframe.Snapshot
	if c.on(f, c.action("cache", map[string]any{"frame": f.ID}, &snapshot)) {
		c.require(c.classic || snapshot.Rows == int64(len(f.ids)), "cached %d rows of %d", snapshot.Rows, len(f.ids))
		f.cached = true
	}
	c.checkFrame(f)
}

// unpersist also checks that a read which has begun gets all of its rows.
func (c *client) unpersist() {
	f := c.anyFrame()
	if !f.cached || f.destroyed {
		return
	}
	c.try(func(ctx context.Context) error {
		reader, err := c.session.Query(ctx, f.Plan())
		if err != nil {
			return err
		}
		defer reader.Close()
		if err := f.Unpersist(ctx); err != nil {
			return err
		}
		ids, err := readIDs(nil, reader)
		c.require(err != nil || slices.Equal(ids, f.ids), "a read during unpersist gave %d rows of %d", len(ids), len(f.ids))
		return err
	})
	c.insist(f.Unpersist)
	f.cached, f.destroyed = false, !c.classic
	c.checkFrame(f)
}

// abandonReader leaves a long read open, until the session ends, the connection drops, or another takes its place.
func (c *client) abandonReader() {
	f := c.anyFrame()
	endless := stillframe.SQL("SELECT t.* FROM t, range(1000000000)", stillframe.Inputs{"t": f.Plan()})
	var reader *stillframe.Reader
	c.try(func(context.Context) (err error) {
		reader, err = c.session.Query(c.ctx, endless)
		return err
	}, destroyedClass)
	if reader == nil {
		return
	}
	if reader.Next(); c.IntN(4) > 0 {
		reader.Close()
		return
	}
	if c.abandoned != nil { // each holds megabytes here
		c.abandoned.Close()
	}
	c.abandoned = reader
}

func (c *client) view() {
	f := c.anyFrame()
	name := fmt.Sprintf("view%d_%d", c.number, c.Uint32())
	if c.on(f, func(ctx context.Context) error { return f.CreateView(ctx, name) }) {
		ids, class := c.readTable(name)
		c.requireRows(f, ids, class)
		c.insist(c.statement("DROP VIEW IF EXISTS %s", name))
	}

	// A global view lasts until the server stops.
	rows, changes := span{c.Int64N(100), 10}, c.server.changes.Load()
	c.insist(c.statement("CREATE OR REPLACE GLOBAL TEMP VIEW %s AS %s", name, rows.query()))
	ids, class := c.readTable("global_temp."+name, "TABLE_OR_VIEW_NOT_FOUND")
	c.require(slices.Equal(ids, rows.ids()) || class != "" && changes != c.server.changes.Load(), "a global view gave %v %s", ids, class)
	c.insist(c.action("dropView", map[string]any{"name": name, "global": true}, nil))
}

// checkpoint is the model of a checkpoint, which outlives its session.
type checkpoint struct {
	path string
	ids  []int64
}

func (c *client) checkpoint() {
	f, local := c.anyFrame(), c.IntN(2) == 0
	var stored struct{ Frame, Path string }
	if !c.on(f, c.action("checkpoint", map[string]any{"frame": f.ID, "local": local}, &stored)) {
		return
	}
	copied := &frame{Frame: c.define(c.session.Frame(stored.Frame).Plan().As("copied")), ids: f.ids}
	if c.checkFrame(copied); local {
		c.keep(copied)
	} else if c.checkpoints = append(c.checkpoints, checkpoint{stored.Path, f.ids}); len(c.checkpoints) > 2 {
		c.retireCheckpoint()
	}
}

func (c *client) retireCheckpoint() {
	oldest := c.checkpoints[0]
	c.checkpoints = c.checkpoints[1:]
	ids, _ := c.read(stillframe.Read(oldest.path))
	c.require(slices.Equal(ids, oldest.ids), "the checkpoint %s gave %d rows that are not its %d", oldest.path, len(ids), len(oldest.ids))
	c.insist(c.action("deleteCheckpoint", map[string]any{"path": oldest.path}, nil), "PATH_NOT_FOUND")
}

// clearCheckpoints also deletes those of calls that were cut, which must be whole too.
func (c *client) clearCheckpoints() {
	for len(c.checkpoints) > 0 {
		c.retireCheckpoint()
	}
	var listed struct{ Checkpoints []struct{ Path string } }
	c.insist(c.action("listCheckpoints", nil, &listed))
	for _, left := range listed.Checkpoints {
		c.read(stillframe.Read(left.Path))
		c.insist(c.action("deleteCheckpoint", map[string]any{"path": left.Path}, nil))
	}
}
