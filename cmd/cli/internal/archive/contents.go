package archive

import (
	"archive/zip"
	"errors"
	"fmt"
	"io"
	"path"

	"github.com/zeebo/xxh3"

	"github.com/firecube/firecube/chunkmanager"
	"github.com/firecube/firecube/storage"
	"github.com/firecube/firecube/storage/icechunk"
	"github.com/firecube/firecube/storage/zarr"
	"github.com/firecube/firecube/templates/table/delta"
)

// The limits of an archive grow with its size, so that only a small file that claims much is refused.
const (
	// The directory takes several times its bytes in memory.
	leastDirectory, directoryShare = 64 << 20, 16
	leastExpanded, expansion       = 1 << 30, 200
	// longestKey is S3's.
	longestKey = 1024
)

var errDirectory = errors.New("it lists too many entries for its size; if it is sound, unpack it with unzip")

// stage orders what is restored. Each is durable before the next begins.
type stage int

const (
	data stage = iota
	nodeMetadata
	rootMetadata
	firstEntry
	// The snapshot would make a product of a target that lacks its first entry.
	snapshot
	stages
)

func stageOf(key string) stage {
	switch {
	case key == chunkmanager.FirstEntryKey:
		return firstEntry
	case key == chunkmanager.SnapshotKey:
		return snapshot
	case path.Dir(key) == delta.Folder:
		return nodeMetadata
	case key == icechunk.RepoKey:
		return rootMetadata
	case !zarr.IsMetadata(key):
		return data
	case path.Dir(key) == ".":
		return rootMetadata
	}
	return nodeMetadata
}

// contents is an archive's entries, checked.
type contents struct {
	Summary
	stages [stages][]*zip.File
	keys   map[string]bool
	// digest tells one archive from another.
	digest string
}

// rationed fails once so many bytes were read. Its zero ration is unlimited.
type rationed struct {
	io.ReaderAt
	ration, read int64
}

func (r *rationed) ReadAt(dst []byte, offset int64) (int, error) {
	if r.ration > 0 {
		r.read += int64(len(dst))
		if r.read > r.ration {
			return 0, errDirectory
		}
	}
	return r.ReaderAt.ReadAt(dst, offset)
}

func openZip(object storage.Object) (*zip.Reader, error) {
	source := &rationed{ReaderAt: object, ration: max(leastDirectory, object.Size()/directoryShare)}
	reader, err := zip.NewReader(source, object.Size())
	if errors.Is(err, errDirectory) {
		return nil, errDirectory
	} else if err != nil {
		return nil, fmt.Errorf("it is not a zip file, or is cut short (%w)", err)
	}
	source.ration = 0
	room := uint64(max(leastExpanded, expansion*object.Size()))
	for _, entry := range reader.File {
		if entry.UncompressedSize64 > room {
			return nil, fmt.Errorf("it expands to more than 1 GiB and %d times its size; "+
				"if it is sound, unpack it with unzip", expansion)
		}
		room -= entry.UncompressedSize64
		if len(entry.Name) > longestKey {
			return nil, fmt.Errorf("the name of its entry %.60q is longer than %d bytes; nothing was restored",
				entry.Name, longestKey)
		}
	}
	return reader, nil
}

func readContents(object storage.Object) (*contents, error) {
	reader, err := openZip(object)
	if err != nil {
		return nil, err
	}
	c, digest := &contents{keys: map[string]bool{}}, xxh3.New()
	for _, entry := range reader.File {
		switch key := entry.Name; {
		case entry.Mode().IsDir() || chunkmanager.Transient(key):
		case storage.CheckKey(key) != nil || !entry.Mode().IsRegular():
			return nil, fmt.Errorf("its entry %q is a link or leads out of the target; nothing was restored", key)
		case c.keys[key]:
			return nil, fmt.Errorf("it has two entries named %q; nothing was restored", key)
		default:
			c.keys[key] = true
			c.stages[stageOf(key)] = append(c.stages[stageOf(key)], entry)
			c.Objects++
			c.Bytes += int64(entry.UncompressedSize64)
			fmt.Fprintln(digest, key, entry.CRC32)
		}
	}
	if !c.keys[chunkmanager.FirstEntryKey] {
		return nil, errors.New("it holds no product's log, so `archive create` did not make it; " +
			"`firecube inspect` says how to ingest other zip files")
	}
	c.digest = fmt.Sprintf("%016x", digest.Sum64())
	return c, nil
}
