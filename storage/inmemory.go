package storage

import (
	"bytes"
	"context"
	"io"
)

// PutParts stores an object that lies in memory in several parts, without joining them first.
func PutParts(ctx context.Context, writer Writer, key string, parts [][]byte) error {
	if len(parts) == 1 {
		return writer.Put(ctx, key, parts[0])
	}
	return writer.Stream(ctx, key, func(stream io.Writer) error {
		for _, part := range parts {
			if _, err := stream.Write(part); err != nil {
				return err
			}
		}
		return nil
	})
}

// InMemory opens an object whose bytes are at hand.
func InMemory(data []byte) Object { return inMemory{bytes.NewReader(data)} }

type inMemory struct{ *bytes.Reader }

func (inMemory) Close() error { return nil }
