package pipeline

import (
	"cmp"
	"errors"
	"fmt"
	"os"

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
}

// abilities are the side's part in a chain.
func (s *side) abilities() *host.Abilities {
	own := *s.product
	own.Start, own.Close = s.start, s.close
	return &own
}

func (s *side) start(ctx ingestor.Context) error {
	s.files = source.New(s.request.Storage, cmp.Or(s.request.Options.Workspace, os.TempDir()))
	ctx = sideContext{ctx, s.files}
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
	return nil
}

func (s *side) discover(ctx ingestor.Context) ([]ingestor.Item, error) {
	if s.product.Discover != nil {
		return s.product.Discover(ctx, s.Paths)
	}
	query := source.Query{Inputs: s.Paths, Filters: s.Filters, Extensions: s.plugin.Extensions, Folders: s.plugin.Folders}
	return s.files.Discover(ctx, query)
}

func (s *side) read(ctx ingestor.Context) (ingestor.Data, error) {
	return s.product.Read(sideContext{ctx, s.files}, s.item)
}

func (s *side) close() error {
	if s.files == nil {
		return s.product.Close()
	}
	return errors.Join(s.product.Close(), s.files.Close())
}

// sideContext opens items with a side's own source.
type sideContext struct {
	ingestor.Context
	files *source.Source
}

func (c sideContext) Open(item ingestor.Item) (ingestor.File, error) { return c.files.Open(c, item) }

func (c sideContext) Materialize(item ingestor.Item) (string, error) {
	return c.files.Materialize(c, item)
}
