// Package ingestortest runs a plugin in a test, with no storage and no engine.
package ingestortest

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/host"
)

// Context is an ingestor.Context over local files. It records what a plugin
// measures and logs; read that once the plugin's calls have returned.
type Context struct {
	context.Context
	RunOptions  map[string]any
	RunInfo     ingestor.RunInfo
	StorageInfo ingestor.StorageInfo

	Counters, Gauges map[string]float64
	Spans            []string
	Log              strings.Builder

	mutex  sync.Mutex
	logger *slog.Logger
}

// NewContext returns the context of a run with those options.
func NewContext(options map[string]any) *Context {
	c := &Context{
		Context: context.Background(), RunOptions: options,
		RunInfo:  ingestor.RunInfo{ID: "test", Workers: 1, MemoryLimit: 192e6},
		Counters: map[string]float64{}, Gauges: map[string]float64{},
	}
	c.logger = slog.New(slog.NewTextHandler(&c.Log, &slog.HandlerOptions{Level: slog.LevelDebug}))
	return c
}

// Start gives a plugin its options and starts it, as a run does.
func Start(plugin any, options map[string]any) (*Context, error) {
	ctx := NewContext(options)
	if err := host.DecodeOptions("the plugin", options, plugin); err != nil {
		return nil, err
	}
	return ctx, host.AbilitiesOf(plugin).Start(ctx)
}

// Options returns a copy of RunOptions.
func (c *Context) Options() map[string]any { return maps.Clone(c.RunOptions) }

// Run returns RunInfo.
func (c *Context) Run() ingestor.RunInfo { return c.RunInfo }

// Storage returns StorageInfo.
func (c *Context) Storage() ingestor.StorageInfo { return c.StorageInfo }

// Telemetry records in Counters, Gauges and Spans.
func (c *Context) Telemetry() ingestor.Telemetry { return recorder{c} }

// Logger records in Log.
func (c *Context) Logger() *slog.Logger { return c.logger }

const scheme = "file://"

// Materialize returns the path of an item made by Item.
func (c *Context) Materialize(item ingestor.Item) (string, error) {
	return filepath.FromSlash(strings.TrimPrefix(item.URI, scheme)), nil
}

// Open opens an item made by Item.
func (c *Context) Open(item ingestor.Item) (ingestor.File, error) {
	path, _ := c.Materialize(item)
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	size, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return struct {
		*io.SectionReader
		io.Closer
	}{io.NewSectionReader(file, 0, size), file}, nil
}

// Item returns the item that discovery makes of a local file or folder.
func Item(path string) (ingestor.Item, error) {
	root, err := filepath.Abs(path)
	if err != nil {
		return ingestor.Item{}, err
	}
	item := ingestor.Item{URI: scheme + filepath.ToSlash(root), Name: filepath.Base(root)}
	err = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		info, err := os.Stat(path)
		if err != nil {
			return err
		}
		if item.Size += info.Size(); info.ModTime().After(item.ModTime) {
			item.ModTime = info.ModTime()
		}
		if path != root {
			name := filepath.ToSlash(path[len(root)+1:])
			item.Members = append(item.Members, ingestor.Item{
				URI: item.URI + "/" + name, Name: name, Size: info.Size(), ModTime: info.ModTime(),
			})
		}
		return nil
	})
	return item, err
}

type recorder struct{ *Context }

func (r recorder) Count(name string, delta float64) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.Counters[name] += delta
}

func (r recorder) Gauge(name string, value float64) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.Gauges[name] = value
}

func (r recorder) Span(name string) (end func()) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.Spans = append(r.Spans, name)
	return func() {}
}
