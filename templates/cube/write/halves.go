package write

import (
	"sync"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/engine/contract"
	"github.com/firecube/firecube/storage"
	"github.com/firecube/firecube/storage/codec"
	"github.com/firecube/firecube/storage/zarr"
)

// halves keeps halved chunks until their level is written: in memory while
// the budget has room, and otherwise in a scratch file. It is safe for concurrent use.
type halves struct {
	mu       sync.Mutex
	inMemory int64
	file     *storage.ScratchFile
	end      int64
}

// keep has fill make the values of a box, and returns their reader.
func (h *halves) keep(job *contract.Job, box ingestor.Region, width int, fill func(dst []byte)) (ingestor.Reader, error) {
	size := box.Len() * width
	if job.Budget.Keep(int64(size)) {
		h.mu.Lock()
		h.inMemory += int64(size)
		h.mu.Unlock()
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
	offset, err := h.reserve(job.Workspace, size)
	if err != nil {
		return nil, err
	}
	if _, err := h.file.WriteAt(values, offset); err != nil {
		return nil, storage.ScratchError(err)
	}
	return h.spilled(box, width, offset), nil
}

func (h *halves) reserve(workspace string, size int) (offset int64, err error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.file == nil {
		h.file, err = storage.NewScratchFile(workspace)
	}
	h.end += int64(size)
	return h.end - int64(size), err
}

func (h *halves) spilled(box ingestor.Region, width int, offset int64) ingestor.ReaderFunc {
	return func(region ingestor.Region, dst []byte) error {
		values := dst
		if !region.Equal(box) {
			values = codec.Buffer(box.Len() * width)
			defer codec.Recycle(values)
			defer ingestor.CopyRegion(dst, region, values, box, width)
		}
		_, err := h.file.ReadAt(values, offset)
		return err
	}
}

func (h *halves) close(job *contract.Job) {
	job.Budget.Free(h.inMemory)
	if h.file != nil {
		_ = h.file.Close() // nothing in it is needed any more
	}
}

// filled reads as an array's fill value everywhere.
func filled(a *zarr.Array) ingestor.ReaderFunc {
	element := a.FillElement()
	return func(_ ingestor.Region, dst []byte) error {
		codec.Fill(dst, element)
		return nil
	}
}
