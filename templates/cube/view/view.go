package view

import (
	"slices"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/host"
	"github.com/firecube/firecube/storage/codec"
	"github.com/firecube/firecube/templates/cube/chunkwriter"
)

// Dim says where along one dimension of the cube a variable's values go.
type Dim struct {
	// Source is the variable's dimension, or Repeat.
	Source int
	// The cube's index i shows the variable's index Offset+i, or Offset-i if Reversed.
	Offset   int
	Reversed bool
	// Order, if set, gives the variable's index for each of the cube's instead.
	Order []int
}

// Repeat is the Source of a dimension that the variable does not have.
const Repeat = -1

func (d Dim) index(i int) int {
	switch {
	case d.Order != nil:
		return d.Order[i]
	case d.Reversed:
		return d.Offset - i
	}
	return d.Offset + i
}

// Shows reports whether n of the cube's indexes show those of the variable that a table has for them.
func (d Dim) Shows(start, n int, indexAt map[int]int) bool {
	for i := start; i < start+n; i++ {
		if d.index(i) != indexAt[i] {
			return false
		}
	}
	return true
}

// span is the range of the variable's indexes that n of the cube's show.
func (d Dim) span(start, n int) (first, length int) {
	if d.Order != nil {
		order := d.Order[start : start+n]
		first = slices.Min(order)
		return first, slices.Max(order) - first + 1
	}
	return min(d.index(start), d.index(start+n-1)), n
}

// Mapping places a variable in an array of the cube, with one Dim for each of the array's.
type Mapping []Dim

// Identity shows a variable as it is.
func Identity(rank int) Mapping {
	mapping := make(Mapping, rank)
	for d := range mapping {
		mapping[d].Source = d
	}
	return mapping
}

// View is a variable as the source of a chunkwriter.Piece.
type View struct {
	Variable *ingestor.Variable
	Mapping  Mapping
	From, To Form
	Texts    *chunkwriter.Texts
	// Verbatim lets the variable's own encoded chunks go into the array.
	Verbatim bool
	// Sparse says that a missing value differs from none, when the view is compared with another.
	Sparse bool
}

// Of shows a variable of some form as it is.
func Of(variable *ingestor.Variable, form Form) View {
	return View{Variable: variable, Mapping: Identity(len(variable.Shape)), From: form, To: form}
}

// Tiles returns the grid, in the cube's coordinates, of the variable's chunks.
func (v View) Tiles() (tile, origin []int) {
	if v.Variable.Chunks == nil {
		return nil, nil
	}
	tile, origin = make([]int, len(v.Mapping)), make([]int, len(v.Mapping))
	for d, dim := range v.Mapping {
		switch {
		case dim.Source == Repeat:
			tile[d] = 1
		case dim.Order != nil:
			tile[d] = len(dim.Order)
		default:
			skipped := 0
			if v.Variable.ChunkOffset != nil {
				skipped = v.Variable.ChunkOffset[dim.Source]
			}
			tile[d] = max(1, min(v.Variable.Chunks[dim.Source], skipped+v.Variable.Shape[dim.Source]))
			origin[d] = -dim.Offset - skipped
			if dim.Reversed {
				origin[d] = dim.Offset + 1 + skipped
			}
		}
	}
	return tile, origin
}

// locate returns the part of the variable that a region shows, and whether its
// values are in the same order there.
func (v View) locate(region ingestor.Region) (box ingestor.Region, inOrder bool) {
	box, inOrder = ingestor.Whole(v.Variable.Shape), true
	previous := -1
	for d, dim := range v.Mapping {
		if dim.Source != Repeat {
			box.Start[dim.Source], box.Shape[dim.Source] = dim.span(region.Start[d], region.Shape[d])
		}
		if region.Shape[d] > 1 {
			inOrder = inOrder && dim.Source > previous && !dim.Reversed && dim.Order == nil
			previous = dim.Source
		}
	}
	return box, inOrder
}

// Read fills dst with a region of the array.
func (v View) Read(region ingestor.Region, dst []byte) error {
	if v.From == v.To || !v.To.isNumber() {
		return v.arrange(region, dst)
	}
	raw := codec.Buffer(region.Len() * chunkwriter.Width(v.From.Type))
	defer codec.Recycle(raw)
	if err := v.arrange(region, raw); err != nil {
		return err
	}
	return convert(dst, v.To, raw, v.From)
}

func (v View) arrange(region ingestor.Region, dst []byte) error {
	box, inOrder := v.locate(region)
	if inOrder {
		return v.fetch(box, dst)
	}
	width := chunkwriter.Width(v.From.Type)
	raw := codec.Buffer(box.Len() * width)
	defer codec.Recycle(raw)
	if err := v.fetch(box, raw); err != nil {
		return err
	}
	offsets := make([][]int, len(v.Mapping))
	for d, dim := range v.Mapping {
		offsets[d] = make([]int, region.Shape[d])
		if dim.Source == Repeat {
			continue
		}
		stride := ingestor.Region{Shape: box.Shape[dim.Source+1:]}.Len() * width
		for i := range offsets[d] {
			offsets[d][i] = (dim.index(region.Start[d]+i) - box.Start[dim.Source]) * stride
		}
	}
	gather(dst, raw, offsets, width)
	return nil
}

func (v View) fetch(box ingestor.Region, dst []byte) error {
	if v.From.Type != ingestor.String {
		return v.Variable.Data.Read(box, dst)
	}
	values := make([]string, box.Len())
	if err := v.Variable.Text.ReadText(box, values); err != nil {
		return err
	}
	if v.From.blanks != v.To.blanks {
		for i, text := range values {
			if isAmong(v.From.blanks, text) {
				values[i] = ""
			}
		}
	}
	v.Texts.Pack(dst, values)
	return nil
}

// gather fills dst with the elements of src at every sum of one offset for each dimension.
func gather(dst, src []byte, offsets [][]int, width int) {
	row := offsets[0]
	part := len(dst) / len(row)
	switch {
	case len(offsets) > 1:
		for i, offset := range row {
			gather(dst[i*part:(i+1)*part], src[offset:], offsets[1:], width)
		}
	case width == 2:
		for i, offset := range row {
			*(*[2]byte)(dst[2*i:]) = [2]byte(src[offset:])
		}
	case width == 4:
		for i, offset := range row {
			*(*[4]byte)(dst[4*i:]) = [4]byte(src[offset:])
		}
	default:
		for i, offset := range row {
			copy(dst[i*width:(i+1)*width], src[offset:])
		}
	}
}

// chunkAt returns the position of the variable's chunk that a tile shows just as it is stored.
func (v View) chunkAt(tile ingestor.Region) ([]int, bool) {
	box, inOrder := v.locate(tile)
	alignedChunks := v.Variable.Chunks != nil && v.Variable.ChunkOffset == nil
	if !inOrder || v.From != v.To || !alignedChunks || !slices.Equal(box.Shape, v.Variable.Chunks) {
		return nil, false
	}
	for d, size := range box.Shape {
		if box.Start[d] < 0 || box.Start[d]%size != 0 {
			return nil, false
		}
		box.Start[d] /= size
	}
	return box.Start, true
}

// ReadTile gives a tile in the form asked for, if the variable has it at hand.
func (v View) ReadTile(request chunkwriter.TileRequest, dst []byte) ([]byte, error) {
	if request.EncodedFor != nil && !v.Verbatim {
		return nil, nil
	}
	form := v.formFor(request)
	if !host.Offers(v.Variable.Data, form) {
		return nil, nil
	}
	position, ok := v.chunkAt(request.Tile)
	if !ok {
		return nil, nil
	}
	if form != ingestor.Deflated {
		chunk, err := host.ReadChunk(v.Variable.Data, position, form, dst)
		return chunk.Bytes, err
	}
	chunk, err := host.ReadChunk(v.Variable.Data, position, form, codec.Buffer(request.EncodedFor.Bound())[:0])
	if err != nil || chunk.Bytes == nil {
		return nil, err
	}
	defer codec.Recycle(chunk.Bytes)
	return request.EncodedFor.WrapDeflated(dst, chunk.Bytes, chunk.Shuffled)
}

// formFor returns the form of the variable's chunks that serves a request.
func (v View) formFor(request chunkwriter.TileRequest) ingestor.ChunkForm {
	switch {
	case request.EncodedFor == nil:
		return ingestor.BytePlanes
	case host.Offers(v.Variable.Data, ingestor.AsStored):
		return ingestor.AsStored
	}
	return ingestor.Deflated
}
