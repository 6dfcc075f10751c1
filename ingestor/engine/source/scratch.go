package source

import (
	"bufio"
	"io"
	"os"
	"sync"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/storage"
)

// scratch is the source's own temporary folder, which is made when first needed.
type scratch struct {
	parent string
	mutex  sync.Mutex
	path   string
}

func (s *scratch) folder() (_ string, err error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.path == "" {
		if err = os.MkdirAll(s.parent, 0o777); err == nil {
			// It is hidden, in case the workspace lies among the inputs.
			s.path, err = os.MkdirTemp(s.parent, ".firecube-inputs-")
		}
	}
	return s.path, err
}

func (s *scratch) remove() error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	path := s.path
	s.path = ""
	return os.RemoveAll(path)
}

// temporary is a file that lasts until it is closed.
type temporary struct {
	*storage.ScratchFile
	size int64
}

func (t temporary) Size() int64 { return t.size }

// keep copies content into a temporary file, whose name owes nothing to the input.
func (s *scratch) keep(content io.Reader) (ingestor.File, error) {
	file, err := storage.NewScratchFile(s.parent)
	if err != nil {
		return nil, err
	}
	kept := temporary{ScratchFile: file}
	if kept.size, err = io.Copy(file, content); err != nil {
		kept.Close()
		return nil, err
	}
	return kept, nil
}

// whole reads a file from its start, in pieces that suit a disk or a network.
func whole(file ingestor.File) io.Reader {
	return bufio.NewReaderSize(io.NewSectionReader(file, 0, file.Size()), int(min(file.Size(), 256<<10)))
}
