package local

import (
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"sync"
	"sync/atomic"
)

// blanksAhead is about as many files as the workers write during one sync.
const blanksAhead = 64

// blanks makes the empty files of a folder. A sync may hold the folder for as long as the
// disk takes to flush its cache, so a busy writer has files made ahead of its workers.
type blanks struct {
	folder string
	names  atomic.Int64

	ready   chan *os.File
	stop    chan struct{}
	started sync.Once
	making  sync.WaitGroup
}

func newBlanks(folder string) *blanks {
	return &blanks{folder: folder, ready: make(chan *os.File, blanksAhead), stop: make(chan struct{})}
}

func (b *blanks) take() (*os.File, error) {
	select {
	case file := <-b.ready:
		return file, nil
	default:
		return b.create()
	}
}

func (b *blanks) create() (*os.File, error) {
	return createFile(filepath.Join(b.folder, strconv.FormatInt(b.names.Add(1), 10)))
}

// makeAhead stops at a failure, which take then meets and reports.
func (b *blanks) makeAhead() {
	if runtime.GOOS == "windows" {
		return // an open file would keep a takeover from moving the folder
	}
	b.started.Do(func() {
		b.making.Go(func() {
			for file, err := b.create(); err == nil; file, err = b.create() {
				select {
				case b.ready <- file:
				case <-b.stop:
					file.Close()
					return
				}
			}
		})
	})
}

// close leaves the unused files to be removed with their folder.
func (b *blanks) close() {
	b.started.Do(func() {})
	close(b.stop)
	b.making.Wait()
	for len(b.ready) > 0 {
		(<-b.ready).Close()
	}
}
