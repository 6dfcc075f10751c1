package wire

import (
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/host"
)

// export is something that the other end reads by its handle.
type export struct {
	variables []*ingestor.Variable
	table     array.RecordReader
	file      ingestor.File
	release   func() error
}

func (e *export) close() error {
	if e == nil || e.release == nil {
		return nil
	}
	return e.release()
}

type exports struct {
	mutex    sync.Mutex
	last     int64
	byHandle map[int64]*export
}

func (e *exports) add(entry *export) int64 {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	if e.byHandle == nil {
		e.byHandle = map[int64]*export{}
	}
	e.last++
	e.byHandle[e.last] = entry
	return e.last
}

func (e *exports) find(handle int64) (*export, error) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	if entry := e.byHandle[handle]; entry != nil {
		return entry, nil
	}
	return nil, errors.New("data was read after it had been released")
}

func (e *exports) serve(method func(*export, *Params) (Result, error), params *Params) (Result, error) {
	entry, err := e.find(params.Handle)
	if err != nil {
		return Result{}, err
	}
	return method(entry, params)
}

func (e *exports) release(handle int64) error {
	e.mutex.Lock()
	entry := e.byHandle[handle]
	delete(e.byHandle, handle)
	e.mutex.Unlock()
	return entry.close()
}

func (e *exports) releaseAll() {
	e.mutex.Lock()
	entries := e.byHandle
	e.byHandle = nil
	e.mutex.Unlock()
	for _, entry := range entries {
		_ = entry.close() // it was only read
	}
}

// Withdraw takes back what an Exporter or ExportFile offered, unless it was released already.
func (c *Conn) Withdraw(handle int64) error { return c.exports.release(handle) }

// ExportFile offers a file to the other end, and closes it when that releases it.
func (c *Conn) ExportFile(file ingestor.File) int64 {
	return c.exports.add(&export{file: file, release: file.Close})
}

func exportMethod(name string) func(*export, *Params) (Result, error) {
	switch name {
	case "read":
		return (*export).read
	case "read_text":
		return (*export).readText
	case "read_planes":
		return (*export).readPlanes
	case "read_deflated":
		return (*export).readDeflated
	case "read_file":
		return (*export).readFile
	case "next_rows":
		return (*export).nextRows
	}
	return nil
}

func (e *export) variable(index int) (*ingestor.Variable, error) {
	if index < 0 || index >= len(e.variables) {
		return nil, fmt.Errorf("there is no variable number %d", index)
	}
	return e.variables[index], e.variables[index].Unsupported
}

func (e *export) region(p *Params) (*ingestor.Variable, error) {
	v, err := e.variable(p.Index)
	if err != nil {
		return nil, err
	}
	return v, checkRegion(v.Name, p.Region, v.Shape)
}

func checkRegion(name string, region ingestor.Region, shape []int) error {
	inside := len(region.Start) == len(shape) && len(region.Shape) == len(shape)
	for d := 0; inside && d < len(shape); d++ {
		inside = region.Start[d] >= 0 && region.Shape[d] >= 0 && region.Shape[d] <= shape[d]-region.Start[d]
	}
	if !inside {
		return fmt.Errorf("%s has shape %v, so it has no region of shape %v at %v",
			name, shape, region.Shape, region.Start)
	}
	return nil
}

var buffers = sync.Pool{New: func() any { return new([]byte) }}

// Produce answers with the payload that fill makes of a buffer of that size. Unless the size is 0,
// the payload is all of the buffer or nothing.
func (p *Params) Produce(size int, fill func(buffer []byte) ([]byte, error)) (Result, error) {
	if size > 0 && size == len(p.room) {
		payload, err := fill(p.room)
		return Result{InSlot: len(payload) > 0}, err
	}
	buffer := buffers.Get().(*[]byte)
	if cap(*buffer) < size {
		*buffer = make([]byte, size)
	}
	payload, err := fill((*buffer)[:size])
	if cap(payload) > cap(*buffer) {
		*buffer = payload
	}
	return Result{Payload: payload, recycle: func() { buffers.Put(buffer) }}, err
}

func (e *export) read(p *Params) (Result, error) {
	v, err := e.region(p)
	if err != nil {
		return Result{}, err
	}
	return p.Produce(p.Region.Len()*v.Type.Size(), func(dst []byte) ([]byte, error) {
		return dst, v.Data.Read(p.Region, dst)
	})
}

func (e *export) readText(p *Params) (Result, error) {
	v, err := e.region(p)
	if err != nil {
		return Result{}, err
	}
	text := make([]string, p.Region.Len())
	return Result{Text: text}, v.Text.ReadText(p.Region, text)
}

func (e *export) readPlanes(p *Params) (Result, error) {
	v, err := e.variable(p.Index)
	if err != nil {
		return Result{}, err
	}
	return p.Produce(ingestor.Whole(v.Chunks).Len()*v.Type.Size(), func(dst []byte) ([]byte, error) {
		chunk, err := host.ReadChunk(v.Data, p.Chunk, ingestor.BytePlanes, dst)
		return chunk.Bytes, err
	})
}

func (e *export) readDeflated(p *Params) (Result, error) {
	v, err := e.variable(p.Index)
	if err != nil {
		return Result{}, err
	}
	shuffled := false
	result, err := p.Produce(0, func(dst []byte) ([]byte, error) {
		chunk, err := host.ReadChunk(v.Data, p.Chunk, ingestor.Deflated, dst)
		shuffled = chunk.Shuffled
		return chunk.Bytes, err
	})
	result.Shuffled = shuffled
	return result, err
}

func (e *export) readFile(p *Params) (Result, error) {
	if e.file == nil || p.Offset < 0 || p.Size < 0 {
		return Result{}, fmt.Errorf("cannot read %d bytes at offset %d", p.Size, p.Offset)
	}
	size := max(0, min(int64(p.Size), e.file.Size()-p.Offset))
	return p.Produce(int(size), func(dst []byte) ([]byte, error) {
		_, err := io.ReadFull(io.NewSectionReader(e.file, p.Offset, size), dst)
		return dst, err
	})
}
