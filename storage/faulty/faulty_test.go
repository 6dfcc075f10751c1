package faulty

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"syscall"
	"testing"

	"github.com/firecube/firecube/storage"
	"github.com/firecube/firecube/storage/counting"
	"github.com/firecube/firecube/storage/memory"
)

func count(t *testing.T, store storage.Store) (objects int) {
	for range store.List(t.Context(), "") {
		objects++
	}
	return objects
}

func TestEachFaultAtTheSecondOfThreePuts(t *testing.T) {
	for fault, want := range map[Fault]struct{ errors, stored int }{Fail: {1, 2}, LoseReply: {1, 3}, DiskFull: {2, 1}, Crash: {2, 1}} {
		inner := memory.New()
		store := counting.Wrap(Wrap(inner, Plan{Fault: fault, At: 2}))
		for _, key := range []string{"a", "b", "c"} {
			err := store.Put(t.Context(), key, []byte("data"))
			if err != nil && (!errors.Is(err, ErrInjected) || errors.Is(err, syscall.ENOSPC) != (fault == DiskFull)) {
				t.Errorf("%s: %v", fault, err)
			}
		}
		got := store.Counts()
		if got.Requests != 3 || int(got.Errors) != want.errors || int(got.BytesWritten) != 4*(3-want.errors) || count(t, inner) != want.stored {
			t.Errorf("%s: %+v, and %d stored", fault, got, count(t, inner))
		}
	}
}

func TestACrashLosesSomeUnflushedChanges(t *testing.T) {
	inner, ctx := memory.New(), t.Context()
	store := Wrap(inner, Plan{Fault: Crash, At: 42})
	writer, err := store.Writer(ctx, "run", func() error { return nil })
	for i := 0; i < 40 && err == nil; i++ {
		err = writer.Put(ctx, fmt.Sprint(i), nil)
	}
	if err != nil || writer.Flush(ctx) == nil || count(t, inner)%40 == 0 || !strings.Contains(store.Struck(), "Writer.Flush") {
		t.Errorf("%v; %d of 40 stored after %q", err, count(t, inner), store.Struck())
	}
}

func TestChangingAKeyTwiceIsCaught(t *testing.T) {
	ctx := t.Context()
	writer, err := Wrap(memory.New(), Plan{}).Writer(ctx, "run", func() error { return nil })
	if err = cmp.Or(err, writer.Put(ctx, "a", nil), writer.Move(ctx, "a", "b")); err == nil || !strings.Contains(err.Error(), "twice") {
		t.Errorf("got %v", err)
	}
}
