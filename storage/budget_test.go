package storage_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"

	"github.com/firecube/firecube/storage"
)

func TestATaskThatNeedsMoreThanTheRoomRunsAlone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		room := storage.NewRoom(100)
		release, err := room.Take(t.Context(), 1000)
		if err != nil {
			t.Fatal(err)
		}
		ctx, cancel := context.WithCancelCause(t.Context())
		stopped := errors.New("stopped")
		go func() {
			synctest.Wait()
			cancel(stopped)
		}()
		if _, err := room.Take(ctx, 1); !errors.Is(err, stopped) {
			t.Errorf("got %v beside the large task, want to wait until stopped", err)
		}
		release()
		for range 2 {
			if _, err := room.Take(t.Context(), 50); err != nil {
				t.Error(err)
			}
		}
	})
}
