package external

import (
	"os"

	"golang.org/x/sys/unix"
)

// enlargePipe lets a chunk through in a few wake-ups instead of one every 64 KiB.
// A refusal only costs speed.
func enlargePipe(pipe *os.File) {
	if raw, err := pipe.SyscallConn(); err == nil {
		_ = raw.Control(func(descriptor uintptr) { _, _ = unix.FcntlInt(descriptor, unix.F_SETPIPE_SZ, 1<<20) })
	}
}
