package cli

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

const (
	// Garbage is collected once it is garbageBytes plus garbagePercent of what is live.
	garbageBytes   = 64 << 20
	garbagePercent = 12
	// smallestHeap is what the runtime assumes to be live when less is.
	smallestHeap = 4 << 20
)

// paceCollector sets when garbage is next collected, and does so again after each collection.
// By default that happens many times a second in a small run, and lets a large one double.
//
// The runtime may call it long after a collection. Until then the percentage of a small heap applies to
// whatever is live by now, so a ceiling, half above the highest goal so far, keeps the heap in bounds.
func paceCollector(ceiling int64) {
	sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(sample)
	live := max(int64(sample[0].Value.Uint64()), smallestHeap)
	garbage := garbageBytes + live*garbagePercent/100
	ceiling = max(ceiling, (live+garbage)*3/2)
	debug.SetGCPercent(int(100 * garbage / live))
	debug.SetMemoryLimit(ceiling)
	// Nothing refers to the new pointer, so the next collection frees it.
	runtime.AddCleanup(new(*byte), paceCollector, ceiling)
}
