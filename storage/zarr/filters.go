package zarr

import (
	"encoding/binary"
	"fmt"
	"math"
	"strings"

	"github.com/firecube/firecube/storage/codec"
)

// readOnly is a stage of other writers' stores that has no encoder here.
type readOnly struct {
	name string
	read func(dst, src []byte, limit int) ([]byte, error)
}

func (r readOnly) encode(_, _ []byte) ([]byte, error) {
	return nil, fmt.Errorf("the codec %q can be read but not written", r.name)
}

func (r readOnly) decode(dst, src []byte, limit int) ([]byte, error) { return r.read(dst, src, limit) }

// isFilter reports whether version 3 lists a codec before the one that makes bytes,
// although it can be undone on those bytes.
func isFilter(c Codec) bool {
	return c.Name == numcodecs+"bitround" || c.Name == numcodecs+"quantize" || c.Name == numcodecs+"delta"
}

// newFilter takes the filters that keep the data type. Rounding needs no undoing.
func newFilter(c Codec, dtype string) (stage, error) {
	dtype = c.text("dtype", dtype)
	if stored := c.text("astype", dtype); stored != dtype {
		return nil, fmt.Errorf("the codec %q is not supported where it stores %s as %s", c.Name, dtype, stored)
	}
	undo := func([]byte) {}
	if c.Name == numcodecs+"delta" {
		if undo = runningSum(strings.TrimLeft(dtype, "<|")); undo == nil {
			return nil, fmt.Errorf("the codec %q is not supported for %s", c.Name, dtype)
		}
	}
	return readOnly{c.Name, func(dst, src []byte, limit int) ([]byte, error) {
		if len(src) > limit {
			return nil, codec.ErrTooLarge
		}
		all := append(dst, src...)
		undo(all[len(dst):])
		return all, nil
	}}, nil
}

// runningSum returns what undoes the delta filter for a little-endian NumPy type, or nil.
func runningSum(code string) func([]byte) {
	size := 0
	for kind, known := range numpyCodes {
		if (code == known || code == string(kind)) && strings.Contains("iuf", known[:1]) && known != "f2" {
			size = kind.Size()
		}
	}
	if size == 0 {
		return nil
	}
	isFloat := code[0] == 'f'
	return func(values []byte) {
		var word [8]byte
		copy(word[:size], values)
		sum := binary.LittleEndian.Uint64(word[:])
		for at := size; at+size <= len(values); at += size {
			copy(word[:size], values[at:])
			switch step := binary.LittleEndian.Uint64(word[:]); {
			case !isFloat:
				sum += step
			case size == 4:
				sum = uint64(math.Float32bits(math.Float32frombits(uint32(sum)) + math.Float32frombits(uint32(step))))
			default:
				sum = math.Float64bits(math.Float64frombits(sum) + math.Float64frombits(step))
			}
			binary.LittleEndian.PutUint64(word[:], sum)
			copy(values[at:], word[:size])
		}
	}
}
