//go:build !amd64 || purego

package kernel

func unpackVector(_ []uint32, _ []byte, _, _, _ uint, _ uint32) bool { return false }
func scaleVector(_ []byte, _ []uint32, _, _, _ float64) int          { return 0 }
func sumVector(_, _ []byte, _ byte) int                              { return 0 }
