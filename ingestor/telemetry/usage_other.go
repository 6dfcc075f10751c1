//go:build !unix

package telemetry

import "time"

func peakMemory() (bytes float64, known bool) { return 0, false }

// CPUTime is what the process has used so far, or 0 where that is unknown.
func CPUTime() time.Duration { return 0 }
