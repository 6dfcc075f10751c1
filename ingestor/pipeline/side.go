package pipeline

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"sync"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/engine"
	"github.com/firecube/firecube/ingestor/engine/source"
	"github.com/firecube/firecube/ingestor/host"
)

// side is an input of one item, which it finds when the run starts.
type side struct {
	Input
	plugin  ingestor.Plugin
	product *host.Abilities
	request *engine.Request
	item    ingestor.Item
	// files found the item. No other source can open one that lies in an archive or needs a signed URL.
	files *source.Source
	// open returns the item's file. It is shared, since thousands of items may wait with a dataset of it.
	open func() (ingestor.File, error)
	file ingestor.File
}

// abilities are the side's part in a chain.
func (s *side) abilities() *host.Abilities {
	own := *s.product
	own.Start, own.Close = s.start, s.close
	return &own
}

func (s *side) start(ctx ingestor.Context) error {
	s.files = source.New(s.request.Storage, cmp.Or(s.request.Options.Workspace, os.TempDir()))
	ctx = sideContext{ctx, s}
	if err := s.product.Start(ctx); err != nil {
		return err
	}
	items, err := s.discover(ctx)
	if err == nil && s.product.Group != nil {
		items, err = s.product.Group(ctx, items)
	}
	if err == nil && len(items) != 1 {
		err = fmt.Errorf("it must be one item, and is %d", len(items))
	}
	if err != nil {
		return fmt.Errorf("the side input %s: %w", s.Label, err)
	}
	s.item = items[0]
	s.open = sync.OnceValues(func() (ingestor.File, error) {
		file, err := s.files.Open(ctx, s.item)
		if err == nil {
			s.file = file
		}
		return file, err
	})
	return nil
}

func (s *side) discover(ctx ingestor.Context) ([]ingestor.Item, error) {
	if s.product.Discover != nil {
		return s.product.Discover(ctx, s.Paths)
	}
	query := source.Query{
		Inputs: s.Paths, Filters: s.Filters, Extensions: s.plugin.Extensions, Folders: s.plugin.Folders,
		Recognize: s.plugin.Recognize, Sidecars: s.plugin.Sidecars,
	}
	return s.files.Discover(ctx, query)
}

func (s *side) read(ctx ingestor.Context) (ingestor.Data, error) {
	return s.product.Read(sideContext{ctx, s}, s.item)
}

func (s *side) close() error {
	err := s.product.Close()
	if s.file != nil {
		err = errors.Join(err, s.file.Close())
	}
	if s.files != nil {
		err = errors.Join(err, s.files.Close())
	}
	return err
}

// sideContext opens items with a side's own source.
type sideContext struct {
	ingestor.Context
	side *side
}

func (c sideContext) Value(key any) any {
	if key == (ingestor.FetcherKey{}) {
		return c.side.files
	}
	return c.Context.Value(key)
}

func (c sideContext) Open(item ingestor.Item) (ingestor.File, error) {
	if c.side.open == nil || item.URI != c.side.item.URI {
		return c.side.files.Open(c, item)
	}
	file, err := c.side.open()
	if err != nil {
		return nil, err
	}
	return sharedFile{file}, nil
}

func (c sideContext) Materialize(item ingestor.Item) (string, error) {
	return c.side.files.Materialize(c, item)
}

// sharedFile stays open until its side is closed.
type sharedFile struct{ ingestor.File }

func (sharedFile) Close() error { return nil }
