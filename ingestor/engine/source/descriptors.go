package source

import (
	"container/list"
	"io/fs"
	"sync"

	"github.com/firecube/firecube/ingestor"
)

// ampleDescriptors is a limit under which no run has to close a file early.
const ampleDescriptors = 1 << 16

// descriptors bounds how many of the files that products hold are really open. Past
// the bound the oldest are closed, and opened again when they are next read.
type descriptors struct {
	most  int
	mutex sync.Mutex
	// open lists the reopenable files that hold a descriptor, the oldest first.
	open list.List
}

// reopenable is a file that gives up its descriptor when others need it.
type reopenable struct {
	owner  *descriptors
	reopen func() (ingestor.File, error)
	size   int64

	// mutex is shared by reads, so that a file is never closed under one.
	mutex sync.RWMutex
	// file is nil while the descriptor is given up, and place is its element of owner.open otherwise.
	file   ingestor.File
	place  *list.Element
	closed bool
}

// lend takes over an open file.
func (d *descriptors) lend(file ingestor.File, reopen func() (ingestor.File, error)) ingestor.File {
	r := &reopenable{owner: d, reopen: reopen, size: file.Size()}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.hold(file)
	return r
}

// hold counts a file as open, and closes others to make room. The caller has locked r.
func (r *reopenable) hold(file ingestor.File) {
	d := r.owner
	d.mutex.Lock()
	defer d.mutex.Unlock()
	r.file, r.place = file, d.open.PushBack(r)
	for next := d.open.Front(); next != nil && d.open.Len() > d.most; {
		oldest := next.Value.(*reopenable)
		next = next.Next()
		if oldest.mutex.TryLock() {
			_ = oldest.release() // it was only read
			oldest.mutex.Unlock()
		}
	}
}

// release gives up the descriptor. The caller has locked r and its owner.
func (r *reopenable) release() error {
	if r.file == nil {
		return nil
	}
	file := r.file
	r.owner.open.Remove(r.place)
	r.file, r.place = nil, nil
	return file.Close()
}

func (r *reopenable) Size() int64 { return r.size }

func (r *reopenable) ReadAt(data []byte, offset int64) (int, error) {
	r.mutex.RLock()
	if r.file != nil {
		defer r.mutex.RUnlock()
		return r.file.ReadAt(data, offset)
	}
	r.mutex.RUnlock()

	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.closed {
		return 0, fs.ErrClosed
	}
	if r.file == nil {
		file, err := r.reopen()
		if err != nil {
			return 0, err
		}
		r.hold(file)
	}
	return r.file.ReadAt(data, offset)
}

func (r *reopenable) Close() error {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.owner.mutex.Lock()
	defer r.owner.mutex.Unlock()
	r.closed = true
	return r.release()
}
