package icechunk

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/firecube/firecube/storage/codec"
	"github.com/firecube/firecube/storage/icechunk/internal/flat"
	"github.com/firecube/firecube/storage/zarr"
)

// Every file of metadata is a header and then a FlatBuffer. The header ends in three bytes: the
// version of the specification, the type of the file, and whether the rest is compressed.
const (
	magic        = "ICE🧊CHUNK"
	writerName   = "firecube                "
	headerSize   = len(magic) + len(writerName) + 3
	specVersion  = 2
	uncompressed = 0
	withZstd     = 1

	maxUnpacked = 1 << 30
)

type fileType byte

const (
	snapshotFile    fileType = 1
	manifestFile    fileType = 2
	transactionFile fileType = 4
	repoFile        fileType = 6
)

var (
	// ErrDamaged is in the chain of the error about a file that is missing or cannot be read.
	ErrDamaged error = damage("the repository is damaged")
	// ErrNewer is in the chain of the error about a part of the format that this package does not know.
	ErrNewer = errors.New("it needs a newer firecube")
)

// damage is a kind of error that those who read through a Snapshot's Store know as zarr.ErrDamaged.
type damage string

func (d damage) Error() string { return string(d) }

func (damage) Unwrap() error { return zarr.ErrDamaged }

// packFile finishes a buffer as a file. The format has no checksum of its own, so it gets zstd's.
func packFile(kind fileType, w flat.Writer, root flat.Offset) []byte {
	const fastest = 1
	header := append([]byte(magic+writerName), specVersion, byte(kind), withZstd)
	return codec.AppendZstd(header, w.Finish(root, "Ichk"), fastest, true)
}

// unpackFile returns the FlatBuffer of a file, and its version of the specification.
func unpackFile(kind fileType, file []byte) (buffer []byte, version byte, err error) {
	if len(file) < headerSize || !bytes.HasPrefix(file, []byte(magic)) {
		return nil, 0, errors.New("it has no Icechunk header")
	}
	version, compression := file[headerSize-3], file[headerSize-1]
	switch {
	case version > specVersion:
		return nil, 0, fmt.Errorf("it follows version %d of Icechunk's specification, so %w", version, ErrNewer)
	case version == 0 || fileType(file[headerSize-2]) != kind || compression > withZstd:
		return nil, 0, errors.New("its header is that of another kind of file")
	case compression == uncompressed:
		return file[headerSize:], version, nil
	}
	buffer, err = codec.AppendUnzstd(nil, file[headerSize:], maxUnpacked)
	if errors.Is(err, codec.ErrTooLarge) {
		err = fmt.Errorf("it unpacks to more than the limit of %d MiB", maxUnpacked>>20)
	}
	return buffer, version, err
}
