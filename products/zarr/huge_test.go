package zarr

import (
	"archive/zip"
	"bytes"
	"errors"
	"io/fs"
	"testing"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/products/formats/rawdata"
	"github.com/firecube/firecube/storage/zarr"
)

func unzip(t *testing.T, path string) folder {
	archive, err := zip.OpenReader(path)
	if err != nil {
		t.Fatal(err)
	}
	defer archive.Close()
	files := folder{}
	for _, file := range archive.File {
		content, err := fs.ReadFile(archive, file.Name)
		if files[file.Name] = string(content); err != nil {
			t.Fatal(err)
		}
	}
	return files
}

func TestHugeChunksYieldWhatSmallOnesDo(t *testing.T) {
	scratch, streamed := &rawdata.Scratch{Folder: t.TempDir(), Threshold: 1}, 0
	defer scratch.Close()
	for _, root := range []string{"v2.zip", "v3.zip"} {
		files := unzip(t, "../../testdata/zarr/"+root)
		store := &members{folderContext{files: files}, files.item().Members}
		hierarchy, err := store.load(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		for name, array := range hierarchy.Arrays {
			v := &ingestor.Variable{}
			whole, err := zarr.NewReader(store.ctx, store, name, array)
			if err != nil {
				continue
			}
			if (hugeChunks{ctx: t.Context(), store: store, scratch: scratch, name: name, array: array}).stream(v); !v.Streamed {
				continue
			}
			streamed++
			part := ingestor.Whole(array.Shape)
			for d, size := range array.Shape {
				part.Start[d], part.Shape[d] = size/4, size-size/4
			}
			want, got := make([]byte, part.Len()*array.Type.Size()), make([]byte, part.Len()*array.Type.Size())
			if err := errors.Join(whole.Read(part, want), v.Data.Read(part, got)); err != nil || !bytes.Equal(got, want) {
				t.Errorf("%s/%s differs (%v)", root, name, err)
			}
		}
	}
	if streamed < 10 {
		t.Errorf("only %d arrays were streamed", streamed)
	}
}
