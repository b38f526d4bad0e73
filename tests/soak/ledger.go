package main

import (
	"context"
	"maps"
	"slices"
	"strings"
)

// Tables and folders are changed by whole batches. A batch's ids are consecutive, and begin
// at a multiple of batchSpacing. They tell who wrote it and how many rows it has.
const (
	batchSpacing  = 1000
	clientSpacing = 1_000_000_000
)

func batchAt(first int64) span { return span{first, 1 + first/batchSpacing*37%200} }

func (c *client) newBatch() span {
	c.batches++
	return batchAt(int64(c.number)*clientSpacing + c.batches*batchSpacing)
}

// fate is what a client knows of one of its batches.
type fate int

const (
	absent fate = iota
	present
	mayAppear  // its append got no answer
	mayReplace // its overwrite got no answer
	mayVanish  // it was there, and something may have removed it
)

// ledger is the model of one client's batches in one table or folder.
type ledger struct {
	name      string
	temporary bool
	// contested is set if all clients overwrite it, and so it holds one batch of any of them.
	contested bool
	fates     map[int64]fate // by first id
}

// change makes a call that may lose to another writer of a Delta table, and then has no effect.
func (c *client) change(call func(context.Context) error) (answered, conflict bool) {
	_, answered = c.try(func(ctx context.Context) error {
		err := call(ctx)
		if conflict = err != nil && strings.Contains(err.Error(), "Another writer changed"); conflict {
			c.count("writes refused for a conflict")
			return nil
		}
		return err
	})
	return answered, conflict
}

// write appends a new batch, or overwrites with one. It does not try again.
func (c *client) write(l *ledger, overwrite bool, call func(context.Context, span) error) {
	batch := c.newBatch()
	if l.fates == nil {
		l.fates = map[int64]fate{}
	}
	answered, conflict := c.change(func(ctx context.Context) error { return call(ctx, batch) })
	switch {
	case conflict:
	case answered && overwrite:
		l.replace(batch.first)
	case answered:
		l.fates[batch.first] = present
	case overwrite:
		l.fates[batch.first] = mayReplace
	default:
		l.fates[batch.first] = mayAppear
	}
}

// replace notes that an overwrite has happened. One that got no answer may have come after later writes.
func (l *ledger) replace(by int64) {
	for first, known := range l.fates {
		if (known == present || known == mayVanish) && first < by {
			delete(l.fates, first)
		} else if known == present {
			l.fates[first] = mayVanish
		}
	}
	l.fates[by] = present
}

// held returns the batches that are known to be there, oldest first.
func (l *ledger) held() []int64 {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(l.fates)), func(first int64) bool { return l.fates[first] != present })
}

// audit checks what was read against the ledger, and notes what it shows of the calls that got no answer.
func (c *client) audit(l *ledger, ids []int64) {
	var seen []int64
	for len(ids) > 0 {
		batch := batchAt(ids[0] / batchSpacing * batchSpacing)
		end, _ := slices.BinarySearch(ids, batch.first+batchSpacing)
		c.require(slices.Equal(ids[:end], batch.ids()), "%s has %d rows of batch %d, which has %d", l.name, end, batch.first, batch.count)
		seen, ids = append(seen, batch.first), ids[end:]
	}
	for _, first := range seen {
		if l.fates[first] == mayReplace {
			l.replace(first)
		}
	}
	for _, first := range seen {
		c.require(first/clientSpacing != int64(c.number) || l.fates[first] != absent, "%s has batch %d, which was removed", l.name, first)
		if l.fates[first] == mayAppear {
			l.fates[first] = present
		}
	}
	c.require(!l.contested || len(seen) == 1, "%s has %d batches after overwrites alone", l.name, len(seen))
	for first, known := range l.fates {
		if !slices.Contains(seen, first) && (known == present || known == mayVanish) {
			c.require(known == mayVanish || l.contested, "%s has lost batch %d", l.name, first)
			delete(l.fates, first)
		}
	}
}
