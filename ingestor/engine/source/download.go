package source

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/storage"
	"github.com/firecube/firecube/storage/remote"
)

// download copies a file to scratch space, for a server that gives no ranges.
func (s *Source) download(ctx context.Context, file *webFile) (ingestor.File, error) {
	return s.expanded.get(fmt.Sprintf("%p", file), func() (ingestor.File, error) {
		begin := func() (io.ReadCloser, error) {
			body, _, err := file.Read(ctx, "", 0, -1)
			return webBody{body}, err
		}
		content, err := readWhole(ctx, begin, s.scratch.keep)
		if err == nil && file.info.Size != 0 && content.Size() != file.info.Size {
			content.Close()
			return nil, storage.ErrChanged
		}
		return content, err
	})
}

var errBrokeOff = errors.New("the download keeps breaking off")

// webBody tells the faults of a download from those of the disk that takes it. HTTP/2 has no public type for them.
type webBody struct{ io.ReadCloser }

func (b webBody) Read(data []byte) (int, error) {
	n, err := b.ReadCloser.Read(data)
	if err != nil && err != io.EOF && !errors.Is(err, context.Canceled) {
		err = fmt.Errorf("%w (%v); run again later with --resume", errBrokeOff, err)
	}
	return n, err
}

// readWhole hands a download to take, and begins again if the connection ends within it.
func readWhole[T any](
	ctx context.Context, begin func() (io.ReadCloser, error), take func(io.Reader) (T, error),
) (content T, err error) {
	err = remote.Retry(ctx, func() (again bool, err error) {
		body, err := begin()
		if err != nil {
			return false, err
		}
		defer body.Close()
		content, err = take(body)
		return errors.Is(err, errBrokeOff), err
	})
	return content, err
}
