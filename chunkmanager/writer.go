package chunkmanager

import (
	"context"
	"errors"
	"io"
	"sync/atomic"

	"github.com/firecube/firecube/storage"
)

// watchedWriter notes that a write has failed, since the store may still apply it later.
type watchedWriter struct {
	storage.Writer
	failed *atomic.Bool
}

func (w watchedWriter) Put(ctx context.Context, key string, data []byte) error {
	return w.note(w.Writer.Put(ctx, key, data))
}

func (w watchedWriter) Stream(ctx context.Context, key string, write func(io.Writer) error) error {
	return w.note(w.Writer.Stream(ctx, key, write))
}

func (w watchedWriter) Flush(ctx context.Context) error { return w.note(w.Writer.Flush(ctx)) }

// note passes over an interruption, after which Close waits for the writes that have begun.
func (w watchedWriter) note(err error) error {
	if err != nil && !errors.Is(err, context.Canceled) {
		w.failed.Store(true)
	}
	return err
}
