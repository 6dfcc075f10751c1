package source

import (
	"io"
	"slices"
	"sync"

	"github.com/firecube/firecube/ingestor"
)

// Beyond the minIdle that were used last, a pool keeps unused files up to these bounds.
const (
	minIdle      = 4
	maxIdle      = 256
	maxIdleBytes = 2 << 30
)

// pool shares files that were costly to open, and keeps them for a while, since an
// item is opened to be planned, again to be written and again to be hashed.
type pool struct {
	mostIdle int

	mutex sync.Mutex
	files map[string]*shared
	// idle holds the files that nobody uses, the oldest first.
	idle      []*shared
	idleBytes int64
}

type shared struct {
	key   string
	open  func() (ingestor.File, error)
	users int
}

// lease is one user's hold on a shared file.
type lease struct {
	ingestor.File
	release func()
}

func (l lease) Close() error {
	l.release()
	return nil
}

// section is a part of a file, which it closes.
type section struct {
	*io.SectionReader
	io.Closer
}

func (p *pool) get(key string, open func() (ingestor.File, error)) (lease, error) {
	entry := p.acquire(key, open)
	file, err := entry.open()
	if err != nil {
		p.mutex.Lock()
		defer p.mutex.Unlock()
		if p.files[key] == entry {
			delete(p.files, key)
		}
		return lease{}, err
	}
	return lease{file, sync.OnceFunc(func() { p.release(entry) })}, nil
}

func (p *pool) acquire(key string, open func() (ingestor.File, error)) *shared {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	entry := p.files[key]
	if entry == nil {
		if p.files == nil {
			p.files = map[string]*shared{}
		}
		entry = &shared{key: key, open: sync.OnceValues(open)}
		p.files[key] = entry
	} else if entry.users == 0 {
		p.leaveIdle(slices.Index(p.idle, entry))
	}
	entry.users++
	return entry
}

func (p *pool) leaveIdle(index int) *shared {
	entry := p.idle[index]
	p.idle = slices.Delete(p.idle, index, index+1)
	p.idleBytes -= entry.file().Size()
	return entry
}

func (s *shared) file() ingestor.File {
	file, _ := s.open()
	return file
}

func (p *pool) release(entry *shared) {
	p.mutex.Lock()
	if entry.users--; entry.users == 0 {
		p.idle = append(p.idle, entry)
		p.idleBytes += entry.file().Size()
	}
	p.mutex.Unlock()
	p.evict(func() bool { return len(p.idle) > p.mostIdle || len(p.idle) > minIdle && p.idleBytes > maxIdleBytes })
}

// evict closes files without the lock, since one may hold a lease on another.
func (p *pool) evict(tooMany func() bool) {
	for {
		p.mutex.Lock()
		if !tooMany() {
			p.mutex.Unlock()
			return
		}
		oldest := p.leaveIdle(0)
		delete(p.files, oldest.key)
		p.mutex.Unlock()
		oldest.file().Close()
	}
}

func (p *pool) close() { p.evict(func() bool { return len(p.idle) > 0 }) }
