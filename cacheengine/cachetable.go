package cacheengine

import (
	"context"
	"strings"

	"github.com/stillframe-dev/stillframe/internal/fault"
	"github.com/stillframe-dev/stillframe/lineage"
)

// The verbs here cache by name, as Spark's catalog and its CACHE statements do.

func (s *Session) checkCacheByName() error {
	if s.Options().Strict {
		return fault.StatementNotSupported.Errorf("A strict session has no CACHE TABLE, UNCACHE TABLE or CLEAR CACHE, nor the catalog's cache methods. " +
			"Use a temporary table (CREATE TEMP TABLE n AS query), or call cache on a DataFrame.")
	}
	return s.required()
}

// byName runs act on the frame that caching a name means. A table of the
// warehouse has a frame only for the length of the call.
func (s *Session) byName(ctx context.Context, name []string, act func(frame *lineage.Frame, temporary bool) error) error {
	if err := s.checkCacheByName(); err != nil {
		return err
	}
	if len(name) == 0 {
		return fault.InvalidPlan.Errorf("The name of a view or a table is missing.")
	}
	if frame, err := s.view(name[0]); len(name) == 1 && (frame != nil || err != nil) {
		if err != nil {
			return err
		}
		return act(frame, true)
	}
	return s.binding(ctx, func(b binder) error {
		frame, err := b.lookUp(name, nil)
		if err != nil {
			return err
		}
		if err := s.Keep(ctx, frame); err != nil {
			return err
		}
		defer s.abandon(frame)
		return act(frame, false)
	})
}

// CacheTable caches the frame behind a temporary view or, in classic mode, a table.
func (s *Session) CacheTable(ctx context.Context, name []string, level string, progress Progress) error {
	return s.byName(ctx, name, func(frame *lineage.Frame, temporary bool) error {
		if !temporary && s.Options().CacheMode != classicMode {
			return fault.StatementNotSupported.Errorf("A shared table's name never means an old copy, so it cannot be cached. Give the copy a name of its own: "+
				"CACHE TABLE my_copy AS SELECT * FROM %s.", fault.Clip(strings.Join(name, "."), 160))
		}
		_, err := s.Cache(ctx, frame.ID, level, onServer, progress)
		return err
	})
}

// UncacheTable unpersists the frame behind a name.
func (s *Session) UncacheTable(ctx context.Context, name []string) error {
	return s.byName(ctx, name, func(frame *lineage.Frame, _ bool) error {
		_, err := s.Unpersist(frame.ID)
		return err
	})
}

// IsCached reports whether the frame behind a name is cached.
func (s *Session) IsCached(ctx context.Context, name []string) (cached bool, err error) {
	err = s.byName(ctx, name, func(frame *lineage.Frame, _ bool) error {
		level, err := s.StorageLevel(frame.ID)
		cached = level != levelNone
		return err
	})
	return cached, err
}

// ClearCache unpersists all that the session has cached, but for uploads,
// checkpoints and the tables of CREATE TEMP TABLE, which are data and not copies.
func (s *Session) ClearCache() error {
	if err := s.checkCacheByName(); err != nil {
		return err
	}
	return s.locked(func() error {
		for key := range s.holds {
			if err := s.dropHold(key); err != nil {
				return err
			}
		}
		for _, frame := range s.graph.Cached() {
			if frame.Op != opUpload && frame.Op != opCheckpoint && frame.Op != opTempTable {
				if err := s.graph.Destroy(frame); err != nil {
					return err
				}
			}
		}
		return nil
	})
}
