//go:build !amd64 || purego

package halving

import "github.com/firecube/firecube/ingestor"

func vectorMeans[T ingestor.Number](_, _, _ []T, _ float64) int { return 0 }
