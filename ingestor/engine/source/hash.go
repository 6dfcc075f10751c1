package source

import (
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"sync"
	"sync/atomic"

	"github.com/zeebo/xxh3"
	"golang.org/x/sync/errgroup"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/storage"
	"github.com/firecube/firecube/storage/remote"
)

// A file's hash is the XXH3 of the XXH3s of its blocks. So a remote file is hashed
// as it is read, in any order, and has the hash of its local copy.
const hashBlock = remote.BlockSize

const maxHashedObject = 256 << 20

// knownByETag reports whether a remote item's ETag stands for its content.
func (s *Source) knownByETag(item ingestor.Item) bool {
	return s.SpareDownloads && item.Size > maxHashedObject && item.ETag != ""
}

var blockBuffers = sync.Pool{New: func() any { return new([hashBlock]byte) }}

// digests holds the hash of each block of one version of a file, or zero where it is not known yet.
type digests struct {
	version storage.Info
	blocks  []atomic.Uint64
}

func newDigests(version storage.Info) *digests {
	return &digests{version, make([]atomic.Uint64, (version.Size+hashBlock-1)/hashBlock)}
}

func (d *digests) note(index int64, data []byte) { d.blocks[index].Store(xxh3.Hash(data)) }

// observedFile is a remote file whose blocks are hashed as they arrive.
type observedFile struct {
	*remote.Object
	digests *digests
}

func (s *Source) observed(item ingestor.Item, object *remote.Object) ingestor.File {
	if s.knownByETag(item) {
		return object
	}
	fresh := newDigests(infoOf("", item))
	known := s.digests.ensure(item.URI, fresh)
	if known.version != fresh.version {
		s.digests.set(item.URI, fresh)
		known = fresh
	}
	object.Observe = known.note
	return observedFile{object, known}
}

// Hash returns a fast hash of an item's content, or of its members' names and
// contents. It is cheapest after the item has been read.
func (s *Source) Hash(ctx context.Context, item ingestor.Item) (string, error) {
	if len(item.Members) == 0 {
		return s.hashFile(ctx, item)
	}
	hashes := make([]string, len(item.Members))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelism)
	for i, member := range item.Members {
		group.Go(func() (err error) {
			hashes[i], err = s.Hash(ctx, member)
			return err
		})
	}
	err := group.Wait()
	sum := xxh3.New()
	for i, member := range item.Members {
		fmt.Fprintf(sum, "%s\x00%s\x00", member.Name, hashes[i])
	}
	return fmt.Sprintf("%x", sum.Sum128().Bytes()), err
}

func (s *Source) hashFile(ctx context.Context, item ingestor.Item) (string, error) {
	file, err := s.Open(ctx, item)
	if err != nil {
		return "", err
	}
	defer file.Close()
	if _, isRemote := file.(*remote.Object); isRemote && s.knownByETag(item) {
		return fmt.Sprintf("etag:%d:%s", file.Size(), item.ETag), nil
	}
	var known *digests
	if observed, ok := file.(observedFile); ok {
		known = observed.digests
	}
	return hashBlocks(ctx, file, known)
}

// HashStart returns the hash that a file had when it was only its first size bytes.
func (s *Source) HashStart(ctx context.Context, item ingestor.Item, size int64) (string, error) {
	file, err := s.Open(ctx, item)
	if err != nil {
		return "", err
	}
	defer file.Close()
	return hashBlocks(ctx, section{io.NewSectionReader(file, 0, size), file}, nil)
}

func hashBlocks(ctx context.Context, file ingestor.File, known *digests) (string, error) {
	buffer := blockBuffers.Get().(*[hashBlock]byte)
	defer blockBuffers.Put(buffer)
	var list []byte
	for offset := int64(0); offset < file.Size() && ctx.Err() == nil; offset += hashBlock {
		var digest uint64
		if known != nil {
			digest = known.blocks[offset/hashBlock].Load()
		}
		if digest == 0 {
			block := buffer[:min(hashBlock, file.Size()-offset)]
			if n, err := file.ReadAt(block, offset); n < len(block) && err == io.EOF {
				return "", storage.ErrChanged
			} else if n < len(block) {
				return "", err
			}
			digest = xxh3.Hash(block)
		}
		list = binary.LittleEndian.AppendUint64(list, digest)
	}
	return fmt.Sprintf("%x", xxh3.Hash128(list).Bytes()), ctx.Err()
}
