package cacheengine

import (
	"context"
	"sync"

	"github.com/stillframe-dev/stillframe/internal/fault"
	"github.com/stillframe-dev/stillframe/kv"
	"github.com/stillframe-dev/stillframe/lineage"
)

var copyRecords = kv.Table[copyRecord]("copy")

type copyRecord struct {
	// Version is that of the sources when the rows were computed.
	Version  string            `json:"version"`
	Snapshot *lineage.Snapshot `json:"snapshot"`
}

// copies holds the rows of the plans that classic sessions have cached. A copy
// lives for as long as any session holds it.
type copies struct {
	store     *kv.Store
	snapshots *snapshots

	mu    sync.Mutex
	byKey map[string]*planCopy
}

type planCopy struct {
	copyRecord // empty until the first action
	holders    int
	turn       chan struct{} // holds a token while one action checks or computes the copy
}

func (c *copies) hold(key string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.byKey[key] == nil {
		c.byKey[key] = &planCopy{turn: make(chan struct{}, 1)}
	}
	c.byKey[key].holders++
}

func (c *copies) drop(key string) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	p := c.byKey[key]
	if p.holders--; p.holders > 0 {
		return nil
	}
	delete(c.byKey, key)
	return c.replace(key, p, copyRecord{})
}

// snapshot returns a copy's rows, or nil if no action has computed them yet.
func (c *copies) snapshot(key string) *lineage.Snapshot {
	c.mu.Lock()
	defer c.mu.Unlock()
	if p := c.byKey[key]; p != nil {
		return p.Snapshot
	}
	return nil
}

// replace records a copy's new rows, or that it has none. The caller holds mu.
func (c *copies) replace(key string, p *planCopy, record copyRecord) error {
	change := copyRecords.Put(key, record)
	if record.Snapshot == nil {
		change = copyRecords.Delete(key)
	}
	if err := c.store.Commit(change); err != nil {
		return err
	}
	if p.Snapshot != nil {
		c.snapshots.release(p.Snapshot)
	}
	p.copyRecord = record
	return nil
}

// obtain returns a pinned snapshot of a plan at this version of its sources, and
// whether it had to be computed. A copy that is lost is reported once, and forgotten.
func (c *copies) obtain(ctx context.Context, key, frame, version string, compute func() (*lineage.Snapshot, error)) (_ *lineage.Snapshot, fresh bool, err error) {
	c.hold(key)                        // in case the session unpersists it meanwhile
	defer func() { _ = c.drop(key) }() // if the record stays, the next start deletes it
	c.mu.Lock()
	p := c.byKey[key]
	c.mu.Unlock()
	select {
	case p.turn <- struct{}{}:
		defer func() { <-p.turn }()
	case <-ctx.Done():
		return nil, false, context.Cause(ctx)
	}

	record := p.copyRecord
	if fresh = record.Snapshot == nil || record.Version != version; fresh {
		record.Version = version
		record.Snapshot, err = compute()
	} else {
		err = c.snapshots.verify(ctx, frame, record.Snapshot)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case !fresh && fault.SnapshotLost.Is(err):
		_ = c.replace(key, p, copyRecord{}) // if that fails, the loss is reported again
	case fresh && err == nil:
		if err = c.replace(key, p, record); err != nil {
			c.snapshots.discard(record.Snapshot)
		}
	}
	if err != nil {
		return nil, false, err
	}
	return record.Snapshot, fresh, c.snapshots.pin(record.Snapshot)
}

// restore loads the copies that are held, deletes the others, and returns the snapshots.
func (c *copies) restore() (live []*lineage.Snapshot, err error) {
	var stale []kv.Change
	if err := copyRecords.Scan(c.store, "", func(key string, record copyRecord) error {
		if p := c.byKey[key]; p != nil {
			p.copyRecord, live = record, append(live, record.Snapshot)
		} else {
			stale = append(stale, copyRecords.Delete(key))
		}
		return nil
	}); err != nil {
		return nil, err
	}
	return live, c.store.Write(stale...)
}
