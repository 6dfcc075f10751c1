package codec

import (
	"encoding/binary"
	"math"

	"github.com/firecube/firecube/storage/codec/internal/kernel"
)

// UnpackSlack is how many bytes [UnpackBits] may read after the last integer.
const UnpackSlack = 64

// UnpackBits reads big-endian integers of at most 32 bits from bit at of src, and
// sets dst[i] to dst[i]<<shift + base + integer; a shift of 32 overwrites dst. It may
// change up to seven more elements within dst's capacity, and is faster if they exist.
func UnpackBits(dst []uint32, src []byte, at, width, shift uint, base uint32) {
	kernel.UnpackBits(dst, src, at, width, shift, base)
}

// ScaleToFloat32 writes (int32(x)*scale + offset) * factor for each x, computed in
// float64, as little-endian float32.
func ScaleToFloat32(dst []byte, src []uint32, scale, offset, factor float64) {
	for i, x := range src {
		value := float64(float64(int32(x))*scale) + offset // the conversion forbids a fused multiply-add
		binary.LittleEndian.PutUint32(dst[4*i:4*i+4], math.Float32bits(float32(value*factor)))
	}
}

// SumBytes writes the running sum of src, starting from sum, and returns its end.
// dst may be src.
func SumBytes(dst, src []byte, sum byte) byte { return kernel.SumBytes(dst, src, sum) }
