//go:build !purego

package kernel

func unpackVector(dst []uint32, src []byte, at, width, shift uint, base uint32) bool {
	const widest = 25 // what a 32-bit lane holds from any bit of a byte
	rounds := uint(len(dst)+7) / 8
	if !accelerated || rounds == 0 || width > widest || uint(cap(dst)) < 8*rounds || uint(len(src)) < at/8+rounds*width+vector {
		return false
	}
	unpackAVX2(&dst[0], &src[at/8], rounds, at%8, width, shift, base)
	return true
}

// sumVector returns how many bytes it has done.
func sumVector(dst, src []byte, sum byte) int {
	n := len(src) &^ 15
	if !accelerated || n == 0 {
		return 0
	}
	sumAVX2(&dst[0], &src[0], n, sum)
	return n
}

//go:noescape
func unpackAVX2(dst *uint32, src *byte, rounds, skip, width, shift uint, base uint32)

//go:noescape
func sumAVX2(dst, src *byte, n int, sum byte)
