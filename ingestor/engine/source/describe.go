package source

import (
	"context"
	"path"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/storage/drivers"
)

// Describe returns the file at a path or URI as it is now, or storage.ErrNotFound.
func (s *Source) Describe(ctx context.Context, location string) (ingestor.Item, error) {
	item := ingestor.Item{URI: location, Name: path.Base(location)}
	if at, err := drivers.Parse(location); err != nil || !at.IsURL() {
		info, err := s.stat(ctx, item)
		return itemOf(location, item.Name, info), err
	}
	file, err := s.webFileOf(ctx, item)
	if err != nil {
		return item, err
	}
	return itemOf(location, item.Name, file.info), nil
}
