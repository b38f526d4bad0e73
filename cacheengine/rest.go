package cacheengine

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
	"time"
)

// The server's work is measured by what it allocates, which adds nothing to a call.
const (
	restInterval = 5 * time.Second
	restingBytes = 4 << 20  // at most, in an interval: keep-alives, health checks and scrapes
	workedBytes  = 32 << 20 // at least, since memory was last given back
	// A trim can come too early: a query or a deletion may still hold memory while it allocates little.
	trimsPerRest = 3
)

// trimWhenResting gives freed memory back to the system once work has stopped. Heaps
// shrink only as they are used, so an idle server would keep the size of its busiest moment.
func (e *Engine) trimWhenResting() {
	allocated := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	var before, trimmed, owed uint64
	for tick := time.Tick(restInterval); ; {
		select {
		case <-e.life.Done():
			return
		case <-tick:
		}
		metrics.Read(allocated)
		now := allocated[0].Value.Uint64()
		if now-trimmed >= workedBytes {
			owed = trimsPerRest
		}
		if now-before <= restingBytes && owed > 0 {
			e.tables.ForgetDeleted()
			e.sources.ForgetDeleted()
			endIdleThreads()
			runtime.GC() // a pool's buffers outlive one collection
			debug.FreeOSMemory()
			e.logError("give memory back", e.db.Trim())
			trimmed, owed = now, owed-1
		}
		before = now
	}
}

// endIdleThreads frees the stacks and allocator caches of the threads that calls into DuckDB have
// needed. Go keeps a thread for ever, unless a goroutine ends while it is locked to it.
func endIdleThreads() {
	threads := []metrics.Sample{{Name: "/sched/threads/total:threads"}}
	metrics.Read(threads)
	count := int(threads[0].Value.Uint64())
	var locked, ended sync.WaitGroup
	locked.Add(count)
	for range count {
		ended.Go(func() {
			runtime.LockOSThread()
			locked.Done()
			locked.Wait() // so that each takes a thread of its own
		})
	}
	ended.Wait()
}
