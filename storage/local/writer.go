package local

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"

	"github.com/firecube/firecube/storage"
	"github.com/firecube/firecube/storage/internal/background"
)

// Files are synced and renamed by groups, in the background. A group starts at groupBytes
// if the one before is done, so that the disk's own cache drains while the workers
// go on. Only at groupFiles does a caller wait for that.
const (
	groupFiles = 1024
	groupBytes = 12 << 20
)

// writer writes each file under a passing name, and puts files in place by groups.
type writer struct {
	store  *Store
	fence  fence
	volume *volume
	held   func() error
	blanks *blanks
	// filling waits for the writes of large files, and tasks places the groups.
	filling, tasks *background.Tasks
	// changed holds paths to sync, and emptied the keys of folders that have lost a file.
	changed, emptied folders

	mutex sync.Mutex
	// group maps the path of each written file to its key.
	group map[string]string
	bytes int64
	// placing counts the groups that were handed over and are not in place.
	placing atomic.Int32

	closing sync.Once
}

func (s *Store) Writer(_ context.Context, run string, held func() error) (storage.Writer, error) {
	w := &writer{store: s, fence: s.fence(run), held: held, group: map[string]string{}}
	w.filling, w.tasks = background.New(2*uncachedWrites), background.New(1)
	if err := w.fence.raise(s.root); err != nil {
		return nil, err
	}
	w.volume, w.blanks = openVolume(s.root), newBlanks(string(w.fence))
	return w, nil
}

func (w *writer) Put(ctx context.Context, key string, data []byte) error {
	file, err := w.begin(ctx, key)
	if err != nil {
		return err
	}
	if len(data) < smallestUncached {
		_, err := file.Write(data)
		return w.finish(ctx, key, file, err)
	}
	w.volume.reserve(file, len(data))
	return w.fill(ctx, key, file, func(out io.Writer) error {
		_, err := out.Write(data)
		return err
	})
}

func (w *writer) Stream(ctx context.Context, key string, write func(io.Writer) error) error {
	file, err := w.begin(ctx, key)
	if err != nil {
		return err
	}
	return w.fill(ctx, key, file, write)
}

// begin returns an empty file for a key.
func (w *writer) begin(ctx context.Context, key string) (*os.File, error) {
	if _, err := w.store.path(ctx, key); err != nil {
		return nil, err
	}
	file, err := w.blanks.take()
	if err != nil {
		return nil, w.explain(key, err)
	}
	return file, nil
}

// fill writes a file that may be large, and leaves the wait for the disk to the background.
func (w *writer) fill(ctx context.Context, key string, file *os.File, write func(io.Writer) error) error {
	out := w.volume.uncached(file)
	if out == nil {
		out = cached(file)
	}
	err := write(out)
	if err == nil {
		err = w.filling.Go(ctx, 1, func() error { return w.finish(context.WithoutCancel(ctx), key, file, out.Flush()) })
	}
	if err != nil {
		return w.finish(ctx, key, file, cmp.Or(err, out.Flush()))
	}
	return nil
}

// finish closes a file and adds it to the group, or removes it if filling it has failed.
func (w *writer) finish(ctx context.Context, key string, file *os.File, failure error) error {
	startWriteback(file)
	size, err := file.Seek(0, io.SeekEnd)
	if err := cmp.Or(failure, err, file.Close()); err != nil {
		os.Remove(file.Name())
		if own, ok := errors.AsType[*fs.PathError](err); ok && own.Path == file.Name() {
			return w.explain(key, own.Err) // the passing name would mean nothing to the user
		}
		return err
	}
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.group[file.Name()] = key
	w.bytes += size
	isDue := w.bytes >= groupBytes && w.placing.Load() == 0
	if isDue || len(w.group) >= groupFiles {
		return w.handOver(ctx)
	}
	return nil
}

// handOver starts placing the group, once the one before is in place. It needs the lock.
func (w *writer) handOver(ctx context.Context) error {
	group, bulk := w.group, w.bytes >= groupBytes
	if bulk {
		w.blanks.makeAhead(2 * len(group))
	}
	w.placing.Add(1)
	err := w.tasks.Go(ctx, 1, func() error {
		defer w.placing.Add(-1)
		return w.place(group, bulk)
	})
	if err == nil {
		w.group, w.bytes = map[string]string{}, 0
	}
	return err
}

// place makes the files' data durable before any of them has its name.
func (w *writer) place(group map[string]string, bulk bool) error {
	if err := w.volume.sync(slices.Collect(maps.Keys(group)), syncFile); err != nil {
		return w.explain("", err)
	}
	for path, key := range group {
		if bulk {
			dropFromCache(path)
		}
		if err := w.rename(path, filepath.Join(w.store.root, key)); err != nil {
			return w.explain(key, err)
		}
	}
	return nil
}

func (w *writer) rename(from, to string) error {
	if err := w.held(); err != nil {
		return err
	}
	return w.changed.within(filepath.Dir(to), func() error {
		err := os.Rename(from, to)
		if missing(err) && w.fence.check() != nil {
			return storage.ErrFenced
		}
		return err
	})
}

// explain names the key, and a takeover or a full disk where that is the cause.
func (w *writer) explain(key string, err error) error {
	if missing(err) && errors.Is(w.fence.check(), storage.ErrFenced) {
		err = storage.ErrFenced
	}
	if errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) {
		err = fmt.Errorf("%w; free some space, and run again with --resume", err)
	}
	return fmt.Errorf("writing %s: %w", filepath.Join(w.store.root, key), err)
}

// remove takes a key's file away by the given means, or gives storage.ErrNotFound.
func (w *writer) remove(ctx context.Context, key string, take func(path string) error) error {
	source, err := w.store.path(ctx, key)
	if err != nil {
		return err
	}
	if err := errors.Join(w.held(), w.fence.check()); err != nil {
		return err
	}
	if info, err := os.Lstat(source); missing(err) || err == nil && info.IsDir() { // a folder is no object
		return fmt.Errorf("%s: %w", source, storage.ErrNotFound)
	}
	if err := take(w.fence.through(key)); err != nil {
		return w.explain(key, err)
	}
	w.changed.add(filepath.Dir(source))
	w.emptied.add(path.Dir(key))
	return nil
}

func (w *writer) Move(ctx context.Context, from, to string) error {
	target, err := w.store.path(ctx, to)
	if err != nil {
		return err
	}
	return w.remove(ctx, from, func(source string) error { return w.rename(source, target) })
}

func (w *writer) Delete(ctx context.Context, key string) error {
	return storage.UnlessMissing(w.remove(ctx, key, os.Remove))
}

func (w *writer) Flush(ctx context.Context) error {
	if err := w.filling.Wait(ctx); err != nil {
		return err
	}
	w.mutex.Lock()
	err := w.handOver(ctx)
	w.mutex.Unlock()
	if err != nil {
		return err
	}
	return w.tasks.Flush(ctx, func() error {
		// Zarr readers warn of a folder that holds no array.
		for _, folder := range w.emptied.take() {
			for folder != "." && syscall.Rmdir(w.fence.through(folder)) == nil {
				folder = path.Dir(folder)
			}
		}
		return w.volume.sync(w.changed.take(), syncFolder)
	})
}

// Close acts once, since by a second call the folder may be that of the run's next writer.
func (w *writer) Close() (err error) {
	w.closing.Do(func() {
		w.filling.Close()
		w.tasks.Close()
		w.blanks.close()
		w.volume.close()
		if w.fence.check() == nil {
			err = os.RemoveAll(string(w.fence))
		}
	})
	return err
}
