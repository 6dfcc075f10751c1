package sink

import (
	"context"
	"errors"
	"maps"
	"path"
	"slices"
	"sync"

	"github.com/firecube/firecube/chunkmanager"
	"github.com/firecube/firecube/storage"
	"github.com/firecube/firecube/storage/zarr"
)

// metadata is documents by key. It is a zarr.Source.
type metadata map[string][]byte

func (m metadata) Get(_ context.Context, key string) ([]byte, error) {
	if data, found := m[key]; found {
		return data, nil
	}
	return nil, storage.ErrNotFound
}

func (metadata) Open(context.Context, string) (storage.Object, error) {
	return nil, errors.ErrUnsupported
}

// nodes lists the arrays and groups that the documents describe, in order.
func (m metadata) nodes() (nodes []string) {
	for key := range m {
		node, _ := zarr.Split(key)
		nodes = append(nodes, node)
	}
	slices.Sort(nodes)
	return slices.Compact(nodes)
}

// readAll reads the documents of the log's nodes and of all others, and returns those others. Another tool
// need not consolidate what it adds, so the groups are listed. That happens alongside the reads, and takes no longer.
func (s *Survey) readAll() (added []string, err error) {
	known, keys := s.expected.nodes(), slices.Collect(maps.Keys(s.expected))
	groups := slices.DeleteFunc(slices.Clone(known), func(node string) bool { return s.Cube.Array(node) != nil })
	for len(keys)+len(groups) > 0 {
		folders, err := s.read(keys, groups)
		if err != nil {
			return nil, err
		}
		// The documents that were just read tell which of the last round's folders are groups.
		keys, groups = nil, slices.DeleteFunc(slices.Clone(added), func(node string) bool {
			_, listed := slices.BinarySearch(known, node)
			return listed || !s.isGroup(node)
		})
		known = slices.Sorted(slices.Values(slices.Concat(known, groups)))
		for _, group := range slices.Sorted(maps.Keys(folders)) {
			if group != "" && slices.Contains(folders[group], chunkmanager.Folder) { // it is a product of its own
				added = slices.DeleteFunc(added, func(node string) bool { return node == group })
				continue
			}
			for _, name := range folders[group] {
				node := path.Join(group, name)
				_, isKnown := slices.BinarySearch(known, node)
				if !isKnown && name != chunkmanager.Folder && s.Cube.Array(node) == nil && zarr.CheckPath(node) == nil {
					added, keys = append(added, node), append(keys, zarr.NodeKeys(s.Cube.Options.Version(), node)...)
				}
			}
		}
	}
	slices.Sort(added)
	return added, nil
}

func (s *Survey) isGroup(path string) bool {
	node, err := zarr.ParseNode(s.Cube.Options.Version(), path, s.documents)
	return err == nil && node.Array == nil
}

// read fetches some documents, and returns the folders within each of some groups.
func (s *Survey) read(keys, groups []string) (map[string][]string, error) {
	var mu sync.Mutex
	folders := map[string][]string{}
	requests, ctx := storage.RequestGroup(s.ctx)
	for _, group := range groups {
		requests.Go(func() error {
			names, err := s.View.Zarr.Folders(ctx, group)
			mu.Lock()
			defer mu.Unlock()
			folders[group] = names
			return err
		})
	}
	for _, key := range keys {
		requests.Go(func() error {
			data, err := surely(func() ([]byte, error) { return s.View.Zarr.Get(ctx, key) })
			if err == nil {
				mu.Lock()
				defer mu.Unlock()
				s.documents[key] = data
			}
			return storage.UnlessMissing(err)
		})
	}
	return folders, requests.Wait()
}
