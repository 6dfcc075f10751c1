package contract

import (
	"runtime"
	"sync/atomic"
	"testing"
)

func TestStagesShareTheWorkersTurns(t *testing.T) {
	const workers = 3
	budget := NewBudget(workers, 0)
	var running atomic.Int64
	err := Parallel(t.Context(), 16, 2000, func(_, _ int) error {
		defer budget.Compute()()
		defer running.Add(-1)
		if now := running.Add(1); now > workers {
			t.Errorf("%d tasks run at once", now)
		}
		runtime.Gosched()
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestHalfOfTheMemoryMayBeKept(t *testing.T) {
	budget := NewBudget(1, 200)
	if !budget.Keep(60) || budget.Keep(41) || !budget.Keep(40) {
		t.Fatal("the room is not 100 bytes")
	}
	if budget.Free(60); !budget.Keep(60) {
		t.Error("freed room cannot be used again")
	}
}
