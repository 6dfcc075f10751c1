package icechunk

import (
	"bytes"
	"context"
	"sync"

	"github.com/firecube/firecube/storage"
	"github.com/firecube/firecube/storage/codec"
)

const (
	// maxInline is the library's own default.
	maxInline = 512
	// A chunk above maxShared is worth a request of its own, which spares copying it.
	maxShared  = 1 << 20
	sharedSize = 8 << 20
)

// Packer stores chunks, small ones together. It is safe for concurrent use.
type Packer struct {
	writer storage.Writer
	newID  func() ID

	mutex sync.Mutex
	open  sharedObject
}

type sharedObject struct {
	id   ID
	data []byte
}

// NewPacker returns a packer that stores through a writer of the repository's store. It names
// objects with newID, such as NewID, which it may call from several goroutines.
func NewPacker(writer storage.Writer, newID func() ID) *Packer {
	return &Packer{writer: writer, newID: newID}
}

// Add returns the reference to a chunk, which is valid after the next Flush. The chunk may come in parts, which
// the caller may reuse at once. After an error, no reference since the last Flush is valid.
func (p *Packer) Add(ctx context.Context, parts ...[]byte) (Ref, error) {
	size := 0
	for _, part := range parts {
		size += len(part)
	}
	if size <= maxInline {
		return Ref{Inline: bytes.Join(parts, nil)}, nil
	}
	if size > maxShared {
		ref := Ref{Object: p.newID(), Length: uint64(size)}
		return ref, storage.PutParts(ctx, p.writer, ChunkKey(ref.Object), parts)
	}
	var full sharedObject
	p.mutex.Lock()
	if len(p.open.data)+size > sharedSize {
		full, p.open = p.open, sharedObject{}
	}
	if p.open.data == nil {
		p.open = sharedObject{p.newID(), codec.Buffer(sharedSize)[:0]}
	}
	ref := Ref{Object: p.open.id, Offset: uint64(len(p.open.data)), Length: uint64(size)}
	for _, part := range parts {
		p.open.data = append(p.open.data, part...)
	}
	p.mutex.Unlock()
	return ref, p.put(ctx, full)
}

func (p *Packer) put(ctx context.Context, shared sharedObject) error {
	if shared.data == nil {
		return nil
	}
	defer codec.Recycle(shared.data)
	return p.writer.Put(ctx, ChunkKey(shared.id), shared.data)
}

// Flush returns once every chunk whose Add has returned is durable. No Add may be under way.
func (p *Packer) Flush(ctx context.Context) error {
	p.mutex.Lock()
	last := p.open
	p.open = sharedObject{}
	p.mutex.Unlock()
	if err := p.put(ctx, last); err != nil {
		return err
	}
	return p.writer.Flush(ctx)
}
