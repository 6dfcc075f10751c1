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
	percent, needed := collectorSettings()
	ceiling = max(ceiling, needed)
	debug.SetGCPercent(percent)
	debug.SetMemoryLimit(ceiling)
	// Nothing refers to the new pointer, so the next collection frees it.
	runtime.AddCleanup(new(*byte), paceCollector, ceiling)
}

// collectorSettings returns the percentage and the ceiling that suit the memory now in use.
func collectorSettings() (percent int, ceiling int64) {
	live := max(sumOfMetrics("/gc/heap/live:bytes"), smallestHeap)
	garbage := garbageBytes + live*garbagePercent/100
	// These count towards the ceiling too. Without room for them, the runtime would collect without pause.
	overhead := sumOfMetrics(
		"/memory/classes/heap/stacks:bytes",
		"/memory/classes/heap/unused:bytes",
		"/memory/classes/metadata/mspan/inuse:bytes",
		"/memory/classes/metadata/other:bytes",
	)
	return int(100 * garbage / live), (live+garbage)*3/2 + overhead
}

func sumOfMetrics(names ...string) (sum int64) {
	for _, name := range names {
		sample := []metrics.Sample{{Name: name}}
		metrics.Read(sample)
		sum += int64(sample[0].Value.Uint64())
	}
	return sum
}
