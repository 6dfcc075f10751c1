package rawdata

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/firecube/firecube/ingestor"
)

// File is an open file, with the scratch space for its huge chunks.
type File struct {
	io.ReaderAt
	Size    int64
	Scratch *Scratch
}

// InMemory returns content as a File.
func InMemory(content []byte) File {
	return File{bytes.NewReader(content), int64(len(content)), new(Scratch)}
}

// OpenItem returns the dataset that read makes of an item, which stays open until the dataset is closed.
func OpenItem(
	ctx ingestor.Context, item ingestor.Item, read func(File) (*ingestor.Dataset, error),
) (*ingestor.Dataset, error) {
	opened, err := ctx.Open(item)
	if err != nil {
		return nil, err
	}
	file := File{opened, opened.Size(), NewScratch(ctx)}
	dataset, err := read(file)
	if err == nil {
		err = CheckClaims(dataset, file.Size)
	}
	if err != nil {
		return nil, errors.Join(err, opened.Close())
	}
	dataset.Release = func() error { return errors.Join(file.Scratch.Close(), opened.Close()) }
	return dataset, nil
}

// WrongFormat is the error for a file that is not in the wanted format.
// It names the formats that are mistaken for it and that no product reads.
func WrongFormat(wanted string, file io.ReaderAt) error {
	head, err := io.ReadAll(io.NewSectionReader(file, 0, 4))
	switch {
	case err != nil:
		return err
	case len(head) == 0:
		return errors.New("the file is empty; fetch it again")
	case bytes.HasPrefix(head, []byte("\xcd\xf3\x00\x01")), bytes.HasPrefix(head, []byte("\xcd\xf2\x60\x02")):
		return errors.New("it is in NASA's Common Data Format, which is not supported; convert it with cdf_to_netcdf")
	case head[0] == '<':
		return fmt.Errorf("it is a web page or XML, not %s; its download may have failed", wanted)
	}
	return fmt.Errorf("it is not in the %s format", wanted)
}
