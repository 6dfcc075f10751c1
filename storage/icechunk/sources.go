package icechunk

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/storage"
)

// ErrSourceChanged is in the chain of the error about a virtual chunk whose file has changed or gone.
var ErrSourceChanged error = damage("the source of a virtual chunk is not as it was")

// Sources reaches the files of virtual chunks through a context's ingestor.Files. It looks each up once.
type Sources struct {
	// Allow refuses a file, given as by AddressOf, that may not be read.
	Allow func(address string) error
	// Matches, if set, reports whether a file is as it should be, by more than a reference tells.
	Matches func(address string, file ingestor.Item) bool
	// described holds the item of each file, by its address.
	described sync.Map
}

// Find returns the file of a virtual chunk whose location is absolute. It refuses one that has changed since.
func (s *Sources) Find(ctx context.Context, ref Ref) (ingestor.Item, error) {
	address, err := AddressOf(ref.Location)
	if err != nil {
		return ingestor.Item{}, err
	}
	if s == nil {
		return ingestor.Item{}, fmt.Errorf("a virtual chunk lies in %s, and none may be read here", address)
	}
	known, isKnown := s.described.Load(address)
	if !isKnown {
		if known, err = s.describe(ctx, address); err != nil {
			return ingestor.Item{}, ref.lostSource(err)
		}
		s.described.Store(address, known)
	}
	file := known.(ingestor.Item)
	// As in the library, a time counts as a change only if it is later.
	isLater := ref.Modified != 0 && file.ModTime.After(time.Unix(int64(ref.Modified), 0))
	hasOtherETag := ref.ETag != "" && file.ETag != "" && strings.Trim(ref.ETag, `"`) != file.ETag
	if isLater || hasOtherETag || !ref.fitsIn(file.Size) || s.Matches != nil && !s.Matches(address, file) {
		return file, ref.Changed()
	}
	return file, nil
}

func (s *Sources) describe(ctx context.Context, address string) (ingestor.Item, error) {
	files, err := ingestor.FilesOf(ctx)
	if err == nil {
		err = s.Allow(address)
	}
	if err != nil {
		return ingestor.Item{}, err
	}
	return files.Describe(ctx, address)
}

func (s *Sources) open(ctx context.Context, ref Ref) (storage.Object, error) {
	file, err := s.Find(ctx, ref)
	if err != nil {
		return nil, err
	}
	files, err := ingestor.FilesOf(ctx)
	if err != nil {
		return nil, err
	}
	return files.Open(ctx, file)
}

// Changed returns the error which says that a virtual chunk's file has changed.
func (r Ref) Changed() error { return fmt.Errorf("%w: %s has changed", ErrSourceChanged, r.Location) }

func (r Ref) lostSource(err error) error {
	switch {
	case errors.Is(err, storage.ErrNotFound):
		return fmt.Errorf("%w: %s is gone", ErrSourceChanged, r.Location)
	case errors.Is(err, storage.ErrChanged):
		return r.Changed()
	}
	return err
}
