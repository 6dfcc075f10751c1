//go:build unix

package telemetry

import (
	"runtime"
	"syscall"
	"time"
)

func usage() (used syscall.Rusage, known bool) {
	err := syscall.Getrusage(syscall.RUSAGE_SELF, &used)
	return used, err == nil
}

func peakMemory() (bytes float64, known bool) {
	used, known := usage()
	if runtime.GOOS == "darwin" { // getrusage(2) counts bytes there, and kilobytes elsewhere
		return float64(used.Maxrss), known
	}
	return float64(used.Maxrss) * 1024, known
}

// CPUTime is what the process has used so far, or 0 where that is unknown.
func CPUTime() time.Duration {
	used, _ := usage()
	return time.Duration(used.Utime.Nano() + used.Stime.Nano())
}
