package storage

import (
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
