package cacheengine

import (
	"context"

	"github.com/stillframe-dev/stillframe/lineage"
)

// Define makes a new frame of the session.
func (s *Session) Define(ctx context.Context, plan *lineage.Plan) (*lineage.Frame, error) {
	if err := s.required(); err != nil {
		return nil, err
	}
	if err := s.engine.snapshots.checkSpace(); err != nil {
		return nil, err
	}
	frame, err := s.bind(ctx, plan)
	if err != nil {
		return nil, err
	}
	if plan.Op == "frame" {
		frame = lineage.NewFrame(plan.Op, &lineage.Same{}, frame.Columns, frame)
	}
	return frame, s.use(ctx, frame, func() error { return s.graph.Add(frame) })
}

// Release records that the client no longer holds the frames.
func (s *Session) Release(ids []string) error {
	if err := s.required(); err != nil {
		return err
	}
	return s.locked(func() error { return s.graph.Release(ids) })
}

// Lineage lists a frame and those that it was built from, destroyed or not.
func (s *Session) Lineage(id string) (ancestors []lineage.Ancestor, err error) {
	err = s.withFrame(id, func(frame *lineage.Frame) error {
		ancestors = s.graph.Ancestors(frame)
		return nil
	})
	return ancestors, err
}
