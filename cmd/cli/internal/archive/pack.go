package archive

import (
	"archive/zip"
	"bufio"
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/firecube/firecube/chunkmanager"
	"github.com/firecube/firecube/storage"
)

const (
	// Objects up to smallObject are fetched ahead, by that many fetchers; larger ones are streamed.
	smallObject = 16 << 20
	fetchers    = storage.Requests / 2
	// streamBuffer is how much of a streamed object is read at a time.
	streamBuffer = 4 << 20
	// clockGrain is the coarsest that a store's modification times may be.
	clockGrain = 2 * time.Second
)

// pack is a zip file in the making, to which newer versions of its objects can be added.
type pack struct {
	file   *os.File
	buffer *bufio.Writer
	zip    *zip.Writer
	// entries counts all that were written, and current says which one holds each key.
	entries int
	current map[string]version
	// index, if set, is the key of an object that names the others, and that other tools change without the log.
	index string
	// ahead is the room for objects that are fetched before their turn.
	ahead storage.Room
}

type version struct {
	storage.Info
	entry int
	// recent marks an object that could change again and keep its time.
	recent bool
}

func newPack(folder string) (*pack, error) {
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return nil, err
	}
	name := filepath.Join(folder, ".firecube-partial-"+rand.Text())
	file, err := os.OpenFile(name, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return nil, err
	}
	buffer := bufio.NewWriterSize(file, 1<<20)
	return &pack{file: file, buffer: buffer, zip: zip.NewWriter(buffer), current: map[string]version{}}, nil
}

func (p *pack) discard() {
	_ = p.file.Close()
	_ = os.Remove(p.file.Name())
}

func (p *pack) summary() Summary {
	summary := Summary{Objects: len(p.current)}
	for _, object := range p.current {
		summary.Bytes += object.Size
	}
	return summary
}

// vanished reports whether an error is one that another run's change can cause.
func vanished(err error) bool {
	return errors.Is(err, storage.ErrNotFound) || errors.Is(err, storage.ErrChanged)
}

// update makes the pack hold what the store does, and copies only what differs.
func (p *pack) update(ctx context.Context, store storage.Store) error {
	if p.index == "" {
		return p.updateListed(ctx, store)
	}
	// The index is read first, so that the listing has all that it names.
	index, err := store.Get(ctx, p.index)
	if err != nil {
		return fmt.Errorf("copying %s: %w", p.index, err)
	}
	if err := p.updateListed(ctx, store); err != nil {
		return err
	}
	info := storage.Info{Key: p.index, Size: int64(len(index)), ModTime: time.Now()}
	return p.write(version{Info: info}, bytes.NewReader(index))
}

func (p *pack) updateListed(ctx context.Context, store storage.Store) error {
	var changed []version
	var newest time.Time
	kept := map[string]version{}
	for info, err := range store.List(ctx, "") {
		if err != nil {
			return err
		}
		if chunkmanager.Transient(info.Key) || info.Key == p.index {
			continue
		}
		if info.ModTime.After(newest) {
			newest = info.ModTime
		}
		// The time counts beside an ETag too: a rollback brings back the listed bytes, but not the copied ones.
		old, known := p.current[info.Key]
		if known && !old.recent && old.Same(info) && old.ModTime.Equal(info.ModTime) {
			kept[info.Key] = old
		} else {
			changed = append(changed, version{Info: info})
		}
	}
	p.current = kept
	for i := range changed {
		changed[i].recent = newest.Sub(changed[i].ModTime) <= clockGrain
	}
	slices.SortFunc(changed, func(a, b version) int { return strings.Compare(a.Key, b.Key) })
	return p.add(ctx, store, changed)
}

func (p *pack) addKeys(ctx context.Context, store storage.Store, keys []string) error {
	objects := make([]version, len(keys))
	for i, key := range keys {
		info, err := store.Stat(ctx, key)
		if err != nil {
			return err
		}
		objects[i].Info = info
	}
	return p.add(ctx, store, objects)
}

func (p *pack) add(ctx context.Context, store storage.Store, objects []version) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(fetchers)
	// Each object takes its turn at the zip file after the one before it.
	turn := make(chan struct{})
	close(turn)
	for _, object := range objects {
		// Room is taken in the order of the turns, so no object waits for the room of a later one.
		release, err := p.ahead.Take(ctx, min(object.Size, smallObject))
		if err != nil {
			return cmp.Or(group.Wait(), err)
		}
		own, next := turn, make(chan struct{})
		group.Go(func() error {
			defer release()
			if err := p.addInTurn(ctx, store, object, own); err != nil {
				return fmt.Errorf("copying %s: %w", object.Key, err)
			}
			close(next)
			return nil
		})
		turn = next
	}
	return group.Wait()
}

func (p *pack) addInTurn(ctx context.Context, store storage.Store, object version, turn <-chan struct{}) (err error) {
	var data []byte
	if object.Size <= smallObject {
		if data, err = store.Get(ctx, object.Key); err != nil {
			return err
		}
	}
	select {
	case <-turn:
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	if object.Size <= smallObject {
		return p.write(object, bytes.NewReader(data))
	}
	large, err := store.Open(ctx, object.Key)
	if err != nil {
		return err
	}
	defer large.Close()
	return p.write(object, bufio.NewReaderSize(io.NewSectionReader(large, 0, large.Size()), streamBuffer))
}

// write does not compress: chunks are compressed already, and readers seek within shards.
func (p *pack) write(object version, content io.Reader) error {
	header := &zip.FileHeader{Name: object.Key, Method: zip.Store, Modified: object.ModTime.UTC()}
	header.SetMode(0o644)
	entry, err := p.zip.CreateHeader(header)
	if err != nil {
		return err
	}
	object.entry = p.entries
	p.entries++
	if _, err = io.Copy(entry, content); err == nil {
		p.current[object.Key] = object
	}
	return err
}

// finish completes the file. If some entries are out of date, it makes another without them.
func (p *pack) finish(ctx context.Context) error {
	if err := errors.Join(p.zip.Close(), p.buffer.Flush()); err != nil || p.entries == len(p.current) {
		return err
	}
	stale := *p
	fresh, err := newPack(filepath.Dir(p.file.Name()))
	if err != nil {
		return err
	}
	defer stale.discard()
	*p = *fresh
	p.current, p.entries = stale.current, len(stale.current)
	size, err := stale.file.Seek(0, io.SeekEnd)
	if err != nil {
		return err
	}
	written, err := zip.NewReader(stale.file, size)
	if err != nil {
		return err
	}
	for _, key := range slices.Sorted(maps.Keys(p.current)) {
		if err := errors.Join(context.Cause(ctx), p.copyEntry(written.File[p.current[key].entry])); err != nil {
			return err
		}
	}
	return p.finish(ctx)
}

// copyEntry is not zip.Writer.Copy, which would keep the entry's old offset in a zip64 field.
func (p *pack) copyEntry(from *zip.File) error {
	content, err := from.OpenRaw()
	if err != nil {
		return err
	}
	header := from.FileHeader
	header.Extra = nil
	entry, err := p.zip.CreateRaw(&header)
	if err == nil {
		_, err = io.Copy(entry, content)
	}
	return err
}
