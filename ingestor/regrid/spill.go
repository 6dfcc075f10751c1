package regrid

import (
	"io"
	"os"
	"sync"
)

// spill keeps bytes on disk between the planning of an item and its writing, which spares decoding it twice.
// Its files have no names. Each goes when the garbage collector finds that nothing refers to it any more.
type spill struct {
	folder string

	mu   sync.Mutex
	file *os.File
	size int64
}

const (
	// spillFileBytes is the size at which another file is begun.
	spillFileBytes = 256 << 20
	// leastSpilled bytes are worth a write.
	leastSpilled = 1 << 20
	// diskForMemory is how many bytes on disk count as one in a cache.
	diskForMemory = 16
)

// keep returns a reader of a head and a body, or nil if they had better stay in memory.
func (s *spill) keep(head, body []byte) *io.SectionReader {
	size := int64(len(head) + len(body))
	if size < leastSpilled {
		return nil
	}
	file, offset := s.reserve(size)
	if file == nil {
		return nil
	}
	_, headErr := file.WriteAt(head, offset)
	if _, err := file.WriteAt(body, offset+int64(len(head))); err != nil || headErr != nil {
		return nil
	}
	return io.NewSectionReader(file, offset, size)
}

func (s *spill) reserve(bytes int64) (file *os.File, offset int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.file == nil || s.size >= spillFileBytes {
		s.file, s.size = s.create(), 0
	}
	s.size += bytes
	return s.file, s.size - bytes
}

func (s *spill) create() *os.File {
	file, err := os.CreateTemp(s.folder, "firecube-bins-")
	if err != nil {
		return nil
	}
	if os.Remove(file.Name()) != nil { // Windows keeps the name of an open file
		_, _ = file.Close(), os.Remove(file.Name())
		return nil
	}
	return file
}
