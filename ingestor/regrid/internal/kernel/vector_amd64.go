//go:build !purego

package kernel

import "golang.org/x/sys/cpu"

var accelerated = cpu.X86.HasAVX2

// positionsVector returns how many it has set.
func positionsVector(dst []int32, terms *Terms, start, step float64) int {
	count := len(dst) &^ (Group - 1)
	if !accelerated || count == 0 {
		return 0
	}
	first := [4]float64{start, start + step, start + 2*step, start + 3*step}
	positionsAVX2(&dst[0], count, terms, &first, 4*step, wholePixel)
	return count
}

func (p *Picture) blendVector(dst []uint16, xs, ys []int32) int {
	if !accelerated {
		return 0
	}
	constants := blendConstants{
		width: int32(p.Width), height: int32(p.Height), fill: int32(p.Fill), weight: 1.0 / wholePixel,
	}
	if p.Signed {
		constants.sign = 1 << 15
	}
	return blendAVX2(&dst[0], len(dst), &xs[0], &ys[0], &p.Values[0], &constants)
}

// blendConstants are read by the assembly in this order.
type blendConstants struct {
	width, height, fill, sign int32
	weight                    float32
}

//go:noescape
func positionsAVX2(dst *int32, count int, terms *Terms, first *[4]float64, stride, scale float64)

//go:noescape
func blendAVX2(dst *uint16, count int, xs, ys *int32, values *uint16, constants *blendConstants) (done int)
