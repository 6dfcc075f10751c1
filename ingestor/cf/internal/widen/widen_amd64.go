//go:build !purego

package widen

import (
	"golang.org/x/sys/cpu"

	"github.com/firecube/firecube/ingestor"
)

// Decode fills the start of dst from little-endian elements, and returns how many it has done.
func Decode(dst []float64, raw []byte, kind ingestor.DataType, terms Terms) (done int) {
	const lanes = 4
	if done = len(dst) / lanes * lanes; done == 0 || !cpu.X86.HasAVX2 {
		return 0
	}
	switch raw = raw[:done*kind.Size()]; kind {
	case ingestor.Float32:
		fromFloat32(&dst[0], &raw[0], done, &terms)
	case ingestor.Int16:
		fromInt16(&dst[0], &raw[0], done, &terms)
	case ingestor.Uint16:
		fromUint16(&dst[0], &raw[0], done, &terms)
	case ingestor.Uint8:
		fromUint8(&dst[0], &raw[0], done, &terms)
	default:
		return 0
	}
	return done
}

//go:noescape
func fromFloat32(dst *float64, raw *byte, n int, terms *Terms)

//go:noescape
func fromInt16(dst *float64, raw *byte, n int, terms *Terms)

//go:noescape
func fromUint16(dst *float64, raw *byte, n int, terms *Terms)

//go:noescape
func fromUint8(dst *float64, raw *byte, n int, terms *Terms)
