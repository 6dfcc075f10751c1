//go:build !purego

package codeblock

import "golang.org/x/sys/cpu"

// Every processor with BMI2 also has LZCNT.
var hasAssembly = cpu.X86.HasBMI1 && cpu.X86.HasBMI2

//go:noescape
func propagateFast(d *Decoder, own *group, columns *column, values *uint32, open uint64)

//go:noescape
func refineFast(d *Decoder, values *uint32, todo, second, third uint64)

//go:noescape
func cleanFast(d *Decoder, own *group, columns *column, values *uint32, todo uint64)
