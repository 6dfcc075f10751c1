//go:build !linux

package local

import "os"

func startWriteback(*os.File) {}

func dropFromCache(string) {}

func syncData(file *os.File) error { return file.Sync() }

func renameIfFree(from, to string) error { return linkIfFree(from, to) }

type volume struct{}

func openVolume(string) *volume { return nil }

func (*volume) reserve(*os.File, int) {}

func (*volume) uncached(*os.File) output { return nil }

func (*volume) sync(paths []string, one func(string) error) error { return syncEach(paths, one) }

func (*volume) close() {}
