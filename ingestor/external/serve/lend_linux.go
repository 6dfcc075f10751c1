package serve

import (
	"io"
	"os"
	"strconv"

	"golang.org/x/sys/unix"

	"github.com/firecube/firecube/ingestor/external/internal/wire"
)

// leastLent is the payload from which a copy costs more than lending its pages.
const leastLent = 32 << 10

// lendingPipe hands the pages of a payload to the pipe instead of copying them,
// which halves the cost of the crossing. They must stay as they are until the host has read them.
type lendingPipe struct {
	*os.File
	descriptor int
	written    int64
	loans      []loan
}

type loan struct {
	end      int64
	returned func()
}

// lendTo lends only to the host's own pipe: a program in between might pass the
// pages on unread, and so keep them past their return.
func lendTo(out *os.File) io.Writer {
	var status unix.Stat_t
	descriptor := int(out.Fd())
	if unix.Fstat(descriptor, &status) != nil || strconv.FormatUint(status.Ino, 10) != os.Getenv(wire.PipeVariable) {
		return out
	}
	return &lendingPipe{File: out, descriptor: descriptor}
}

func (p *lendingPipe) Write(data []byte) (int, error) {
	n, err := p.File.Write(data)
	p.written += int64(n)
	return n, err
}

// Lend writes data, and calls returned, then or in a later call, once data is free again.
func (p *lendingPipe) Lend(data []byte, returned func()) (err error) {
	for len(data) >= leastLent {
		pages := unix.Iovec{Base: &data[0]}
		pages.SetLen(len(data))
		n, refused := unix.Vmsplice(p.descriptor, []unix.Iovec{pages}, 0)
		if refused != nil {
			break
		}
		data, p.written = data[n:], p.written+int64(n)
	}
	if len(data) > 0 {
		_, err = p.Write(data)
	}
	p.loans = append(p.loans, loan{p.written, returned})
	unread, unknown := unix.IoctlGetUint32(p.descriptor, unix.TIOCINQ)
	if unknown != nil {
		unread = 1 << 30 // more than any pipe holds
	}
	for len(p.loans) > 0 && p.loans[0].end <= p.written-int64(unread) {
		p.loans[0].returned()
		p.loans = p.loans[1:]
	}
	return err
}
