package storage

import (
	"cmp"
	"fmt"
	"os"
)

// ScratchFile is a temporary file that is gone once it is closed.
type ScratchFile struct {
	*os.File
	// named is set on a system that cannot remove an open file.
	named bool
}

// NewScratchFile creates an empty file in a workspace, which is the system's temporary folder if it is "".
// Where an open file can be removed, it has no name, so that not even a kill leaves it behind.
func NewScratchFile(workspace string) (*ScratchFile, error) {
	workspace = cmp.Or(workspace, os.TempDir())
	if err := os.MkdirAll(workspace, 0o777); err != nil {
		return nil, ScratchError(err)
	}
	// The name is hidden, in case the workspace lies among the inputs.
	file, err := os.CreateTemp(workspace, ".firecube-scratch-")
	if err != nil {
		return nil, ScratchError(err)
	}
	return &ScratchFile{File: file, named: os.Remove(file.Name()) != nil}, nil
}

// Close closes the file and frees its space.
func (f *ScratchFile) Close() error {
	err := f.File.Close()
	if f.named {
		_ = os.Remove(f.Name()) // nothing depends on it
	}
	return err
}

// ScratchError adds the way out to a failure of a scratch file.
func ScratchError(err error) error {
	return fmt.Errorf("this run needs scratch space: %w; set --workspace to a folder with room", err)
}
