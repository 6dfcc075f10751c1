// Package storagetest is the conformance suite that every storage driver passes.
package storagetest

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"path"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/firecube/firecube/storage"
)

// Run checks the contract of storage.Store and storage.Writer. Each call of newStore returns an empty store.
func Run(t *testing.T, newStore func(*testing.T) storage.Store) {
	for name, check := range map[string]func(suite){
		"missing objects are not found":         missingObjects,
		"objects read back as they were put":    roundTrip,
		"keys cannot leave the store":           invalidKeys,
		"a listing holds one folder":            listing,
		"folders are listed one level deep":     folders,
		"one of racing creates wins":            racingCreates,
		"a replace needs the old bytes":         replacing,
		"racing replaces lose no change":        racingReplaces,
		"ranges read as from a file":            ranges,
		"flushed changes are visible":           flushedChanges,
		"a move needs its source":               repeatedMove,
		"large objects are whole or absent":     largeObjects,
		"a writer without its claim is stopped": lostClaim,
		"a revoked writer destroys nothing":     revokedWriter,
	} {
		t.Run(name, func(t *testing.T) { check(suite{t, newStore(t)}) })
	}
}

type suite struct {
	*testing.T
	store storage.Store
}

func (s suite) must(errs ...error) {
	s.Helper()
	if err := errors.Join(errs...); err != nil {
		s.Fatal(err)
	}
}

func (s suite) wantError(got, want error) {
	s.Helper()
	if !errors.Is(got, want) {
		s.Errorf("got the error %v, want %v", got, want)
	}
}

func (s suite) put(objects map[string]string) {
	s.Helper()
	for key, data := range objects {
		s.must(s.store.Put(s.Context(), key, []byte(data)))
	}
}

// wantObjects compares a folder's listing, and each object's description and content, with want.
func (s suite) wantObjects(folder string, want map[string]string) {
	s.Helper()
	got := map[string]string{}
	for listed, err := range s.store.List(s.Context(), folder) {
		s.must(err)
		data, getErr := s.store.Get(s.Context(), listed.Key)
		info, statErr := s.store.Stat(s.Context(), listed.Key)
		s.must(getErr, statErr)
		_, twice := got[listed.Key]
		agrees := info.Same(listed) && info.Key == listed.Key && info.Size == int64(len(data))
		if twice || !agrees || listed.ModTime.IsZero() {
			s.Errorf("%d bytes are listed as %+v (twice: %t) and described as %+v", len(data), listed, twice, info)
		}
		got[listed.Key] = string(data)
	}
	if !maps.Equal(got, want) {
		s.Errorf("the store holds %.40q, want %.40q", got, want)
	}
}

func noise(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return data
}

func missingObjects(s suite) {
	s.wantObjects("", nil)
	s.put(map[string]string{"folder/a": "a"})
	for _, key := range []string{"absent", "absent/below", "folder/a/below"} {
		_, err := s.store.Get(s.Context(), key)
		s.wantError(err, storage.ErrNotFound)
		_, err = s.store.Open(s.Context(), key)
		s.wantError(err, storage.ErrNotFound)
		s.must(s.store.Delete(s.Context(), key))
		s.wantObjects(key, nil)
	}
	_, err := s.store.Stat(s.Context(), "folder")
	s.wantError(err, storage.ErrNotFound)
}

func roundTrip(s suite) {
	objects := map[string]string{"empty": "", "a/b/c/0": "deep", ".hidden": "h", "k=a b+c%2F&é#/x": "odd"}
	objects[`RH%/"why?"/etc../__0x25__`] = "as given"
	s.put(map[string]string{".hidden": "replaced", "deleted": "d"})
	s.put(objects)
	s.must(s.store.Delete(s.Context(), "deleted"))
	s.wantObjects("", objects)
}

func invalidKeys(s suite) {
	writer := s.writer("run", nil)
	for _, key := range []string{"", "/a", "a/", "a//b", "../a", "a/../b", "."} {
		_, err := s.store.Get(s.Context(), key)
		for _, err := range []error{
			err, s.store.Put(s.Context(), key, nil), s.store.Create(s.Context(), key, nil),
			s.store.Delete(s.Context(), key), s.store.Replace(s.Context(), key, nil, nil),
			writer.Put(s.Context(), key, nil), writer.Move(s.Context(), "a", key), writer.Delete(s.Context(), key),
		} {
			if err == nil || errors.Is(err, storage.ErrNotFound) {
				s.Errorf("the key %q gave %v", key, err)
			}
		}
	}
	s.must(writer.Flush(s.Context()))
	s.wantObjects("", nil)
}

func listing(s suite) {
	s.put(map[string]string{"t/0": "0", "t/c/1": "1", "t2m/0": "other", "t.json": "other"})
	s.wantObjects("t", map[string]string{"t/0": "0", "t/c/1": "1"})
	s.wantObjects("t.json", nil)
	for range s.store.List(s.Context(), "") {
		break
	}
}

func folders(s suite) {
	s.put(map[string]string{"t/0": "", "t/c/0/0": "", "t/c/1/0": "", "t2m/0": "", "t.json": "", "a b+é/x/0": ""})
	for folder, want := range map[string][]string{
		"": {"a b+é", "t", "t2m"}, "t": {"c"}, "t/c": {"0", "1"}, "a b+é": {"x"},
		"t2m": nil, "t.json": nil, "absent": nil,
	} {
		got, err := s.store.Folders(s.Context(), folder)
		s.must(err)
		got = slices.DeleteFunc(got, func(name string) bool { return name == path.Dir(storage.RunsFolder) })
		if slices.Sort(got); !slices.Equal(got, want) {
			s.Errorf("%q has the folders %q, want %q", folder, got, want)
		}
	}
}

func racingCreates(s suite) {
	var racers sync.WaitGroup
	var winners, winner atomic.Int64
	for racer := range int64(4) {
		racers.Go(func() {
			if err := s.store.Create(s.Context(), "log/1", fmt.Append(nil, racer)); err != nil {
				s.wantError(err, storage.ErrExists)
				return
			}
			winners.Add(1)
			winner.Store(racer)
		})
	}
	if racers.Wait(); winners.Load() != 1 {
		s.Fatalf("%d creates won", winners.Load())
	}
	s.wantObjects("", map[string]string{"log/1": fmt.Sprint(winner.Load())})
}

func ranges(s suite) {
	const size = 1<<20 + 7
	data := noise(size)
	s.put(map[string]string{"object": string(data)})
	object, err := s.store.Open(s.Context(), "object")
	s.must(err)
	defer object.Close()
	var readers sync.WaitGroup
	for _, span := range [][2]int{{0, 1}, {1<<18 - 1, 2}, {5, size - 5}, {size - 3, 10}, {size, 1}, {size + 9, 1}} {
		readers.Go(func() {
			got, want := make([]byte, span[1]), data[min(span[0], size):min(span[0]+span[1], size)]
			n, err := object.ReadAt(got, int64(span[0]))
			endsRightly := n < len(got) && err == io.EOF || n == len(got) && err == nil
			if !bytes.Equal(got[:n], want) || !endsRightly || object.Size() != size {
				s.Errorf("reading %v gave %d bytes of %d and %v", span, n, object.Size(), err)
			}
		})
	}
	readers.Wait()
}
