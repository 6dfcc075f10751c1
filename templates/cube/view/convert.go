package view

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/storage/codec"
)

const convertBlock = 4096

var errRounds = errors.New("has too many digits for that")

// convert fills dst, in a wide form, with the values of raw.
func convert(dst []byte, to Form, raw []byte, from Form) error {
	each := convertNumbers
	if to.IsTime() {
		each = convertTimes
	}
	for block := range slices.Chunk(raw, convertBlock*from.Type.Size()) {
		if err := each(dst, to, block, from); err != nil {
			return err
		}
		dst = dst[8*len(block)/from.Type.Size():]
	}
	return nil
}

func convertNumbers(dst []byte, _ Form, raw []byte, from Form) error {
	var block [convertBlock]float64
	values := block[:len(raw)/from.Type.Size()]
	from.encoding.Decode(values, raw)
	mayRound := from.MayRound()
	for i, value := range values {
		bits := math.Float64bits(value)
		if math.IsNaN(value) || from.void {
			bits = 0x7ff8 << 48 // the NaN that is Zarr's fill value
		} else if mayRound && !holdsExactly(value, binary.LittleEndian.Uint64(raw[8*i:])) {
			return fmt.Errorf("it must become float64, to hold gaps or another file's encoding, but %.0f %w; "+
				"give it one _FillValue in all files, or leave it out with --drop-variables", value, errRounds)
		}
		binary.LittleEndian.PutUint64(dst[8*i:], bits)
	}
	return nil
}

func holdsExactly(value float64, integer uint64) bool {
	if value < 0 {
		return uint64(int64(value)) == integer
	}
	return value < 1<<64 && uint64(value) == integer
}

// Rounds reports whether the variable has an integer that float64 cannot hold. A
// failure to read it is left for whoever needs its values.
func (v View) Rounds() bool {
	v.Mapping, v.To = Identity(len(v.Variable.Shape)), v.From.Wide()
	for _, block := range v.blocks(ingestor.Whole(v.Variable.Shape)) {
		values := codec.Buffer(8 * block.Len())
		err := v.Read(block, values)
		codec.Recycle(values)
		if err != nil {
			return errors.Is(err, errRounds)
		}
	}
	return false
}

func convertTimes(dst []byte, to Form, raw []byte, from Form) error {
	times := make([]cf.Time, len(raw)/from.Type.Size())
	if err := from.Units.Decode(times, raw, from.encoding); err != nil {
		return err
	}
	for i, t := range times {
		count, err := to.Count(from.Round(t))
		if err != nil {
			return fmt.Errorf("%w; leave the variable out with --drop-variables", err)
		}
		binary.LittleEndian.PutUint64(dst[8*i:], uint64(count))
	}
	return nil
}
