package serve

import (
	"errors"
	"os"
	"sync"
	"sync/atomic"
)

// maxOpen is how many local files have a descriptor. The host may keep thousands
// of datasets waiting for their turn, so that each header is parsed once.
const maxOpen = 64

// descriptors are the files that were opened last, in a ring.
var descriptors struct {
	sync.Mutex
	files [maxOpen]*os.File
	next  int
}

// localFile is an item that needs no pipe, as both ends are on one machine. It is
// opened again if it is read after its descriptor was taken away.
type localFile struct {
	path string
	size int64
	// read counts the bytes, together with the other files of the call.
	read *atomic.Int64
	file atomic.Pointer[os.File]
}

func (f *localFile) open() error {
	file, err := os.Open(f.path)
	if err != nil {
		return err
	}
	f.file.Store(file)
	descriptors.Lock()
	defer descriptors.Unlock()
	if oldest := descriptors.files[descriptors.next]; oldest != nil {
		_ = oldest.Close() // it was only read, and may be closed already
	}
	descriptors.files[descriptors.next], descriptors.next = file, (descriptors.next+1)%maxOpen
	return nil
}

func (f *localFile) Size() int64 { return f.size }

func (f *localFile) ReadAt(dst []byte, offset int64) (int, error) {
	f.read.Add(int64(len(dst)))
	for {
		n, err := f.file.Load().ReadAt(dst, offset)
		if !errors.Is(err, os.ErrClosed) {
			return n, err
		}
		if err := f.open(); err != nil {
			return 0, err
		}
	}
}

func (f *localFile) Close() error {
	_ = f.file.Load().Close() // as in open
	return nil
}
