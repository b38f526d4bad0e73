package cacheengine

import (
	"context"
	"slices"

	"github.com/stillframe-dev/stillframe/internal/duck"
	"github.com/stillframe-dev/stillframe/internal/source"
	"github.com/stillframe-dev/stillframe/internal/sqlgen"
	"github.com/stillframe-dev/stillframe/lineage"
)

// run is one action on a frame. From begin to end it pins the snapshots that it
// reads, so nothing that happens to their frames meanwhile can take rows from it.
type run struct {
	session *Session
	reading lineage.Reading
	pinned  []*lineage.Snapshot
}

// begin starts a run. The caller is inside Session.use.
func (s *Session) begin(frame *lineage.Frame) *run {
	r := &run{session: s, reading: s.graph.Reading(frame)}
	for _, node := range r.reading {
		if node.Snapshot != nil {
			s.engine.snapshots.pin(node.Snapshot)
			r.pinned = append(r.pinned, node.Snapshot)
		}
	}
	return r
}

func (r *run) end() {
	for _, snapshot := range r.pinned {
		r.session.engine.snapshots.release(snapshot)
	}
}

// verify checks that the snapshots are as they were written.
func (r *run) verify(ctx context.Context) error {
	for _, node := range r.reading {
		if node.Snapshot != nil {
			if err := r.session.engine.snapshots.verify(ctx, node.Frame.ID, node.Snapshot); err != nil {
				return err
			}
		}
	}
	return nil
}

// whole returns the snapshot that has exactly the frame's rows, if there is one.
func (r *run) whole() *lineage.Snapshot {
	node := r.reading.Root()
	for node.Snapshot == nil {
		if _, same := node.Frame.Step.(*lineage.Same); !same {
			return nil
		}
		node = node.Inputs[0]
	}
	return node.Snapshot
}

// query compiles the frame, with its sources as they are now, and passes it to
// execute with a connection to run it on.
func (r *run) query(ctx context.Context, execute func(*duck.Conn, sqlgen.Relation) error) error {
	engine := r.session.engine
	if err := r.verify(ctx); err != nil {
		return err
	}
	conn, err := r.session.conn(!slices.ContainsFunc(r.reading, isSource))
	if err != nil {
		return err
	}
	defer conn.Close()

	leaves := map[*lineage.Node]string{}
	for _, node := range r.reading {
		if node.Snapshot != nil {
			leaves[node] = sqlgen.Restore(engine.snapshots.path(node.Snapshot), node.Frame.Columns)
		} else if step, ok := node.Frame.Step.(*lineage.Scan); ok {
			scan, err := engine.sources.Scan(ctx, conn, source.Spec(*step), node.Frame.Columns)
			if err != nil {
				return err
			}
			leaves[node] = scan.SQL
		}
	}
	relation, err := sqlgen.Compile(r.reading, leaves)
	if err != nil {
		return err
	}
	if err = execute(conn, relation); err != nil && ctx.Err() == nil {
		// A file that was lost in mid-query is the cause, whatever DuckDB made of it.
		if lost := r.verify(ctx); lost != nil {
			return lost
		}
	}
	return err
}

func isSource(node *lineage.Node) bool {
	_, scan := node.Frame.Step.(*lineage.Scan)
	return scan && node.Snapshot == nil
}
