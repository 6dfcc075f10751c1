package chunkwriter

import (
	"sync"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/engine/contract"
	"github.com/firecube/firecube/storage"
	"github.com/firecube/firecube/storage/codec"
)

// Stash keeps blocks of values for a later job: in memory while the budget
// has room, and otherwise in a scratch file. It is safe for concurrent use.
type Stash struct {
	Budget    *contract.Budget
	Workspace string

	mu       sync.Mutex
	inMemory int64
	file     *storage.ScratchFile
	end      int64
}

// Keep has fill make the values of a box, and returns their reader.
func (s *Stash) Keep(box ingestor.Region, width int, fill func(dst []byte)) (ingestor.Reader, error) {
	size := box.Len() * width
	if s.Budget.Keep(int64(size)) {
		s.mu.Lock()
		s.inMemory += int64(size)
		s.mu.Unlock()
		values := make([]byte, size)
		fill(values)
		return ingestor.ReaderFunc(func(region ingestor.Region, dst []byte) error {
			ingestor.CopyRegion(dst, region, values, box, width)
			return nil
		}), nil
	}
	values := codec.Buffer(size)
	defer codec.Recycle(values)
	fill(values)
	offset, err := s.reserve(size)
	if err != nil {
		return nil, err
	}
	if _, err := s.file.WriteAt(values, offset); err != nil {
		return nil, storage.ScratchError(err)
	}
	return s.spilled(box, width, offset), nil
}

func (s *Stash) reserve(size int) (offset int64, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.file == nil {
		s.file, err = storage.NewScratchFile(s.Workspace)
	}
	s.end += int64(size)
	return s.end - int64(size), err
}

func (s *Stash) spilled(box ingestor.Region, width int, offset int64) ingestor.ReaderFunc {
	return func(region ingestor.Region, dst []byte) error {
		values := dst
		if !region.Equal(box) {
			values = codec.Buffer(box.Len() * width)
			defer codec.Recycle(values)
			defer ingestor.CopyRegion(dst, region, values, box, width)
		}
		_, err := s.file.ReadAt(values, offset)
		return err
	}
}

// Close gives up all blocks.
func (s *Stash) Close() {
	s.Budget.Free(s.inMemory)
	if s.file != nil {
		_ = s.file.Close() // nothing in it is needed any more
	}
}
