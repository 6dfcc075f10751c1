package local

import (
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"sync"
	"sync/atomic"
)

const mostBlanks = 64

// blanks makes the empty files of a folder. A sync may hold the folder for as long as the
// disk takes to flush its cache, so a busy writer has files made ahead of its workers.
type blanks struct {
	folder string
	names  atomic.Int64

	// ready is nil until files are made ahead.
	ready   atomic.Pointer[chan *os.File]
	stop    chan struct{}
	started sync.Once
}

func newBlanks(folder string) *blanks {
	return &blanks{folder: folder, stop: make(chan struct{})}
}

func (b *blanks) take() (*os.File, error) {
	if ready := b.ready.Load(); ready != nil {
		select {
		case file, open := <-*ready:
			if open {
				return file, nil
			}
		default:
		}
	}
	return b.create()
}

func (b *blanks) create() (*os.File, error) {
	return createFile(filepath.Join(b.folder, strconv.FormatInt(b.names.Add(1), 10)))
}

// makeAhead keeps some files ready from now on. It stops at a failure, which take then meets and reports.
func (b *blanks) makeAhead(count int) {
	if runtime.GOOS == "windows" {
		return // an open file would keep a takeover from moving the folder
	}
	b.started.Do(func() {
		ready := make(chan *os.File, min(count, mostBlanks))
		b.ready.Store(&ready)
		go func() {
			defer close(ready)
			for file, err := b.create(); err == nil; file, err = b.create() {
				select {
				case ready <- file:
				case <-b.stop:
					file.Close()
					return
				}
			}
		}()
	})
}

// close leaves the unused files to be removed with their folder.
func (b *blanks) close() {
	b.started.Do(func() {})
	close(b.stop)
	if ready := b.ready.Load(); ready != nil {
		for file := range *ready {
			file.Close()
		}
	}
}
