package ingestor

import (
	"context"
	"errors"
)

// Files reaches the files to which an item or a cube refers, with the credentials that a run has for its inputs.
type Files interface {
	// Describe returns the file at a path or URI as it is now.
	Describe(ctx context.Context, location string) (Item, error)
	// Open opens a file that Describe has returned.
	Open(ctx context.Context, file Item) (File, error)
	// Origin says how other programs can read an item's bytes where they are, or why they cannot.
	Origin(item Item) (Origin, error)
}

// Origin is where a file is kept. It holds no credentials.
type Origin struct {
	// Folder is the URI, with a slash at its end, of the input in which the file was found.
	Folder string
	// The rest describes an S3 service. Endpoint is empty for Amazon's.
	Endpoint, Region     string
	PathStyle, Anonymous bool
}

type filesKey struct{}

// WithFiles returns a context in which FilesOf finds files. The engine gives one to each run.
func WithFiles(ctx context.Context, files Files) context.Context {
	return context.WithValue(ctx, filesKey{}, files)
}

// FilesOf returns the Files of a context.
func FilesOf(ctx context.Context) (Files, error) {
	files, found := ctx.Value(filesKey{}).(Files)
	if !found {
		return nil, errors.New("files that are no items cannot be reached from here")
	}
	return files, nil
}
