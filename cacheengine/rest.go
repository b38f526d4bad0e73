package cacheengine

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

// The server's work is measured by what it allocates, which adds nothing to a call.
const (
	restInterval = 5 * time.Second
	restingBytes = 4 << 20  // at most, in an interval: keep-alives, health checks and scrapes
	workedBytes  = 32 << 20 // at least, since memory was last given back
)

// trimWhenResting gives freed memory back to the system once work has stopped. Heaps
// shrink only as they are used, so an idle server would keep the size of its busiest moment.
func (e *Engine) trimWhenResting() {
	allocated := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	var before, trimmed uint64
	for tick := time.Tick(restInterval); ; {
		select {
		case <-e.life.Done():
			return
		case <-tick:
		}
		metrics.Read(allocated)
		now := allocated[0].Value.Uint64()
		if now-before <= restingBytes && now-trimmed >= workedBytes {
			runtime.GC() // a pool's buffers outlive one collection
			debug.FreeOSMemory()
			e.logError("give memory back", e.db.Trim())
			trimmed = now
		}
		before = now
	}
}
