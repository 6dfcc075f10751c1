// Package source finds a run's input items and opens them, wherever they are.
package source

import (
	"context"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/storage/drivers"
	"github.com/firecube/firecube/storage/local"
)

// Query says what to discover.
type Query struct {
	Inputs, Filters     []string
	Extensions, Folders []string
	Exclude             string
}

// Source serves one run.
type Source struct{}

func New(config drivers.Config, workspace string) *Source { return &Source{} }

func (s *Source) Discover(ctx context.Context, query Query) (items []ingestor.Item, err error) {
	for _, input := range query.Inputs {
		at, err := drivers.Parse(input)
		if err != nil {
			return nil, err
		}
		info, err := os.Stat(at.Path)
		if err != nil {
			return nil, err
		}
		if !info.IsDir() {
			items = append(items, ingestor.Item{URI: at.URI(), Name: info.Name(), Size: info.Size(), ModTime: info.ModTime()})
			continue
		}
		for entry, err := range local.Walk(ctx, at.Path, func(key string) bool { return path.Base(key)[0] == '.' }) {
			if err != nil {
				return nil, err
			}
			if slices.Contains(query.Extensions, strings.ToLower(path.Ext(entry.Key))) {
				items = append(items, ingestor.Item{URI: local.URI(filepath.Join(at.Path, entry.Key)), Name: path.Base(entry.Key), Size: entry.Size, ModTime: entry.ModTime})
			}
		}
	}
	slices.SortFunc(items, func(a, b ingestor.Item) int { return strings.Compare(a.URI, b.URI) })
	return slices.CompactFunc(items, func(a, b ingestor.Item) bool { return a.URI == b.URI }), nil
}

func (s *Source) Open(ctx context.Context, item ingestor.Item) (ingestor.File, error) {
	file, err := local.Open(strings.TrimPrefix(item.URI, "file://"))
	if err != nil {
		return nil, err
	}
	return file, nil
}

func (s *Source) Materialize(ctx context.Context, item ingestor.Item) (string, error) {
	return strings.TrimPrefix(item.URI, "file://"), nil
}

func (s *Source) Release() {}

func (s *Source) Close() error { return nil }

func (s *Source) Hash(ctx context.Context, item ingestor.Item) (string, error) {
	file, err := s.Open(ctx, item)
	if err != nil {
		return "", err
	}
	defer file.Close()
	hash := xxh3.New()
	_, err = io.Copy(hash, io.NewSectionReader(file, 0, file.Size()))
	return fmt.Sprintf("%x", hash.Sum128().Bytes()), err
}

func (s *Source) Unchanged(ctx context.Context, item ingestor.Item) error {
	info, err := os.Stat(strings.TrimPrefix(item.URI, "file://"))
	if err == nil && (info.Size() != item.Size || !info.ModTime().Equal(item.ModTime)) {
		return fmt.Errorf("changed while it was being read")
	}
	return err
}
