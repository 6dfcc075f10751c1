package local

import (
	"syscall"
	_ "unsafe" // for go:linkname
)

// The runtime keeps these two for outside callers (go.dev/issue/67401).

//go:linkname entersyscallblock runtime.entersyscallblock
func entersyscallblock()

//go:linkname exitsyscall runtime.exitsyscall
func exitsyscall()

// awaitDisk makes a system call that is sure to wait, and gives the thread's core to
// a worker first. Left to itself, a busy scheduler takes up to 20 ms to notice.
//
//go:nosplit
//go:norace
func awaitDisk(call, descriptor uintptr) syscall.Errno {
	entersyscallblock()
	_, _, errno := syscall.RawSyscall6(call, descriptor, 0, 0, 0, 0, 0)
	exitsyscall()
	return errno
}
