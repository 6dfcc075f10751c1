package source

import (
	"archive/tar"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/firecube/firecube/storage/drivers"
	"github.com/firecube/firecube/storage/local"
)

// entry is a file in a zip or tar.
type entry struct {
	Name     string    `json:"name"`
	Size     int64     `json:"size"`
	ModTime  time.Time `json:"mod_time"`
	ETag     string    `json:"etag,omitempty"`
	Position int64     `json:"position"`
}

// memberName makes any name a relative path that stays below its archive.
func memberName(name string) string {
	return path.Clean("/" + strings.ReplaceAll(strings.ToValidUTF8(name, "_"), `\`, "/"))[1:]
}

func (s *Source) listZip(ctx context.Context, a *archive) ([]entry, error) {
	directory, opened, err := s.openZip(ctx, a)
	if err != nil {
		return nil, err
	}
	defer opened.Close()
	var entries []entry
	for index, file := range directory.File {
		if file.Mode()&(fs.ModeDir|fs.ModeSymlink) == 0 && !strings.HasSuffix(file.Name, `\`) {
			size := int64(min(file.UncompressedSize64, math.MaxInt64/maxMembers))
			entries = append(entries, entry{
				Name: memberName(file.Name), Size: size, ModTime: file.Modified.UTC(),
				ETag: fmt.Sprintf("%08x", file.CRC32), Position: int64(index),
			})
		}
	}
	return entries, nil
}

func (s *Source) listTar(ctx context.Context, a *archive) ([]entry, error) {
	content, err := s.content(ctx, a)
	if err != nil {
		return nil, err
	}
	defer content.Close()
	var entries []entry
	stream := io.NewSectionReader(content, 0, content.Size())
	for reader := tar.NewReader(stream); len(entries) <= maxMembers; {
		header, err := reader.Next()
		if err == io.EOF {
			break
		} else if err != nil && err != tar.ErrInsecurePath {
			return nil, unreadable(err)
		}
		hasSparseRecords := header.PAXRecords["GNU.sparse.major"]+header.PAXRecords["GNU.sparse.numblocks"] != ""
		if header.Typeflag == tar.TypeGNUSparse || hasSparseRecords {
			return nil, fmt.Errorf("%q is stored as a sparse file; %s", header.Name, unpackAdvice)
		}
		if header.Typeflag == tar.TypeReg {
			offset, _ := stream.Seek(0, io.SeekCurrent)
			// A tar has no checksums and its times may be fixed, so a member's version is the archive's.
			entries = append(entries, entry{
				Name: memberName(header.Name), Size: header.Size, ModTime: a.item.ModTime.UTC(),
				ETag: a.item.ETag, Position: offset,
			})
		}
	}
	return entries, nil
}

// minCachedSize spares the cache those archives that are expanded in a moment.
const minCachedSize = 64 << 10

type cachedListing struct {
	Version string  `json:"version"`
	Entries []entry `json:"entries"`
}

// list remembers, from run to run, a listing that cannot be had without expanding or downloading something.
func (s *Source) list(ctx context.Context, a *archive) ([]entry, error) {
	read := s.listTar
	if a.zip {
		read = s.listZip
	}
	_, nested := s.packed.get(a.item.URI)
	cache := s.listingCache()
	expands := (a.decompress != nil || nested) && a.item.Size >= minCachedSize
	if !expands && drivers.Type(a.item.URI) == drivers.Local || cache == nil {
		return read(ctx, a)
	}
	name := fmt.Sprintf("%x.json", xxh3.HashString128(a.item.URI).Bytes())
	var listing cachedListing
	cached, err := cache.Get(ctx, name)
	if err == nil && json.Unmarshal(cached, &listing) == nil && listing.Version == a.key() {
		return listing.Entries, nil
	}
	entries, err := read(ctx, a)
	if data, failure := json.Marshal(cachedListing{a.key(), entries}); err == nil && failure == nil {
		// A cache that cannot be written only costs time.
		_ = cache.Put(ctx, name, data)
	}
	return entries, err
}

func (s *Source) listingCache() *local.Store {
	if s.workspace != "" {
		return local.New(filepath.Join(s.workspace, ".firecube-listings"))
	}
	if dir, err := os.UserCacheDir(); err == nil {
		return local.New(filepath.Join(dir, "firecube", "listings"))
	}
	return nil
}
