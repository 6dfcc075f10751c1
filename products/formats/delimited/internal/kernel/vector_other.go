//go:build !amd64 || purego

package kernel

func floatsVector([]byte, []Cell, []float64, byte, int) int { return 0 }
