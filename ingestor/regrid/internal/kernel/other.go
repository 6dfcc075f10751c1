//go:build !amd64 || purego

package kernel

func positionsVector([]int32, *Terms, float64, float64) int { return 0 }

func (*Picture) blendVector([]uint16, []int32, []int32) int { return 0 }
