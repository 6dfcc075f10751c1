package source

import (
	"archive/zip"
	"compress/bzip2"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/gzip"

	"github.com/firecube/firecube/ingestor"
)

// Limits on an archive and on all that is nested in it.
const (
	maxMembers = 1_000_000
	maxNesting = 3
	// It may expand to maxRatio times its size, or to minExpansion if that is more.
	maxRatio     = 200
	minExpansion = 1 << 30
)

func expansionLimit(size int64) int64 { return max(minExpansion, maxRatio*size) }

// unpackAdvice has both steps, since an archive that stays among the inputs fails again.
const unpackAdvice = "unpack it, and move the archive out of the inputs"

func tooLarge(limit int64) error {
	return fmt.Errorf("the archive expands past its limit of %s; if that is right, %s",
		humanize.IBytes(uint64(limit)), unpackAdvice)
}

// packing is how an archive holds its members. One with neither zip nor tar is a single compressed file.
type packing struct {
	ending     string
	zip, tar   bool
	decompress func(io.Reader) (io.Reader, error)
}

func gunzip(packed io.Reader) (io.Reader, error) { return gzip.NewReader(packed) }

func bunzip(packed io.Reader) (io.Reader, error) { return bzip2.NewReader(packed), nil }

var packings = []packing{
	{ending: ".zip", zip: true},
	{ending: ".tar", tar: true},
	{ending: ".tar.gz", tar: true, decompress: gunzip},
	{ending: ".tgz", tar: true, decompress: gunzip},
	{ending: ".tar.bz2", tar: true, decompress: bunzip},
	{ending: ".gz", decompress: gunzip},
	{ending: ".bz2", decompress: bunzip},
}

// packingOf returns nil for a file that is no archive, and the name without an archive's ending.
func packingOf(name string) (_ *packing, stem string) {
	for i, packing := range packings {
		if cut := len(name) - len(packing.ending); cut > 0 && strings.EqualFold(name[cut:], packing.ending) {
			return &packings[i], name[:cut]
		}
	}
	return nil, name
}

func (p *packing) single() bool { return !p.zip && !p.tar }

type archive struct {
	item ingestor.Item
	*packing
}

// key tells versions apart, for a source that discovers more than once.
func (a *archive) key() string {
	return fmt.Sprint(a.item.URI, "\x00", a.item.Size, a.item.ETag, "\x00", a.item.ModTime.UnixNano())
}

// packed says where in an archive a member is.
type packed struct {
	archive *archive
	// position is an index in a zip and an offset in a tar.
	position, size int64
}

// outermost returns the stored file that holds an item, which may be the item itself.
func (s *Source) outermost(item ingestor.Item) ingestor.Item {
	if member, isPacked := s.packed.get(item.URI); isPacked {
		return s.outermost(member.archive.item)
	}
	return item
}

func (s *Source) unpack(ctx context.Context, member packed) (ingestor.File, error) {
	if member.archive.zip {
		return s.expanded.get(fmt.Sprint(member.archive.key(), "#", member.position), func() (ingestor.File, error) {
			return s.unzip(ctx, member)
		})
	}
	content, err := s.content(ctx, member.archive)
	if err != nil || !member.archive.tar {
		return content, err
	}
	return section{io.NewSectionReader(content, member.position, member.size), content}, nil
}

// content opens a tar or a single file, decompressed.
func (s *Source) content(ctx context.Context, a *archive) (ingestor.File, error) {
	if a.decompress == nil {
		return s.open(ctx, a.item)
	}
	return s.expanded.get(a.key(), func() (ingestor.File, error) {
		file, err := s.open(ctx, a.item)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		stream, err := a.decompress(whole(file))
		if err != nil {
			return nil, unreadable(err)
		}
		return s.scratch.keep(&expansion{ctx: ctx, stream: stream, limit: expansionLimit(s.outermost(a.item).Size)})
	})
}

// expansion is a decompressed stream that ends with its context or at its limit.
type expansion struct {
	ctx          context.Context
	stream       io.Reader
	total, limit int64
}

func (e *expansion) Read(data []byte) (int, error) {
	n, err := e.stream.Read(data)
	if e.total += int64(n); e.total > e.limit {
		return 0, tooLarge(e.limit)
	}
	if err == nil {
		err = e.ctx.Err()
	} else if err != io.EOF {
		err = unreadable(err)
	}
	return n, err
}

// unreadable does not wrap its cause, which a caller could take for the end of the file.
func unreadable(err error) error {
	return fmt.Errorf("cannot unpack it (%v); the archive may be damaged or incomplete", err)
}

// zipFile is an opened zip with its directory.
type zipFile struct {
	ingestor.File
	directory *zip.Reader
}

// Size is what the pool counts, and an opened zip takes no room.
func (zipFile) Size() int64 { return 0 }

func (s *Source) openZip(ctx context.Context, a *archive) (*zip.Reader, io.Closer, error) {
	opened, err := s.expanded.get(a.key(), func() (ingestor.File, error) {
		// It outlives this call in the pool.
		file, err := s.open(context.WithoutCancel(ctx), a.item)
		if err != nil {
			return nil, err
		}
		directory, err := zip.NewReader(file, file.Size())
		if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
			file.Close()
			return nil, unreadable(err)
		}
		directory.RegisterDecompressor(zip.Deflate, func(packed io.Reader) io.ReadCloser {
			return flate.NewReader(packed)
		})
		return zipFile{file, directory}, nil
	})
	if err != nil {
		return nil, nil, err
	}
	return opened.File.(zipFile).directory, opened, nil
}

// unzip copies even a member that is not compressed, since that checks its CRC.
func (s *Source) unzip(ctx context.Context, member packed) (ingestor.File, error) {
	directory, opened, err := s.openZip(ctx, member.archive)
	if err != nil {
		return nil, err
	}
	defer opened.Close()
	if member.position >= int64(len(directory.File)) {
		return nil, unreadable(zip.ErrFormat)
	}
	const encrypted = 1
	file := directory.File[member.position]
	stream, err := file.Open()
	if errors.Is(err, zip.ErrAlgorithm) || file.Flags&encrypted != 0 {
		return nil, errors.New("the zip is encrypted, or compressed by a method other than deflate; " + unpackAdvice)
	} else if err != nil {
		return nil, unreadable(err)
	}
	defer stream.Close()
	return s.scratch.keep(&expansion{ctx: ctx, stream: stream, limit: member.size})
}
