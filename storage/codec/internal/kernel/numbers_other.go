//go:build !amd64 || purego

package kernel

func unpackVector(_ []uint32, _ []byte, _, _, _ uint, _ uint32) bool { return false }
func sumVector(_, _ []byte, _ byte) int                              { return 0 }
