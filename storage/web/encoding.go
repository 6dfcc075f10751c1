package web

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"net/http"
	"path"
	"slices"
	"strings"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"
)

// coding is a Content-Encoding. We ask for none, but a server that stores a file compressed sends it so anyway.
type coding struct {
	decoder func(io.Reader) (io.Reader, error)
	// A file with one of these extensions is compressed in this way itself, and begins with magic.
	extensions []string
	magic      string
}

var gzipCoding = coding{
	func(r io.Reader) (io.Reader, error) { return gzip.NewReader(r) }, []string{".gz", ".tgz"}, "\x1f\x8b",
}

var codings = map[string]coding{
	"gzip":    gzipCoding,
	"x-gzip":  gzipCoding,
	"deflate": {decoder: func(r io.Reader) (io.Reader, error) { return zlib.NewReader(r) }},
	"br":      {decoder: func(r io.Reader) (io.Reader, error) { return brotli.NewReader(r), nil }},
	"zstd": {
		// With a concurrency of one it starts no goroutine, and need not be closed.
		func(r io.Reader) (io.Reader, error) { return zstd.NewReader(r, zstd.WithDecoderConcurrency(1)) },
		[]string{".zst", ".zstd"}, "\x28\xb5\x2f\xfd",
	},
}

// codingsOf returns a reply's codings in the order in which they were applied. It
// leaves out other values, such as "UTF-8" and "aws-chunked", which uploaders set by mistake.
func codingsOf(response *http.Response) (found []coding) {
	for name := range strings.SplitSeq(strings.Join(response.Header.Values("Content-Encoding"), ","), ",") {
		if coding, known := codings[strings.ToLower(strings.TrimSpace(name))]; known {
			found = append(found, coding)
		}
	}
	return found
}

// isNamedBy reports whether a file's name promises this compression. Many servers
// label x.csv.gz as gzip although they send it as it is, and its reader expects it so.
func (c coding) isNamedBy(name string) bool {
	return slices.Contains(c.extensions, strings.ToLower(path.Ext(name)))
}

// isEncoded reports whether the bytes of a range are other than the file's.
func isEncoded(response *http.Response, name string) bool {
	found := codingsOf(response)
	return len(found) > 1 || len(found) == 1 && !found[0].isNamedBy(name)
}

// wrapsItself reports whether a stream has been compressed twice in this way.
func (c coding) wrapsItself(stream *bufio.Reader) bool {
	start, _ := stream.Peek(stream.Size()) // a failure shows again in the next read
	inner, err := c.decoder(bytes.NewReader(start))
	if err != nil {
		return false
	}
	magic, _ := io.ReadAll(io.LimitReader(inner, int64(len(c.magic))))
	return string(magic) == c.magic
}

// decode returns the file that a whole reply holds.
func decode(response *http.Response, name string) (io.ReadCloser, error) {
	// This holds a first block of any of the codings, which a decoder needs whole.
	const peekSize = 256 << 10
	var content io.Reader = response.Body
	for i, coding := range slices.Backward(codingsOf(response)) {
		buffered := bufio.NewReaderSize(content, peekSize)
		content = buffered
		if i == 0 && coding.isNamedBy(name) && !coding.wrapsItself(buffered) {
			break
		}
		var err error
		if content, err = coding.decoder(buffered); err != nil {
			response.Body.Close()
			return nil, fmt.Errorf("the reply is not compressed as its Content-Encoding says: %w", err)
		}
	}
	return struct {
		io.Reader
		io.Closer
	}{content, response.Body}, nil
}
