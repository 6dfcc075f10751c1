//go:build !linux

package source

func hasWriter(string) bool { return false }
