package rawdata

import (
	"cmp"
	"io"
	"os"
	"sync"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/storage"
)

const (
	// hugeChunk is the size past which a chunk is decoded into a scratch file, if it can be.
	hugeChunk = 64 << 20
	// MaxWholeChunk is the limit for a chunk that can only be decoded in memory.
	MaxWholeChunk = 256 << 20
)

// Scratch holds an item's huge chunks on disk, decoded. It is safe for concurrent use.
type Scratch struct {
	// Folder is "" for the system's temporary one.
	Folder string
	// Threshold, unless 0, replaces hugeChunk.
	Threshold int

	mu     sync.Mutex
	chunks map[any]*Chunk
}

// NewScratch returns scratch space in the run's workspace.
func NewScratch(ctx ingestor.Context) *Scratch {
	folder, _ := ctx.Options()["workspace"].(string)
	return &Scratch{Folder: folder}
}

// Suits reports whether a chunk of that size is too large for memory.
func (s *Scratch) Suits(size int) bool { return size > cmp.Or(s.Threshold, hugeChunk) }

// use lends read the chunk that key stands for, which decode makes on its first use.
// Each use takes a share of it, and the chunk leaves the disk once they add up to
// the whole. Decoding it again is then paid for by as much reading.
func (s *Scratch) use(key any, share, whole int, decode, read func(*Chunk) error) error {
	s.mu.Lock()
	if s.chunks == nil {
		s.chunks = map[any]*Chunk{}
	}
	c := s.chunks[key]
	if c == nil {
		c = &Chunk{folder: s.Folder}
		s.chunks[key] = c
	}
	c.users++
	s.mu.Unlock()

	defer func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		c.users, c.taken = c.users-1, c.taken+share
		if c.users == 0 && (c.taken >= whole || c.err != nil) {
			delete(s.chunks, key)
			c.discard(len(c.cleanups))
		}
	}()
	if c.once.Do(func() { c.err = decode(c) }); c.err != nil {
		return c.err
	}
	return read(c)
}

// Part is a region of an array of that shape, within one of its chunks.
type Part struct {
	Region, Chunk ingestor.Region
	Bounds        []int
	// Width is the bytes of an element.
	Width int
}

// ReadPart fills dst with a part of a chunk that decodes to its values in C order.
func (s *Scratch) ReadPart(key any, part Part, dst []byte, decode func(*Chunk) error) error {
	whole := part.Chunk.Intersect(ingestor.Whole(part.Bounds)).Len()
	return s.use(key, part.Region.Len(), whole, decode, func(c *Chunk) error {
		return (&Array{File: c, Shape: part.Chunk.Shape, Width: part.Width}).Read(Within(part.Chunk, part.Region), dst)
	})
}

// Within returns a part of a box as counted from the box's own corner.
func Within(box, part ingestor.Region) ingestor.Region {
	within := ingestor.Whole(part.Shape)
	for d, start := range box.Start {
		within.Start[d] = part.Start[d] - start
	}
	return within
}

// Close removes the chunks that were not read to their end.
func (s *Scratch) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, c := range s.chunks {
		c.discard(len(c.cleanups))
	}
	s.chunks = nil
	return nil
}

// Chunk is a huge chunk. It starts as the stored bytes, and each step of decoding replaces them.
type Chunk struct {
	*io.SectionReader

	folder       string
	cleanups     []func() error
	once         sync.Once
	err          error
	users, taken int
}

func (c *Chunk) newFile() (*os.File, error) {
	file, err := storage.NewScratchFile(c.folder)
	if err != nil {
		return nil, err
	}
	c.CloseWith(file)
	return file.File, nil
}

// CloseWith keeps a file open for as long as the chunk may read it.
func (c *Chunk) CloseWith(file io.Closer) { c.cleanups = append(c.cleanups, file.Close) }

// discard runs the first cleanups.
func (c *Chunk) discard(count int) {
	for _, cleanup := range c.cleanups[:count] {
		_ = cleanup() // nothing depends on it
	}
	c.cleanups = c.cleanups[count:]
}
