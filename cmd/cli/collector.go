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
func paceCollector() {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetGCPercent(garbagePercent + int(100*garbageBytes/max(live[0].Value.Uint64(), smallestHeap)))
	// Nothing refers to the new pointer, so the next collection frees it.
	runtime.AddCleanup(new(*byte), func(struct{}) { paceCollector() }, struct{}{})
}
