//go:build !amd64 || purego

package kernel

func markStopsVector([]uint64, []byte, byte) bool { return false }

func floatsVector([]byte, []Cell, []float64, byte, int) int { return 0 }
