//go:build !linux && !darwin

package chunkmanager

// Here a dead run is known by its lease alone.

func processNamespace() string { return "" }

func processBirth(int) (birth string, exists bool) { return "", true }
