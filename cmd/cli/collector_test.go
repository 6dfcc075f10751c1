package cli

import (
	"runtime"
	"sync"
	"testing"
)

func TestTheCollectorsCeilingLeavesRoomForStacks(t *testing.T) {
	const goroutines, stackBytes = 2048, 64 << 10
	var started sync.WaitGroup
	started.Add(goroutines)
	for range goroutines {
		go func() {
			var onStack [stackBytes / 2]byte // a stack doubles as it grows
			started.Done()
			<-t.Context().Done()
			runtime.KeepAlive(&onStack)
		}()
	}
	started.Wait()
	if _, ceiling := collectorSettings(); ceiling < goroutines*stackBytes+garbageBytes {
		t.Errorf("a ceiling of %d bytes leaves no room for garbage beside %d of stacks", ceiling, goroutines*stackBytes)
	}
}
