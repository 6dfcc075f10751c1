//go:build unix

package serve

import (
	"os"

	"golang.org/x/sys/unix"
)

// takeStandardStreams keeps the pipes for the protocol, and leaves everything
// else in the process an empty input and an output that is the error stream.
func takeStandardStreams() (in, out *os.File, err error) {
	empty, err := os.Open(os.DevNull)
	if err != nil {
		return nil, nil, err
	}
	defer empty.Close()
	// Waiting in Go's poller spares a thread, and the hand-over from it for every request.
	if err := unix.SetNonblock(unix.Stdin, true); err != nil {
		return nil, nil, err
	}
	if in, err = replace(unix.Stdin, empty); err != nil {
		return nil, nil, err
	}
	out, err = replace(unix.Stdout, os.Stderr)
	return in, out, err
}

func replace(descriptor int, with *os.File) (*os.File, error) {
	kept, err := unix.FcntlInt(uintptr(descriptor), unix.F_DUPFD_CLOEXEC, 3)
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(kept), "firecube"), unix.Dup2(int(with.Fd()), descriptor)
}
