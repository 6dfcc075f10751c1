//go:build !amd64 || purego

package delimited

func markStopsVector([]uint64, []byte, byte) bool { return false }

func floatsVector([]byte, []cell, []float64, byte, int) int { return 0 }
