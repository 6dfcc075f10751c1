package storagetest

import (
	"slices"
	"testing"

	"github.com/firecube/firecube/storage"
)

// Keys returns the keys below a folder of a store, in order.
func Keys(t testing.TB, store storage.Store, folder string) (keys []string) {
	t.Helper()
	for info, err := range store.List(t.Context(), folder) {
		if err != nil {
			t.Fatal(err)
		}
		keys = append(keys, info.Key)
	}
	slices.Sort(keys)
	return keys
}
