//go:build !amd64 || purego

package kernel

import "hash/adler32"

const accelerated = false

func adler32Vector(data []byte) uint32            { return adler32.Checksum(data) }
func findRunsVector(*RunEdges, []byte) (int, int) { return 0, 0 }
func shuffleVector(_, _ []byte, _ int) int        { return 0 }
func unshuffleVector(_, _ []byte, _ int) int      { return 0 }
func swapVector([]byte, int) int                  { return 0 }

func decodeTokensAVX2(t *Tables, dst []byte, out int, src []byte, pos uint) (int, uint) {
	return decodeTokensPortable(t, dst, out, src, pos)
}
