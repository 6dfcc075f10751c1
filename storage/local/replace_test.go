package local

import (
	"os"
	"path/filepath"
	"testing"
)

func TestReplaceBreaksTheLockOfAStoppedProcess(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	store := New(dir)
	for _, key := range []string{"tip", "stopped"} {
		if err := store.Put(t.Context(), key, []byte(key)); err != nil {
			t.Fatal(err)
		}
	}
	locked, err := takeLock(t.Context(), filepath.Join(dir, partialPrefix+"lock-tip"), filepath.Join(dir, "stopped"))
	if err != nil {
		t.Fatal(err)
	}
	if err := store.Replace(t.Context(), "tip", []byte("tip"), []byte("new")); err != nil {
		t.Fatal(err)
	}
	if os.Rename(locked, filepath.Join(dir, "tip")) == nil {
		t.Error("the stopped process could still replace the file")
	}
	if entries, _ := os.ReadDir(dir); len(entries) != 1 {
		t.Errorf("the folder holds %v", entries)
	}
}
