//go:build !amd64

package singles

func narrowVectors([]float32, []float64) (done int) { return 0 }

func roundVectors([]uint32, int) (done int) { return 0 }
