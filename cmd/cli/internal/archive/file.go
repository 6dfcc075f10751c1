package archive

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/firecube/firecube/chunkmanager"
	"github.com/firecube/firecube/storage"
	"github.com/firecube/firecube/storage/drivers"
	"github.com/firecube/firecube/storage/local"
)

// File is where an archive is, or will be.
type File struct {
	Location drivers.Location
	folder   storage.Store
	key      string
}

// Locate reads a path or URI. It touches nothing.
func Locate(ctx context.Context, text string, config drivers.Config) (file File, err error) {
	if file.Location, err = drivers.Parse(text); err != nil {
		return file, err
	}
	parent := file.Location
	if parent.Type == drivers.Local {
		if info, err := os.Stat(parent.Path); err == nil && info.IsDir() {
			return file, fmt.Errorf("%s is a folder, but an archive is one file, such as cube.zip", parent.Path)
		}
		file.folder, file.key = local.New(filepath.Dir(parent.Path)), filepath.Base(parent.Path)
		return file, nil
	}
	folder, name := path.Split(parent.Path)
	parent.Path, file.key = strings.TrimSuffix(folder, "/"), name
	if name == "" {
		return file, fmt.Errorf("%s names no file", file.Location.URI())
	}
	file.folder, err = drivers.OpenRemote(ctx, parent, config)
	return file, err
}

// Exists reports whether there is a file.
func (f File) Exists(ctx context.Context) (bool, error) {
	_, err := f.folder.Stat(ctx, f.key)
	if errors.Is(err, storage.ErrNotFound) {
		return false, nil
	}
	return err == nil, err
}

func (f File) scratchFolder() string {
	if f.Location.Type == drivers.Local {
		return filepath.Dir(f.Location.Path)
	}
	return os.TempDir()
}

// place makes a finished scratch file the archive, in one step.
func (f File) place(ctx context.Context, scratch *os.File) error {
	if f.Location.Type == drivers.Local {
		if err := errors.Join(scratch.Sync(), scratch.Close()); err != nil {
			return err
		}
		return os.Rename(scratch.Name(), f.Location.Path)
	}
	if _, err := scratch.Seek(0, io.SeekStart); err != nil {
		return err
	}
	writer, err := f.folder.Writer(ctx, chunkmanager.NewRunID("archive"), ctx.Err)
	if err != nil {
		return err
	}
	defer writer.Close()
	if err := stream(ctx, writer, f.key, scratch, nil); err != nil {
		return err
	}
	return writer.Flush(ctx)
}

// stream copies content to a key through a buffer, or a small one of its own for nil.
func stream(ctx context.Context, writer storage.Writer, key string, content io.Reader, buffer []byte) error {
	return writer.Stream(ctx, key, func(out io.Writer) error {
		_, err := io.CopyBuffer(out, content, buffer)
		return err
	})
}
