package storagetest

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/firecube/firecube/storage"
)

// writer returns a writer whose check of its claim gives *lost, if that is set.
func (s suite) writer(run string, lost *error) storage.Writer {
	s.Helper()
	writer, err := s.store.Writer(s.Context(), run, func() error { return *cmp.Or(lost, new(error)) })
	s.must(err)
	s.Cleanup(func() { writer.Close() })
	return writer
}

func flushedChanges(s suite) {
	s.put(map[string]string{"c/0/0": "old", "gone/0": "old"})
	writer := s.writer("a run/with=odd name", nil)
	for round := range 2 {
		want := map[string]string{}
		var workers sync.WaitGroup
		for worker := range 4 {
			for chunk := range 10 {
				want[fmt.Sprintf("c/%d/%d", chunk, worker)] = fmt.Sprint(round, worker, chunk)
			}
			workers.Go(func() {
				var reused []byte
				for chunk := range 10 {
					reused = fmt.Append(reused[:0], round, worker, chunk)
					s.wantError(writer.Put(s.Context(), fmt.Sprintf("c/%d/%d", chunk, worker), reused), nil)
				}
			})
		}
		workers.Wait()
		s.must(writer.Delete(s.Context(), "gone/0"), writer.Flush(s.Context()))
		s.wantObjects("", want)
	}
	s.must(writer.Close())
}

func repeatedMove(s suite) {
	const odd = "staging/a b+%20é#?"
	s.put(map[string]string{odd: "new a", "staging/b": "new b", "a": "old"})
	writer, ctx := s.writer("run", nil), s.Context()
	s.must(writer.Move(ctx, odd, "a"), writer.Flush(ctx))

	// The writer goes on after it has missed a source.
	s.wantError(writer.Move(ctx, odd, "a"), storage.ErrNotFound)
	s.wantError(writer.Move(ctx, "staging", "folder"), storage.ErrNotFound)
	s.must(writer.Move(ctx, "staging/b", "new/folder/b"), writer.Flush(ctx))
	s.wantObjects("", map[string]string{"a": "new a", "new/folder/b": "new b"})
}

func largeObjects(s suite) {
	data, broken := noise(17<<20), errors.New("broken")
	stream := func(data []byte, result error) func(io.Writer) error {
		return func(out io.Writer) error {
			for piece := range slices.Chunk(data, 3<<20) {
				if _, err := out.Write(piece); err != nil {
					return err
				}
			}
			return result
		}
	}
	s.put(map[string]string{"large": "old"})
	writer := s.writer("run", nil)
	s.wantError(writer.Stream(s.Context(), "broken/small", stream(data[:9], broken)), broken)
	s.wantError(writer.Stream(s.Context(), "broken/large", stream(data, broken)), broken)
	s.must(writer.Stream(s.Context(), "large", stream(data, nil)))
	s.must(writer.Stream(s.Context(), "empty", stream(nil, nil)), writer.Flush(s.Context()))
	s.wantObjects("", map[string]string{"large": string(data), "empty": ""})
}

// destructive returns the changes that would harm the objects a and b.
func (s suite) destructive() []func(storage.Writer) error {
	return []func(storage.Writer) error{
		func(writer storage.Writer) error { return writer.Put(s.Context(), "a", []byte("stale")) },
		func(writer storage.Writer) error { return writer.Move(s.Context(), "b", "a") },
		func(writer storage.Writer) error { return writer.Delete(s.Context(), "a") },
	}
}

func lostClaim(s suite) {
	objects := map[string]string{"a": "a", "b": "b"}
	s.put(objects)
	create := func(writer storage.Writer) error { return writer.Put(s.Context(), "c", nil) }
	for run, change := range append(s.destructive(), create) {
		var lost error
		writer := s.writer(fmt.Sprint(run), &lost)
		lost = storage.ErrFenced
		s.wantError(cmp.Or(change(writer), writer.Flush(s.Context())), storage.ErrFenced)
		s.wantObjects("", objects)
	}
}

func revokedWriter(s suite) {
	for number, change := range s.destructive() {
		run := fmt.Sprint("run-", number)
		paused, successor := s.writer(run, nil), s.writer(run+"-next", nil)
		s.must(paused.Put(s.Context(), "a", []byte("first")), paused.Flush(s.Context()))
		s.must(s.store.Revoke(s.Context(), run), s.store.Revoke(s.Context(), run))
		s.must(successor.Put(s.Context(), "a", []byte("a")))
		s.must(successor.Put(s.Context(), "b", []byte("b")), successor.Flush(s.Context()))
		s.wantError(cmp.Or(change(paused), paused.Flush(s.Context())), storage.ErrFenced)
		s.wantObjects("", map[string]string{"a": "a", "b": "b"})
	}

	// A run that was paused before it had a writer is no better off.
	s.must(s.store.Revoke(s.Context(), "late"))
	late, err := s.store.Writer(s.Context(), "late", func() error { return nil })
	if err == nil {
		defer late.Close()
		err = cmp.Or(late.Delete(s.Context(), "a"), late.Flush(s.Context()))
	}
	s.wantError(err, storage.ErrFenced)
}
