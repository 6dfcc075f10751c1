package rawdata

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/storage/codec"
)

// Char is the type of a NetCDF character array until FoldChars has seen it.
const Char ingestor.DataType = "char"

// StringSize is the least memory that a string takes.
const StringSize = 16

// maxTextSize is the most padded text that is read at once.
const maxTextSize = 512 << 20

// TextBuffer returns room for count strings of a width, to be recycled.
func TextBuffer(count, width int) ([]byte, error) {
	if width > maxTextSize/max(count, 1) {
		return nil, fmt.Errorf("%d strings of %d bytes pass the limit of %d MiB in one chunk",
			count, width, maxTextSize>>20)
	}
	return codec.Buffer(count * width), nil
}

// FoldChars turns a group's character arrays into strings. As in xarray, a last
// dimension counts the characters if the group uses it for nothing else;
// otherwise every character is a string of its own.
func FoldChars(group *ingestor.Dataset) {
	if !slices.ContainsFunc(group.Variables, func(v *ingestor.Variable) bool { return v.Type == Char }) {
		return
	}
	indexes := map[string]bool{}
	for _, v := range group.Variables {
		indexes[v.Name] = true
		for d, dim := range v.Dims {
			indexes[dim] = indexes[dim] || v.Type != Char || d < len(v.Dims)-1
		}
	}
	for _, v := range group.Variables {
		if v.Type != Char {
			continue
		}
		text := charArray{data: v.Data, length: 1}
		if last := len(v.Dims) - 1; last >= 0 && !indexes[v.Dims[last]] {
			text.length, text.folded = v.Shape[last], true
			v.Dims, v.Shape = v.Dims[:last], v.Shape[:last]
			if v.Chunks != nil {
				v.Chunks = v.Chunks[:last]
			}
		}
		v.Type, v.Data, v.Text = ingestor.String, nil, text
		// Both describe the characters, and would make readers decode the strings again.
		delete(v.Attrs, "_FillValue")
		delete(v.Attrs, "_Encoding")
	}
}

type charArray struct {
	data   ingestor.Reader
	length int
	folded bool
}

func (c charArray) ReadText(region ingestor.Region, dst []string) error {
	if c.folded {
		region.Start = append(slices.Clip(region.Start), 0)
		region.Shape = append(slices.Clip(region.Shape), c.length)
	}
	raw, err := TextBuffer(len(dst), c.length)
	if err != nil {
		return err
	}
	defer codec.Recycle(raw)
	if err := c.data.Read(region, raw); err != nil {
		return err
	}
	for i := range dst {
		// C pads with NUL and Fortran with blanks.
		dst[i] = string(bytes.TrimRight(raw[i*c.length:][:c.length], "\x00 "))
	}
	return nil
}
