package remote

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync/atomic"

	"github.com/firecube/firecube/storage"
)

const (
	// BlockSize is the unit in which objects are downloaded and cached. Recorded hashes of inputs depend on it.
	BlockSize = 256 << 10
	// requestBlocks is how many neighbouring blocks one request fetches at most.
	requestBlocks = 16
	// windowBlocks is how far a long read runs ahead of the bytes that it has copied.
	windowBlocks = 4 * requestBlocks
	// After scatteredMisses, as in a walk over many headers, each read of an
	// object of up to maxScattered takes a full request.
	scatteredMisses = 6
	maxScattered    = 64 << 20
	// downloadAttempts bounds the tries at a download that breaks off.
	downloadAttempts = 4
)

// Object reads one version of an object by ranges. Small reads share a block,
// neighbouring blocks share a request, and reading in order fetches ahead.
type Object struct {
	// Observe, if set before the first read, is shown each block that is downloaded.
	Observe func(index int64, data []byte)

	ctx context.Context
	version
	// misses counts the reads that had to wait for a new request, under the cache's lock.
	misses int
	// first is the Version of the first download. It tells two objects apart where the store has no ETag for them.
	first atomic.Pointer[string]
}

type version struct {
	reader Reader
	info   storage.Info
}

// NewObject opens an object with no request. If it is not as info says, reads give storage.ErrChanged.
func NewObject(ctx context.Context, reader Reader, info storage.Info) *Object {
	return &Object{ctx: ctx, version: version{reader, info}}
}

func (o *Object) Size() int64 { return o.info.Size }

func (o *Object) Close() error { return nil }

func (o *Object) ReadAt(data []byte, offset int64) (n int, err error) {
	if offset < 0 {
		return 0, errors.New("read at a negative offset")
	}
	wanted := int(max(0, min(int64(len(data)), o.info.Size-offset)))
	for n < wanted {
		first := (offset + int64(n)) / BlockSize
		last := min((offset+int64(wanted)-1)/BlockSize, first+windowBlocks-1)
		for _, block := range o.blocks(first, last) {
			<-block.ready
			if block.err != nil {
				return n, block.err
			}
			n += copy(data[n:wanted], block.data[(offset+int64(n))%BlockSize:])
		}
	}
	if n < len(data) {
		return n, io.EOF
	}
	return n, nil
}

// Prefetch begins to download a small object whole.
func (o *Object) Prefetch() {
	if o.info.Size > 0 {
		o.blocks(0, min((o.info.Size-1)/BlockSize, windowBlocks-1))
	}
}

// blocks returns the blocks from first to last, having asked for those that the cache lacks.
func (o *Object) blocks(first, last int64) []*block {
	cache.Lock()
	defer cache.Unlock()
	end := last + 1
	if cache.has(blockKey{o.version, first - 1}) && cache.has(blockKey{o.version, first - 2}) {
		end = (last/requestBlocks + 2) * requestBlocks
	}
	start := first
	if !cache.has(blockKey{o.version, first}) {
		if o.misses++; o.misses > scatteredMisses && o.info.Size <= maxScattered {
			start, end = first-first%requestBlocks, max(end, (last/requestBlocks+1)*requestBlocks)
		}
	}
	end = min(end, (o.info.Size+BlockSize-1)/BlockSize)
	var blocks, missing []*block
	for index := start; index < end; index++ {
		block, isNew := cache.get(blockKey{o.version, index})
		blocks = append(blocks, block)
		if isNew {
			missing = append(missing, block)
		}
		if len(missing) > 0 && (!isNew || len(missing) == requestBlocks || index == end-1) {
			go o.fetch(missing)
			missing = nil
		}
	}
	return blocks[first-start : last+1-start]
}

// fetch fills neighbouring blocks, and goes on where a download broke off.
func (o *Object) fetch(blocks []*block) {
	var err error
	for attempt := 0; attempt < downloadAttempts && len(blocks) > 0; attempt++ {
		var body io.ReadCloser
		if body, err = o.request(blocks[0].index*BlockSize, int64(len(blocks))*BlockSize); err != nil {
			break
		}
		for len(blocks) > 0 && err == nil {
			if err = o.fill(blocks[0], body); err == nil {
				blocks = blocks[1:]
			}
		}
		body.Close()
	}
	for _, block := range blocks {
		cache.drop(block)
		block.err = err
		close(block.ready)
	}
}

func (o *Object) request(offset, length int64) (io.ReadCloser, error) {
	body, info, err := o.reader.Read(o.ctx, o.info.Key, offset, min(length, o.info.Size-offset))
	if err != nil {
		return nil, err
	}
	o.first.CompareAndSwap(nil, &info.Version)
	replaced := o.info.ETag == "" && info.Version != *o.first.Load()
	if replaced || !info.Same(o.info) {
		body.Close()
		return nil, storage.ErrChanged
	}
	return body, nil
}

func (o *Object) fill(block *block, body io.Reader) error {
	block.data = make([]byte, min(BlockSize, o.info.Size-block.index*BlockSize))
	if _, err := io.ReadFull(body, block.data); err != nil {
		// Not wrapped: a caller would take io.EOF for the end of the object.
		return fmt.Errorf("the download broke off: %v", err)
	}
	if o.Observe != nil {
		o.Observe(block.index, block.data)
	}
	close(block.ready)
	return nil
}
