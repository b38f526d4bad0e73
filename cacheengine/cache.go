package cacheengine

import (
	"context"
	"errors"
	"regexp"
	"strings"
	"sync/atomic"
	"time"

	"github.com/stillframe-dev/stillframe/internal/duck"
	"github.com/stillframe-dev/stillframe/internal/fault"
	"github.com/stillframe-dev/stillframe/internal/sqlgen"
	"github.com/stillframe-dev/stillframe/lineage"
)

const (
	levelNone     = "NONE"
	levelDiskOnly = "DISK_ONLY"
)

var sparkLevel = regexp.MustCompile(`^(NONE|OFF_HEAP|DISK_ONLY(_2|_3)?|MEMORY_(ONLY|AND_DISK)(_SER|_DESER)?(_2)?)$`)

// Cached describes a cached frame.
type Cached struct {
	Frame        string `json:"frame"`
	StorageLevel string `json:"storageLevel"`
	Rows         int64  `json:"rows"`
	Bytes        int64  `json:"bytes"`
}

// Progress is told now and then how much of a long call is done, from 0 to 1.
type Progress func(done float64)

// job is the one computation of a frame's snapshot, which all who cache the
// frame at the same time wait for. It is cancelled when the last of them leaves.
type job struct {
	cancel  context.CancelFunc
	waiters int // under the session's lock
	percent atomic.Int64

	done     chan struct{}
	snapshot *lineage.Snapshot // these two are set before done is closed
	err      error
}

// CachePlan defines a frame and caches it. On failure no frame is left.
func (s *Session) CachePlan(ctx context.Context, plan *lineage.Plan, level string, progress Progress) (Cached, error) {
	frame, err := s.Define(ctx, plan)
	if err != nil {
		return Cached{}, err
	}
	cached, err := s.Cache(ctx, frame.ID, level, progress)
	if err != nil {
		_ = s.Release([]string{frame.ID}) // fails only if the session has ended, and taken the frame with it
	}
	return cached, err
}

// Cache computes a frame, and returns once its snapshot is durable.
func (s *Session) Cache(ctx context.Context, id, level string, progress Progress) (Cached, error) {
	if !s.engine.config.Caching {
		return Cached{}, fault.CacheDisabled.Errorf("The operator has switched caching off on this server. Read the frame without it.")
	}
	if level != "" && !sparkLevel.MatchString(strings.ToUpper(level)) {
		return Cached{}, fault.InvalidPlan.Errorf("%s is not a storage level. Use one of Spark's, such as MEMORY_AND_DISK or DISK_ONLY.", fault.Name(level))
	}
	frame, err := s.frame(id)
	if err != nil {
		return Cached{}, err
	}
	for {
		var j *job
		var snapshot *lineage.Snapshot
		if err := s.use(ctx, frame, func() (err error) { j, snapshot, err = s.join(frame); return err }); err != nil {
			return Cached{}, err
		}
		if j != nil {
			snapshot, err = s.await(ctx, j, progress)
			if errors.Is(err, context.Canceled) && ctx.Err() == nil {
				continue // we joined a job just as its last waiter gave up on it
			} else if err != nil {
				return Cached{}, err
			}
		}
		return Cached{Frame: id, StorageLevel: levelDiskOnly, Rows: snapshot.Rows, Bytes: snapshot.Bytes}, nil
	}
}

// join returns the frame's snapshot if it has one, and else a job to wait for.
func (s *Session) join(frame *lineage.Frame) (*job, *lineage.Snapshot, error) {
	if _, err := s.graph.Frame(frame.ID); err != nil || frame.State() == lineage.Cached {
		return nil, frame.Snapshot(), err
	}
	if s.options.Strict {
		if err := checkStrict(frame.Columns); err != nil {
			return nil, nil, err
		}
	}
	if stored := frame.Snapshot(); stored != nil { // an upload needs no second copy
		return nil, stored, s.graph.Cache(frame, stored)
	}
	j := s.jobs[frame]
	if j == nil {
		ctx, cancel := context.WithCancel(s.life)
		j = &job{cancel: cancel, done: make(chan struct{})}
		s.jobs[frame] = j
		s.graph.Hold(frame)
		r := s.begin(frame)
		s.engine.work.Go(func() { s.compute(ctx, j, r) })
	}
	j.waiters++
	return j, nil, nil
}

func (s *Session) compute(ctx context.Context, j *job, r *run) {
	defer close(j.done)
	defer j.cancel()
	var snapshot *lineage.Snapshot
	err := fault.Catch(func() (err error) {
		defer r.end()
		snapshot, err = r.store(ctx, func(done float64) { j.percent.Store(int64(100 * done)) })
		return err
	})

	frame := r.reading.Root().Frame
	s.mu.Lock()
	defer s.mu.Unlock()
	// Cancelling a job and ending a session both happen under the lock, so
	// neither can come between this check and the record.
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	if err == nil {
		err = s.graph.Cache(frame, snapshot)
	}
	if err != nil && snapshot != nil {
		s.engine.snapshots.discard(snapshot)
	}
	j.snapshot, j.err = snapshot, err
	delete(s.jobs, frame)
	s.engine.logError("delete a released frame", s.graph.Drop(frame))
}

func (s *Session) await(ctx context.Context, j *job, progress Progress) (*lineage.Snapshot, error) {
	for tick := time.Tick(progressEvery); ; {
		select {
		case <-j.done:
			return j.snapshot, j.err
		case <-tick:
			progress(float64(j.percent.Load()) / 100)
		case <-ctx.Done():
			s.mu.Lock()
			if j.waiters--; j.waiters == 0 {
				j.cancel()
			}
			last := j.waiters == 0
			s.mu.Unlock()
			if last {
				<-j.done // so that no file is left once the call has ended
			}
			return nil, context.Cause(ctx)
		}
	}
}

const progressEvery = 200 * time.Millisecond

// store writes the run's rows to a new snapshot, which no record points to yet.
func (r *run) store(ctx context.Context, progress Progress) (snapshot *lineage.Snapshot, err error) {
	err = r.query(ctx, func(conn *duck.Conn, relation sqlgen.Relation) (err error) {
		defer every(progressEvery, func() { progress(conn.Progress()) })()
		snapshot, err = r.session.engine.snapshots.create(ctx, func(ctx context.Context, path string) (int64, error) {
			return conn.Exec(ctx, relation.Store(path))
		})
		return err
	})
	return snapshot, err
}

// every calls act at intervals, until stop has returned.
func every(interval time.Duration, act func()) (stop func()) {
	stopping, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		for tick := time.Tick(interval); ; {
			select {
			case <-stopping:
				return
			case <-tick:
				act()
			}
		}
	}()
	return func() { close(stopping); <-stopped }
}

// Unpersist destroys a cached frame, and does nothing to any other. It returns
// once the tombstone is durable. The file goes after its last reader.
func (s *Session) Unpersist(id string) (level string, err error) {
	return levelNone, s.withFrame(id, s.graph.Destroy)
}

// StorageLevel returns the name of a frame's storage level.
func (s *Session) StorageLevel(id string) (level string, err error) {
	err = s.withFrame(id, func(frame *lineage.Frame) error {
		if level = levelNone; frame.State() == lineage.Cached {
			level = levelDiskOnly
		}
		return nil
	})
	return level, err
}
