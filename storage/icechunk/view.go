package icechunk

import (
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"iter"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/firecube/firecube/storage"
	"github.com/firecube/firecube/storage/zarr"
)

const documentName = "zarr.json"

// Store shows the snapshot as a plain Zarr store, which cannot be changed. An object's ETag is the same for
// as long as its reference is. Nil sources refuse virtual chunks.
func (s *Snapshot) Store(sources *Sources) storage.Store { return view{snapshot: s, sources: sources} }

type view struct {
	readOnly
	snapshot *Snapshot
	sources  *Sources
}

func (v view) URI() string { return v.snapshot.repository.files.URI() }

// ChunkPath returns the key that plain Zarr has for a chunk of an array.
func ChunkPath(array string, index Index) string {
	key := []byte(path.Join(array, "c"))
	for _, position := range index {
		key = strconv.AppendUint(append(key, '/'), uint64(position), 10)
	}
	return string(key)
}

// ParseChunkPath is the reverse of ChunkPath.
func ParseChunkPath(key string) (array string, index Index, ok bool) {
	elements := strings.Split(key, "/")
	last := len(elements) - 1
	for ; last >= 0 && elements[last] != "c"; last-- {
		position, err := strconv.ParseUint(elements[last], 10, 32)
		if err != nil {
			return "", nil, false
		}
		index = append(index, uint32(position))
	}
	if last < 0 {
		return "", nil, false
	}
	slices.Reverse(index)
	return strings.Join(elements[:last], "/"), index, true
}

func (v view) find(ctx context.Context, key string) (Ref, error) {
	if err := storage.CheckKey(key); err != nil {
		return Ref{}, err
	}
	if folder, name := path.Split(key); name == documentName {
		if node := strings.TrimSuffix(folder, "/"); v.showsDocument(node) {
			return Ref{Inline: v.snapshot.Nodes[node].Document}, nil
		}
	} else if array, index, isChunk := ParseChunkPath(key); isChunk {
		if ref, found, err := v.snapshot.Chunk(ctx, array, index); found || err != nil {
			return ref, err
		}
	}
	return Ref{}, fmt.Errorf("%s/%s: %w", v.URI(), key, storage.ErrNotFound)
}

// showsDocument reports whether a node is one that Zarr can have. Below an array it has none, so only
// the chunks of such a node are shown.
func (v view) showsDocument(node string) bool {
	parentPath, _ := zarr.Split(node)
	parent := v.snapshot.Nodes[parentPath]
	return v.snapshot.Nodes[node] != nil && (node == "" || parent == nil || !parent.IsArray)
}

func (v view) Get(ctx context.Context, key string) ([]byte, error) {
	ref, err := v.find(ctx, key)
	if err != nil {
		return nil, err
	}
	return v.snapshot.repository.Read(ctx, ref, v.sources)
}

func (v view) Open(ctx context.Context, key string) (storage.Object, error) {
	ref, err := v.find(ctx, key)
	if err != nil {
		return nil, err
	}
	return v.snapshot.repository.open(ctx, ref, v.sources)
}

func (v view) Stat(ctx context.Context, key string) (storage.Info, error) {
	ref, err := v.find(ctx, key)
	if err != nil {
		return storage.Info{}, err
	}
	return v.describe(key, ref), nil
}

func (v view) describe(key string, ref Ref) storage.Info {
	fields, _ := json.Marshal(ref) // it holds nothing that JSON cannot
	etag := strconv.FormatUint(xxh3.Hash(fields), 16)
	return storage.Info{Key: key, Size: int64(ref.Size()), ModTime: v.snapshot.Time, ETag: etag}
}

func (v view) List(ctx context.Context, folder string) iter.Seq2[storage.Info, error] {
	return func(yield func(storage.Info, error) bool) {
		prefix, err := storage.Prefix(folder)
		if err != nil {
			yield(storage.Info{}, err)
			return
		}
		offer := func(key string, ref Ref) bool {
			return !strings.HasPrefix(key, prefix) || yield(v.describe(key, ref), nil)
		}
		folder = strings.TrimSuffix(folder, "/")
		for name, node := range v.snapshot.Nodes {
			if !isWithin(name, folder) && !isWithin(folder, name) {
				continue
			}
			if v.showsDocument(name) && !offer(path.Join(name, documentName), Ref{Inline: node.Document}) {
				return
			}
			for chunk, err := range v.snapshot.Chunks(ctx, name) {
				if err != nil {
					yield(storage.Info{}, err)
					return
				}
				if !offer(ChunkPath(name, chunk.Index), chunk.Ref) {
					return
				}
			}
		}
	}
}

func (v view) Folders(ctx context.Context, folder string) ([]string, error) {
	prefix, err := storage.Prefix(folder)
	if err != nil {
		return nil, err
	}
	names := map[string]bool{}
	note := func(key string) {
		rest, isBelow := strings.CutPrefix(key, prefix)
		if name, _, isFolder := strings.Cut(rest, "/"); isBelow && isFolder {
			names[name] = true
		}
	}
	for name := range v.snapshot.Nodes {
		note(path.Join(name, documentName))
		if !isWithin(strings.TrimSuffix(folder, "/"), name) {
			continue
		}
		for chunk, err := range v.snapshot.Chunks(ctx, name) {
			if err != nil {
				return nil, err
			}
			note(ChunkPath(name, chunk.Index))
		}
	}
	return slices.Collect(maps.Keys(names)), nil
}

// readOnly is the half of a storage.Store that changes things.
type readOnly struct{}

var errReadOnly = fmt.Errorf("a snapshot cannot be changed: %w", fs.ErrPermission)

func (readOnly) Create(context.Context, string, []byte) error          { return errReadOnly }
func (readOnly) Put(context.Context, string, []byte) error             { return errReadOnly }
func (readOnly) Replace(context.Context, string, []byte, []byte) error { return errReadOnly }
func (readOnly) Delete(context.Context, string) error                  { return errReadOnly }
func (readOnly) Revoke(context.Context, string) error                  { return errReadOnly }

func (readOnly) Writer(context.Context, string, func() error) (storage.Writer, error) {
	return nil, errReadOnly
}
