//go:build !linux

package local

import "os"

func startWriteback(*os.File) {}

func syncData(file *os.File) error { return file.Sync() }

func renameIfFree(from, to string) error { return linkIfFree(from, to) }
