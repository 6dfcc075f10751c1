package view

import (
	"math"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/storage/codec"
	"github.com/firecube/firecube/templates/cube/chunkwriter"
)

// blockBytes is about the most values that are read at once.
const blockBytes = 4 << 20

// blocks cuts a box into parts that are cheap to read.
func (v View) blocks(box ingestor.Region) []ingestor.Region {
	width := chunkwriter.Width(v.From.Type)
	if box.Len() == 0 {
		return nil
	}
	if box.Len()*width <= blockBytes {
		return []ingestor.Region{box}
	}
	tile, origin := v.Tiles()
	if tile == nil || v.Variable.Streamed {
		tile, origin = slices.Repeat([]int{1}, len(box.Shape)), box.Start
	}
	var blocks []ingestor.Region
	for block := range chunkwriter.Tiles(box, chunkwriter.Grow(tile, box.Shape, width, blockBytes), origin) {
		blocks = append(blocks, block.Intersect(box))
	}
	return blocks
}

// scan shows the stored values within a box of a variable of numbers, a part at a time, until each returns false.
func scan(variable *ingestor.Variable, box ingestor.Region, each func(raw []byte) bool) error {
	v := Of(variable, Form{Type: variable.Type})
	for _, block := range v.blocks(box) {
		raw := codec.Buffer(block.Len() * variable.Type.Size())
		err := variable.Data.Read(block, raw)
		more := err == nil && each(raw)
		codec.Recycle(raw)
		if !more {
			return err
		}
	}
	return nil
}

// ScanNumbers shows the decoded values within a box, a part at a time, until each returns false.
// It returns how many of them were outside the encoding's valid range.
func ScanNumbers(
	variable *ingestor.Variable, box ingestor.Region, encoding cf.Encoding, each func([]float64) bool,
) (invalid int, err error) {
	size := variable.Type.Size()
	block := make([]float64, min(convertBlock, box.Len()))
	err = scan(variable, box, func(all []byte) bool {
		for raw := range slices.Chunk(all, convertBlock*size) {
			values := block[:len(raw)/size]
			invalid += encoding.Decode(values, raw)
			if !each(values) {
				return false
			}
		}
		return true
	})
	return invalid, err
}

// CountInvalid counts a variable's values that are outside its valid range and not marked as missing.
func CountInvalid(variable *ingestor.Variable) (int, error) {
	encoding := cf.EncodingOf(variable.Type, variable.Attrs).Within(variable.Attrs)
	if !encoding.HasRange() {
		return 0, nil
	}
	return ScanNumbers(variable, ingestor.Whole(variable.Shape), encoding, func([]float64) bool { return true })
}

// HasValid reports whether a variable has a value that is neither missing nor outside its valid range.
func HasValid(variable *ingestor.Variable) (found bool, err error) {
	encoding := cf.EncodingOf(variable.Type, variable.Attrs).Within(variable.Attrs)
	_, err = ScanNumbers(variable, ingestor.Whole(variable.Shape), encoding, func(values []float64) bool {
		found = slices.ContainsFunc(values, func(value float64) bool { return !math.IsNaN(value) })
		return !found
	})
	return found, err
}

// Digest is a hash of a variable's stored values.
func Digest(variable *ingestor.Variable) (uint64, error) {
	form := Form{Type: variable.Type}
	v := Of(variable, form)
	v.Texts = &chunkwriter.Texts{}
	var digest uint64
	for _, block := range v.blocks(ingestor.Whole(variable.Shape)) {
		values := codec.Buffer(block.Len() * chunkwriter.Width(form.Type))
		if err := v.Read(block, values); err != nil {
			return 0, err
		}
		digest = xxh3.HashSeed(values, digest)
		if form.Type == ingestor.String {
			for _, text := range v.Texts.Unpack(values) {
				digest = xxh3.HashStringSeed(text, digest)
			}
		}
		codec.Recycle(values)
	}
	return digest, nil
}
