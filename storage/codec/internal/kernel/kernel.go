// Package kernel holds the loops of package codec that have an assembly version.
//
// Each has a portable twin in Go, which defines its result. On amd64 with AVX2 and
// BMI2, a function in kernel_amd64.go checks the bounds and hands the bulk of a
// buffer to assembly, and the twin finishes what is left. Elsewhere, or with the
// build tag purego, the twins do all the work.
package kernel

import "hash/adler32"

// Adler32 is the checksum that ends a zlib stream.
func Adler32(data []byte) uint32 {
	if accelerated {
		return adler32Vector(data)
	}
	return adler32.Checksum(data)
}
