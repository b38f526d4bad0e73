package cacheengine

import (
	"context"

	"github.com/stillframe-dev/stillframe/internal/expr"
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

// cacheable returns the frame that caching a name means.
func (s *Session) cacheable(dotted string) (*lineage.Frame, error) {
	if err := s.checkCacheByName(); err != nil {
		return nil, err
	}
	name, err := expr.SplitName(dotted)
	if err != nil {
		return nil, err
	}
	if len(name) == 1 {
		if frame, err := s.view(name[0]); frame != nil || err != nil {
			return frame, err
		}
	}
	return nil, fault.TableNotFound.Errorf("This session has no temporary view %s.", fault.Name(dotted))
}

// CacheTable caches the frame behind a temporary view.
func (s *Session) CacheTable(ctx context.Context, name, level string, progress Progress) error {
	frame, err := s.cacheable(name)
	if err == nil {
		_, err = s.Cache(ctx, frame.ID, level, progress)
	}
	return err
}

// UncacheTable unpersists the frame behind a temporary view.
func (s *Session) UncacheTable(name string) error {
	frame, err := s.cacheable(name)
	if err == nil {
		_, err = s.Unpersist(frame.ID)
	}
	return err
}

// IsCached reports whether the frame behind a temporary view is cached.
func (s *Session) IsCached(name string) (bool, error) {
	frame, err := s.cacheable(name)
	if err != nil {
		return false, err
	}
	level, err := s.StorageLevel(frame.ID)
	return level != levelNone, err
}

// ClearCache unpersists all that the session has cached, but for uploads and
// checkpoints, whose rows could not be had again.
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
			if frame.Op != opUpload && frame.Op != opCheckpoint {
				if err := s.graph.Destroy(frame); err != nil {
					return err
				}
			}
		}
		return nil
	})
}
