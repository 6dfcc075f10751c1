//go:build !amd64 || purego

package widen

import "github.com/firecube/firecube/ingestor"

// Decode does nothing on this machine.
func Decode([]float64, []byte, ingestor.DataType, Terms) (done int) { return 0 }
