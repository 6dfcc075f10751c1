package remote

import (
	"bytes"
	"errors"
	"io"

	"github.com/firecube/firecube/storage"
)

// maxReplay bounds the temporary file of one upload.
const maxReplay = 1 << 30

// replay keeps a copy of a stream in a temporary file, since S3 can ask for a whole upload
// again when it is about to end. That is rare, so a stream that cannot be kept is still sent.
type replay struct {
	// start is in memory anyway, and rest follows it.
	start []byte
	rest  io.Reader

	// file holds all that was read from rest, and is nil once it cannot.
	file  *storage.ScratchFile
	size  int64
	begun bool
}

func newReplay(start []byte, rest io.Reader) *replay {
	file, _ := storage.NewScratchFile("") // the lack of it matters only to a repeat
	return &replay{start: start, rest: rest, file: file}
}

// Write keeps what is read from rest.
func (r *replay) Write(data []byte) (int, error) {
	if r.size += int64(len(data)); r.size > maxReplay {
		r.close()
	}
	if r.file == nil {
		return len(data), nil
	}
	if _, err := r.file.Write(data); err != nil {
		r.close()
	}
	return len(data), nil
}

// fromStart returns a reader of the whole stream. Earlier readers must no longer be used.
func (r *replay) fromStart() (io.Reader, error) {
	start, rest := bytes.NewReader(r.start), io.TeeReader(r.rest, r)
	if !r.begun {
		r.begun = true
		return io.MultiReader(start, rest), nil
	}
	if r.file == nil {
		return nil, errors.New("an upload must be repeated, but there was no room to keep it; run again with --resume")
	}
	return io.MultiReader(start, io.NewSectionReader(r.file, 0, r.size), rest), nil
}

func (r *replay) close() {
	if r.file != nil {
		r.file.Close()
		r.file = nil
	}
}
