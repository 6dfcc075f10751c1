package source

import (
	"context"
	"encoding/binary"
	"fmt"
	"path"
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
	head    atomic.Uint64
}

func newDigests(version storage.Info) *digests {
	return &digests{version: version, blocks: make([]atomic.Uint64, ingestor.CeilDiv(version.Size, hashBlock))}
}

func (d *digests) note(index int64, data []byte) {
	if index == 0 {
		d.head.Store(headOf(data))
	}
	d.blocks[index].Store(xxh3.Hash(data))
}

// observedFile is a remote file whose blocks are hashed as they arrive.
type observedFile struct {
	*remote.Object
	digests *digests
}

func (s *Source) observed(item ingestor.Item, object *remote.Object) ingestor.File {
	if s.ByVersion || s.knownByETag(item) {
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

// Content is what tells one item's bytes from another's.
type Content struct {
	// Hash is a fast hash of a file, or of the names and hashes of an item's members.
	// It is empty for a file that was opened with OpenParts.
	Hash string
	// Length is the size of a file once it is unpacked.
	Length int64
	// Head is a hash of a file's first bytes, by which HashStarts finds it again. It is never zero.
	Head uint64
	// SidecarHash covers the item's sidecars, if it has any.
	SidecarHash string
}

// Hash returns the Hash of an item's Content.
func (s *Source) Hash(ctx context.Context, item ingestor.Item) (string, error) {
	content, err := s.Content(ctx, item)
	return content.Hash, err
}

// Content reads an item. It is cheapest after the item has been read.
func (s *Source) Content(ctx context.Context, item ingestor.Item) (content Content, err error) {
	if _, isPartial := s.readInParts.get(item.URI); isPartial {
		return Content{Length: item.Size}, nil
	}
	if len(item.Members) == 0 {
		content, err = s.fileContent(ctx, item)
	} else {
		content.Length = item.Size
		content.Hash, err = s.hashFiles(ctx, item.Members, func(name string) string { return name })
	}
	if content.Head == 0 {
		content.Head = xxh3.HashString(content.Hash)
	}
	if err == nil && len(item.Sidecars) > 0 {
		content.SidecarHash, err = s.hashFiles(ctx, item.Sidecars, path.Ext)
	}
	return content, err
}

// hashFiles hashes the contents of some files, each with the part of its name that counts.
func (s *Source) hashFiles(ctx context.Context, files []ingestor.Item, label func(name string) string) (string, error) {
	hashes := make([]string, len(files))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelism)
	for i, file := range files {
		group.Go(func() (err error) {
			hashes[i], err = s.Hash(ctx, file)
			return err
		})
	}
	err := group.Wait()
	sum := xxh3.New()
	for i, file := range files {
		fmt.Fprintf(sum, "%s\x00%s\x00", label(file.Name), hashes[i])
	}
	return fmt.Sprintf("%x", sum.Sum128().Bytes()), err
}

func (s *Source) fileContent(ctx context.Context, item ingestor.Item) (Content, error) {
	if s.ByVersion && described(item) {
		return versionOf(item), nil
	}
	file, err := s.open(ctx, item)
	if err != nil {
		return Content{}, err
	}
	defer file.Close()
	if _, isRemote := file.(*remote.Object); isRemote && s.knownByETag(item) {
		return Content{Hash: fmt.Sprintf("etag:%d:%s", file.Size(), item.ETag), Length: file.Size()}, nil
	}
	return hashBlocks(ctx, file)
}

// hashBlocks reads those blocks of a file that have not been hashed as they arrived.
func hashBlocks(ctx context.Context, file ingestor.File) (Content, error) {
	var known *digests
	if observed, ok := file.(observedFile); ok {
		known = observed.digests
	} else {
		known = newDigests(storage.Info{Size: file.Size()})
	}
	buffer := blockBuffers.Get().(*[hashBlock]byte)
	defer blockBuffers.Put(buffer)
	var list []byte
	for index := int64(0); index < int64(len(known.blocks)) && ctx.Err() == nil; index++ {
		if known.blocks[index].Load() == 0 {
			block := buffer[:min(hashBlock, file.Size()-index*hashBlock)]
			if err := readFull(file, block, index*hashBlock); err != nil {
				return Content{}, err
			}
			known.note(index, block)
		}
		list = binary.LittleEndian.AppendUint64(list, known.blocks[index].Load())
	}
	return Content{Hash: spellHash(list), Length: file.Size(), Head: known.head.Load()}, ctx.Err()
}

// spellHash returns the hash of a file whose blocks have these digests.
func spellHash(digests []byte) string { return fmt.Sprintf("%x", xxh3.Hash128(digests).Bytes()) }
