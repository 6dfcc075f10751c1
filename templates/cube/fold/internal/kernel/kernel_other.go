//go:build !amd64 || purego

package kernel

func digestVector([]float64, []uint32) (int, uint64)                   { return 0, 0 }
func addVector([]float64, []uint32, []float64, []uint32) (int, uint64) { return 0, 0 }
func resultsVector(_, _ []float64, _ []uint32, _ bool) int             { return 0 }
func remaindersVector(_, _ []float64, _ []uint32, _ bool) int          { return 0 }
func narrowVector([]float32, []float64, float32) int                   { return 0 }
