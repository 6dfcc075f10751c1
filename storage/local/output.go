package local

import (
	"bufio"
	"io"
	"os"
)

// Large files bypass the page cache where they can. Finding, clearing and
// freeing its pages would cost as much CPU time as compressing their content.
const (
	smallestUncached = 128 << 10
	// uncachedWrites is how many writes wait for the disk at once.
	uncachedWrites = 12
)

// output takes the content of a file, which has all of it after Flush.
type output interface {
	io.Writer
	Flush() error
}

// cached returns an output that goes through the page cache.
func cached(file *os.File) output { return bufio.NewWriterSize(&eagerFile{file: file}, 64<<10) }

// eagerFile keeps the disk busy while a long file is being written.
type eagerFile struct {
	file *os.File
	// waiting counts the bytes that the disk has not been told of.
	waiting int
}

func (f *eagerFile) Write(data []byte) (int, error) {
	n, err := f.file.Write(data)
	if f.waiting += n; f.waiting >= 4<<20 {
		f.waiting = 0
		startWriteback(f.file)
	}
	return n, err
}
