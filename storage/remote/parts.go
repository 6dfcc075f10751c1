package remote

import (
	"context"
	"io"

	"github.com/firecube/firecube/storage"
)

// Parts reads an object with no rounding to blocks and no reading ahead. It suits a
// reader that knows which few bytes it wants. The same read again comes from the cache.
type Parts struct{ whole *Object }

// InParts returns the object for such a reader.
func (o *Object) InParts() Parts { return Parts{o} }

func (p Parts) Size() int64 { return p.whole.Size() }

func (p Parts) Close() error { return nil }

func (p Parts) ReadAt(data []byte, offset int64) (int, error) {
	if offset < 0 || offset >= p.Size() {
		return p.whole.ReadAt(data, offset) // it fails without a request
	}
	info := p.whole.info
	info.Size = min(int64(len(data)), info.Size-offset)
	return NewObject(p.whole.ctx, part{p.whole.version, offset, info.Size}, info).ReadAt(data, 0)
}

// part is a Reader of a range of an object, as if that range were an object itself.
type part struct {
	version
	offset, size int64
}

func (p part) Read(ctx context.Context, key string, offset, length int64) (io.ReadCloser, Info, error) {
	body, info, err := p.reader.Read(ctx, key, p.offset+offset, length)
	if err == nil && info.Size != p.info.Size {
		body.Close()
		return nil, info, storage.ErrChanged
	}
	info.Size = p.size
	return body, info, err
}
