package local

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/firecube/firecube/storage"
)

func check(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

// everything returns the paths of all files and folders, even those that List leaves out.
func everything(t *testing.T, store *Store) (paths []string) {
	check(t, fs.WalkDir(os.DirFS(store.root), ".", func(path string, _ fs.DirEntry, err error) error {
		paths = append(paths, path)
		return err
	}))
	return paths[1:]
}

func TestAWriterPausedAfterItsLastCheckChangesNothing(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("paths are shortened before they are resolved")
	}
	ctx := t.Context()
	for name, test := range map[string]struct {
		lastCheck int
		change    func(storage.Writer) error
	}{
		"put":    {1, func(w storage.Writer) error { return w.Put(ctx, "new/c", nil) }},
		"move":   {2, func(w storage.Writer) error { return w.Move(ctx, "a", "new/c") }},
		"delete": {1, func(w storage.Writer) error { return w.Delete(ctx, "a") }},
	} {
		store, checks := New(t.TempDir()), 0
		writer, err := store.Writer(ctx, "run", func() error {
			if checks++; checks == test.lastCheck {
				return store.Revoke(ctx, "run")
			}
			return nil
		})
		check(t, err, store.Put(ctx, "a", nil))
		err = cmp.Or(test.change(writer), writer.Flush(ctx))
		check(t, writer.Close())
		if got, want := everything(t, store), []string{".firecube", ".firecube/tmp", ".firecube/tmp/run.run", "a"}; !errors.Is(err, storage.ErrFenced) || !slices.Equal(got, want) {
			t.Errorf("%s gave %v and left %v", name, err, got)
		}
	}
}

func TestAWriterLeavesNoEmptyFolderOrUnfinishedFile(t *testing.T) {
	store, ctx := New(t.TempDir()), t.Context()
	writer, err := store.Writer(ctx, "run", func() error { return nil })
	check(t, err)
	for i := range groupFiles + 30 {
		check(t, writer.Put(ctx, fmt.Sprintf(".firecube/staging/%d/%d", i%30, i), nil))
	}
	check(t, writer.Flush(ctx), writer.Move(ctx, ".firecube/staging/0/0", "c/0"))
	for i := 1; i < groupFiles+30; i++ {
		check(t, writer.Delete(ctx, fmt.Sprintf(".firecube/staging/%d/%d", i%30, i)))
	}
	check(t, writer.Flush(ctx), writer.Put(ctx, "unflushed.parquet", nil))
	if paths := everything(t, store); strings.Contains(fmt.Sprint(paths), "parquet") {
		t.Errorf("an unfinished file has a reader's ending: %v", paths)
	}
	check(t, writer.Close(), writer.Close())
	if got, want := everything(t, store), []string{".firecube", ".firecube/tmp", "c", "c/0"}; !slices.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}

func TestABusyWriterKeepsItsFenceAndLeavesNoBlanks(t *testing.T) {
	ctx, store := t.Context(), New(t.TempDir())
	writer, err := store.Writer(ctx, "run", func() error { return nil })
	check(t, err, writer.Put(ctx, "a", make([]byte, groupBytes)), writer.Flush(ctx), writer.Put(ctx, "b", []byte("b")), writer.Flush(ctx))
	if content, err := store.Get(ctx, "b"); string(content) != "b" {
		t.Errorf("b holds %q: %v", content, err)
	}
	check(t, store.Revoke(ctx, "run"))
	err = cmp.Or(writer.Put(ctx, "c", nil), writer.Flush(ctx))
	check(t, writer.Close())
	if got, want := everything(t, store), []string{".firecube", ".firecube/tmp", ".firecube/tmp/run.run", "a", "b"}; !errors.Is(err, storage.ErrFenced) || !slices.Equal(got, want) {
		t.Errorf("after the takeover it gave %v and left %v", err, got)
	}
}

func TestReadingCreatesNothing(t *testing.T) {
	store := New(filepath.Join(t.TempDir(), "cube"))
	_, err := store.Get(t.Context(), "a")
	for info, err := range store.List(t.Context(), "") {
		t.Error(info, err)
	}
	if _, statErr := os.Stat(store.root); !errors.Is(err, storage.ErrNotFound) || statErr == nil {
		t.Error(err, statErr)
	}
}

func TestFilesAroundTheSizesOfUncachedWritesAreWhole(t *testing.T) {
	ctx, store := t.Context(), New(t.TempDir())
	writer, err := store.Writer(ctx, "run", func() error { return nil })
	check(t, err)
	random := rand.NewChaCha8([32]byte{1})
	want := map[string][]byte{}
	reused := make([]byte, (uncachedWrites+2)<<20)
	for _, round := range []int{32 << 10, smallestUncached, 1 << 20, len(reused) - 1} {
		for size := round - 1; size <= round+1; size++ {
			key, data := strconv.Itoa(size), reused[:size]
			_, err := random.Read(data)
			want[key] = slices.Clone(data)
			want["streamed/"+key] = want[key]
			parts := slices.Collect(slices.Chunk(data, 50_001))
			check(t, err, writer.Put(ctx, key, data), storage.PutParts(ctx, writer, "streamed/"+key, parts))
		}
	}
	check(t, writer.Flush(ctx), writer.Close())
	for key, data := range want {
		if got, err := store.Get(ctx, key); err != nil || !bytes.Equal(got, data) {
			t.Errorf("the file of %s bytes differs: %v", key, err)
		}
	}
}

func TestAFullDiskIsReportedByKeyWithAWayOut(t *testing.T) {
	ctx, store := t.Context(), New(t.TempDir())
	opened, err := store.Writer(ctx, "run", func() error { return nil })
	check(t, err)
	defer opened.Close()
	w := opened.(*writer)
	file, err := w.begin(ctx, "t2m/c/0")
	check(t, err)
	err = w.finish(ctx, "t2m/c/0", file, &fs.PathError{Op: "write", Path: file.Name(), Err: syscall.ENOSPC})
	if text := err.Error(); !strings.Contains(text, filepath.Join("t2m", "c", "0")) || !strings.Contains(text, "--resume") {
		t.Error(text)
	}
}
