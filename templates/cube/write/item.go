package write

import (
	"fmt"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/engine/contract"
	"github.com/firecube/firecube/templates/cube/chunkwriter"
	"github.com/firecube/firecube/templates/cube/view"
)

// itemSource is an item's view as the chunk writer reads it. It reports progress, and blames the item for a failure.
type itemSource struct {
	view.View
	item     ingestor.Item
	progress func(int64)
}

func (s itemSource) Read(region ingestor.Region, dst []byte) error {
	return s.done(region, s.View.Read(region, dst))
}

func (s itemSource) ReadTile(request chunkwriter.TileRequest, dst []byte) ([]byte, error) {
	if tile, err := s.View.ReadTile(request, dst); tile != nil || err != nil {
		return tile, s.done(request.Tile, err)
	}
	return nil, nil
}

func (s itemSource) done(region ingestor.Region, err error) error {
	if err == nil {
		s.progress(int64(region.Len() * chunkwriter.Width(s.From.Type)))
		return nil
	}
	if blamed := contract.Blame(s.item, err); blamed == err {
		return err
	}
	return contract.Blame(s.item, fmt.Errorf("%s: %w", s.Variable.Name, err))
}
