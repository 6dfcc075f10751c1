package storagetest

import (
	"errors"
	"slices"
	"sync"

	"github.com/firecube/firecube/storage"
)

func replacing(s suite) {
	s.put(map[string]string{"a/tip": "first"})
	s.wantError(s.store.Replace(s.Context(), "a/absent", nil, []byte("new")), storage.ErrChanged)
	s.must(s.store.Replace(s.Context(), "a/tip", []byte("first"), []byte("second")))
	s.wantError(s.store.Replace(s.Context(), "a/tip", []byte("first"), []byte("third")), storage.ErrChanged)
	s.wantObjects("", map[string]string{"a/tip": "second"})
}

// racingReplaces has each racer add its own letter to one object.
func racingReplaces(s suite) {
	const letters = "abcd"
	s.put(map[string]string{"tip": "."})
	var racers sync.WaitGroup
	for _, letter := range []byte(letters) {
		racers.Go(func() {
			for {
				old, err := s.store.Get(s.Context(), "tip")
				if err == nil && !slices.Contains(old, letter) {
					err = s.store.Replace(s.Context(), "tip", old, append(slices.Clone(old), letter))
				}
				if !errors.Is(err, storage.ErrChanged) {
					s.wantError(err, nil)
					return
				}
			}
		})
	}
	racers.Wait()
	got, err := s.store.Get(s.Context(), "tip")
	s.must(err)
	if slices.Sort(got); string(got) != "."+letters {
		s.Errorf("the object holds %q", got)
	}
}
