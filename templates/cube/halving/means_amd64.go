//go:build !purego

package halving

import (
	"golang.org/x/sys/cpu"

	"github.com/firecube/firecube/ingestor"
)

// vectorMeans does the first cells of a row as cells.join would, and returns how many.
// missing is NaN if no number is. It does none if a mean would read as missing.
func vectorMeans[T ingestor.Number](dst, top, bottom []T, missing float64) int {
	const lanes = 4
	n := len(dst) / lanes * lanes
	if !cpu.X86.HasAVX2 || n == 0 {
		return 0
	}
	_, _ = top[2*n-1], bottom[2*n-1]
	clashes := true
	switch first := any(&dst[0]).(type) {
	case *float32:
		clashes = meansFloat32(first, any(&top[0]).(*float32), any(&bottom[0]).(*float32), n, missing)
	case *int16:
		clashes = meansInt16(first, any(&top[0]).(*int16), any(&bottom[0]).(*int16), n, missing)
	case *uint16:
		clashes = meansUint16(first, any(&top[0]).(*uint16), any(&bottom[0]).(*uint16), n, missing)
	}
	if clashes {
		return 0
	}
	return n
}

//go:noescape
func meansFloat32(dst, top, bottom *float32, n int, missing float64) (clashes bool)

//go:noescape
func meansInt16(dst, top, bottom *int16, n int, missing float64) (clashes bool)

//go:noescape
func meansUint16(dst, top, bottom *uint16, n int, missing float64) (clashes bool)
