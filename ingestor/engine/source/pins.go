package source

import (
	"hash/maphash"
	"sync"
)

// stamp is a version of a local file. It is zero where the system gives none.
type stamp struct {
	size, modified int64
	// No program can set these two, so they tell apart files of one size and time.
	inode   uint64
	changed int64
}

// pins has the stamp that each local file had when it was first used.
// It keeps hashes of both, since a run may have millions of files.
type pins struct {
	mu     sync.Mutex
	stamps map[uint64]uint64
}

var pinSeed = maphash.MakeSeed()

// pin notes which file a path leads to, the first time that it is used.
func (p *pins) pin(path string) {
	if _, isPinned := p.get(path); isPinned {
		return
	}
	now := stampOf(path)
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.stamps == nil {
		p.stamps = map[uint64]uint64{}
	}
	key := maphash.String(pinSeed, path)
	if _, isPinned := p.stamps[key]; !isPinned && now != (stamp{}) {
		p.stamps[key] = maphash.Comparable(pinSeed, now)
	}
}

func (p *pins) get(path string) (hash uint64, isPinned bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	hash, isPinned = p.stamps[maphash.String(pinSeed, path)]
	return hash, isPinned
}

// check returns a pinned file's present stamp, and whether that is another. The stamp is zero for any other file.
func (p *pins) check(path string) (now stamp, swapped bool) {
	first, isPinned := p.get(path)
	if !isPinned {
		return stamp{}, false
	}
	now = stampOf(path)
	return now, maphash.Comparable(pinSeed, now) != first
}

func (p *pins) clear() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.stamps = nil
}
