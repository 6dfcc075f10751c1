package faulty

import (
	"cmp"
	"errors"
	"slices"
	"testing"

	"github.com/firecube/firecube/storage"
	"github.com/firecube/firecube/storage/memory"
)

func TestAWrongNotFoundStrikesEachReadAndMoveOnce(t *testing.T) {
	ctx := t.Context()
	job := func(store storage.Store) []error {
		writer, err := store.Writer(ctx, "run", func() error { return nil })
		if err = cmp.Or(err, store.Put(ctx, "a", nil)); err != nil {
			t.Fatal(err)
		}
		_, getErr := store.Get(ctx, "a")
		_, openErr := store.Open(ctx, "a")
		_, statErr := store.Stat(ctx, "a")
		return []error{getErr, openErr, statErr, cmp.Or(writer.Move(ctx, "a", "b"), writer.Flush(ctx))}
	}
	counter := Wrap(memory.New(), Plan{})
	job(counter)
	plans := slices.Collect(counter.Sweep(NotFound))
	if len(plans) != 4 {
		t.Fatalf("the sweep has the plans %v", plans)
	}
	for struck, plan := range plans {
		for step, err := range job(Wrap(memory.New(), plan)) {
			if errors.Is(err, storage.ErrNotFound) != (step == struck) {
				t.Errorf("%+v: step %d gave %v", plan, step, err)
			}
		}
	}
}

func TestALateChangeLandsAfterItsDelay(t *testing.T) {
	ctx, data := t.Context(), []byte("late")
	store := Wrap(memory.New(), Plan{Fault: Late, At: 1, Delay: 2})
	if err := store.Put(ctx, "a", data); !errors.Is(err, ErrInjected) {
		t.Fatalf("got %v", err)
	}
	clear(data)
	for read, want := range []string{"", "", "late"} {
		if got, _ := store.Get(ctx, "a"); string(got) != want {
			t.Errorf("read %d gave %q, want %q", read, got, want)
		}
	}
}

func TestAWritersLateChangeLandsOnTheBytesThatItSaw(t *testing.T) {
	for _, test := range []struct {
		meanwhile, want string
		unconditional   bool
	}{{"old", "late", false}, {"new", "new", false}, {"new", "late", true}} {
		inner, ctx := memory.New(), t.Context()
		store := Wrap(inner, Plan{Fault: Late, At: 1, Unconditional: test.unconditional})
		writer, err := store.Writer(ctx, "run", func() error { return nil })
		if err = cmp.Or(err, inner.Put(ctx, "a", []byte("old"))); err != nil {
			t.Fatal(err)
		}
		if err := writer.Put(ctx, "a", []byte("late")); !errors.Is(err, ErrInjected) {
			t.Fatalf("got %v", err)
		}
		err = cmp.Or(writer.Close(), inner.Revoke(ctx, "run"), inner.Put(ctx, "a", []byte(test.meanwhile)))
		store.Land()
		if got, _ := inner.Get(ctx, "a"); err != nil || string(got) != test.want {
			t.Errorf("%+v: got %q and %v", test, got, err)
		}
	}
}
