//go:build !amd64 || purego

package codeblock

const hasAssembly = false

func propagateFast(*Decoder, *group, *column, *uint32, uint64) {}

func refineFast(*Decoder, *uint32, uint64, uint64, uint64) {}

func cleanFast(*Decoder, *group, *column, *uint32, uint64) {}
