package intake

import (
	"fmt"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/host"
)

// Attrs returns the attributes of an item's variable.
func (r *Reader) Attrs(h *Header, v *Variable) (attrs ingestor.Attrs, kind ingestor.DataType, err error) {
	err = r.use(h, func(c *contents) error {
		attrs, kind = c.variable(v).Attrs, c.variable(v).Type
		return nil
	})
	return attrs, kind, err
}

// Lend opens an item for as long as read uses one of its variables, and blames it for a failure.
func (r *Reader) Lend(h *Header, v *Variable, read func(*ingestor.Variable) error) error {
	return (&onDemand{r, h, v, false}).with(read)
}

// GroupAttrs returns the attributes of an item's group.
func (r *Reader) GroupAttrs(h *Header, path string) (attrs ingestor.Attrs, err error) {
	err = r.use(h, func(c *contents) error {
		for _, g := range c.groups {
			if g.path == path {
				attrs = g.Attrs
			}
		}
		return nil
	})
	return attrs, err
}

// Values returns a variable that opens its item when it is read, and blames it
// for a failure. With cached set it is read whole, once, for many small reads.
func (r *Reader) Values(h *Header, v *Variable, cached bool) *ingestor.Variable {
	reader := &onDemand{r, h, v, cached}
	return &ingestor.Variable{
		Name: v.Path, Dims: v.Dims, Shape: v.Shape, Type: v.Form.Type, Data: reader, Text: reader,
		Chunks: v.Chunks, ChunkOffset: v.ChunkOffset, Streamed: v.Streamed,
	}
}

type onDemand struct {
	reader   *Reader
	header   *Header
	variable *Variable
	cached   bool
}

func (o *onDemand) with(read func(*ingestor.Variable) error) error {
	return o.reader.use(o.header, func(c *contents) (err error) {
		v := c.variable(o.variable)
		if o.cached && v.Type != ingestor.String {
			if v, err = c.inMemory(o.variable); err != nil {
				return err
			}
		}
		if err := read(v); err != nil {
			return fmt.Errorf("%s: %w", o.variable.Path, err)
		}
		return nil
	})
}

func (o *onDemand) Read(region ingestor.Region, dst []byte) error {
	return o.with(func(v *ingestor.Variable) error { return v.Data.Read(region, dst) })
}

func (o *onDemand) ReadText(region ingestor.Region, dst []string) error {
	return o.with(func(v *ingestor.Variable) error { return v.Text.ReadText(region, dst) })
}

// Version is 0 for an item that cannot be opened, whose next read gives the reason.
func (o *onDemand) Version(region ingestor.Region) (version uint64) {
	_ = o.reader.use(o.header, func(c *contents) error {
		version = host.Version(c.variable(o.variable).Data, region)
		return nil
	})
	return version
}

// Offers answers without opening the item. An item's own codecs never suit the cube.
func (o *onDemand) Offers(form ingestor.ChunkForm) bool { return form != ingestor.AsStored }

func (o *onDemand) ReadChunk(position []int, form ingestor.ChunkForm, dst []byte) (chunk ingestor.Chunk, err error) {
	err = o.with(func(v *ingestor.Variable) (err error) {
		chunk, err = host.ReadChunk(v.Data, position, form, dst)
		return err
	})
	return chunk, err
}
