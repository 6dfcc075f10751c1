package intake

import (
	"errors"
	"sync"
	"sync/atomic"

	"github.com/firecube/firecube/ingestor"
)

// parking is the context in which a product opens an item. It can close the files
// behind the product's back and open them again when they are next read, so that a
// header is parsed once although few files are open.
type parking struct {
	ingestor.Context
	// read is the bytes that the product has read, and so about the most that it holds.
	read      atomic.Int64
	elsewhere atomic.Bool
	// pinned is set if the product holds what cannot be closed behind its back.
	pinned atomic.Bool

	mu    sync.Mutex
	files []*parkedFile
}

func (p *parking) Open(item ingestor.Item) (ingestor.File, error) {
	file, err := p.Context.Open(item)
	if err != nil {
		return nil, err
	}
	parked := &parkedFile{owner: p, item: item, size: file.Size(), file: file}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.files = append(p.files, parked)
	return parked, nil
}

func (p *parking) Materialize(item ingestor.Item) (string, error) {
	p.pinned.Store(true)
	return p.Context.Materialize(item)
}

// context is what the product is given.
func (p *parking) context() ingestor.Context {
	return ingestor.WithListener(p, ingestor.Listener{HeldElsewhere: p.heldElsewhere})
}

func (p *parking) heldElsewhere(read int64) {
	p.read.Add(read)
	p.elsewhere.Store(true)
	if read == 0 {
		p.pinned.Store(true)
	}
}

// park closes the files, while nothing reads them. It reports false if the product
// has its data from elsewhere, so that there is no telling what it holds.
func (p *parking) park() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.pinned.Load() || len(p.files) == 0 && p.read.Load() == 0 {
		return false
	}
	var failure error
	for _, file := range p.files {
		failure = errors.Join(failure, file.Close())
	}
	return failure == nil
}

type parkedFile struct {
	owner *parking
	item  ingestor.Item
	size  int64

	mu   sync.Mutex
	file ingestor.File
}

func (f *parkedFile) Size() int64 { return f.size }

func (f *parkedFile) ReadAt(dst []byte, offset int64) (n int, err error) {
	f.mu.Lock()
	if f.file == nil {
		f.file, err = f.owner.Context.Open(f.item)
	}
	file := f.file
	f.mu.Unlock()
	if err != nil {
		return 0, err
	}
	f.owner.read.Add(int64(len(dst)))
	return file.ReadAt(dst, offset)
}

func (f *parkedFile) Close() error {
	f.mu.Lock()
	file := f.file
	f.file = nil
	f.mu.Unlock()
	if file == nil {
		return nil
	}
	return file.Close()
}
