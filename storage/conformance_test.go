package storage_test

import (
	"path/filepath"
	"testing"

	"github.com/firecube/firecube/storage"
	"github.com/firecube/firecube/storage/counting"
	"github.com/firecube/firecube/storage/faulty"
	"github.com/firecube/firecube/storage/local"
	"github.com/firecube/firecube/storage/memory"
	"github.com/firecube/firecube/storage/staged"
	"github.com/firecube/firecube/storage/storagetest"
)

// The drivers for object stores run the suite in their own packages, beside their servers.
func TestConformance(t *testing.T) {
	for name, newStore := range map[string]func(*testing.T) storage.Store{
		"local":    func(t *testing.T) storage.Store { return local.New(filepath.Join(t.TempDir(), "not", "yet")) },
		"memory":   func(*testing.T) storage.Store { return memory.New() },
		"staged":   func(t *testing.T) storage.Store { return staged.Wrap(memory.New(), t.TempDir()) },
		"counting": func(*testing.T) storage.Store { return counting.Wrap(memory.New()) },
		"faulty":   func(*testing.T) storage.Store { return faulty.Wrap(memory.New(), faulty.Plan{}) },
	} {
		t.Run(name, func(t *testing.T) { storagetest.Run(t, newStore) })
	}
}
