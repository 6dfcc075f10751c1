package archive

import (
	"archive/zip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"golang.org/x/sync/errgroup"

	"github.com/firecube/firecube/chunkmanager"
	"github.com/firecube/firecube/storage"
	"github.com/firecube/firecube/storage/codec"
	"github.com/firecube/firecube/storage/drivers"
)

// barrier is no Parquet file, so clients fail on a partly restored table
// instead of returning some of its rows. A cube needs none: its metadata comes last.
const barrier = "0-RESTORE-IS-UNFINISHED.parquet"

// marker is what chunkmanager.RestoringKey holds.
type marker struct {
	Archive string `json:"archive"`
	Run     string `json:"run"`
}

// Restore unpacks an archive into an empty target, or one that a restore of it left unfinished.
// memory is the limit on buffers, in bytes.
func Restore(ctx context.Context, file File, target storage.Store, memory int64) (Summary, error) {
	object, err := file.folder.Open(ctx, file.key)
	if err != nil {
		return Summary{}, err
	}
	defer object.Close()
	c, err := readContents(object)
	if err != nil {
		return Summary{}, fmt.Errorf("%s: %w", file.Location.URI(), err)
	}
	run, err := c.begin(ctx, target)
	if err != nil {
		return Summary{}, err
	}
	if err := c.unpack(ctx, target, run, roomIn(memory)); errors.Is(err, zip.ErrChecksum) {
		return Summary{}, fmt.Errorf("%w; the archive is damaged, so restore a sound copy of it", err)
	} else if err != nil {
		return Summary{}, fmt.Errorf("%w; run the same command again to finish", err)
	}
	// The product is whole, and nothing reads the marker of one that has a log.
	_ = target.Delete(ctx, chunkmanager.RestoringKey)
	return c.Summary, nil
}

// begin checks and marks the target, and returns the id of this restore.
func (c *contents) begin(ctx context.Context, target storage.Store) (string, error) {
	var earlier marker
	stored, err := target.Get(ctx, chunkmanager.RestoringKey)
	if err != nil && !errors.Is(err, storage.ErrNotFound) {
		return "", err
	}
	again := json.Unmarshal(stored, &earlier) == nil && earlier.Archive == c.digest
	if err := c.checkEmpty(ctx, target, again); err != nil {
		return "", err
	}
	own := marker{c.digest, chunkmanager.NewRunID("restore")}
	text, _ := json.Marshal(own) // strings only
	if !again {
		return own.Run, target.Create(ctx, chunkmanager.RestoringKey, text)
	}
	if err := target.Revoke(ctx, earlier.Run); err != nil {
		return "", err
	}
	return own.Run, target.Put(ctx, chunkmanager.RestoringKey, text)
}

func (c *contents) checkEmpty(ctx context.Context, target storage.Store, again bool) error {
	refuse := func(key string) error {
		return fmt.Errorf("%s is not empty (it holds %s); restore to a new path", target.URI(), key)
	}
	for object, err := range target.List(ctx, "") {
		if err != nil {
			return err
		}
		ours := c.keys[object.Key] || object.Key == chunkmanager.RestoringKey || object.Key == barrier
		if !again || !ours || object.Key == chunkmanager.FirstEntryKey {
			return refuse(object.Key)
		}
	}
	location, err := drivers.Parse(target.URI())
	if err != nil || location.Type != drivers.Local {
		return nil
	}
	// A listing does not show a link to an empty folder, through which writes would leave the target.
	return fs.WalkDir(os.DirFS(location.Path), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type()&fs.ModeSymlink != 0 {
			return refuse(name)
		}
		return nil
	})
}

func (c *contents) unpack(ctx context.Context, target storage.Store, run string, room storage.Room) error {
	writer, err := target.Writer(ctx, run, ctx.Err)
	if err != nil {
		return err
	}
	defer writer.Close()
	isTable := len(c.stages[rootMetadata]) == 0
	if isTable {
		const text = "Run `firecube archive restore` again to finish this table.\n"
		if err := target.Put(ctx, barrier, []byte(text)); err != nil {
			return err
		}
	}
	for current, entries := range c.stages {
		if isTable && stage(current) == firstEntry {
			if err := target.Delete(ctx, barrier); err != nil {
				return err
			}
		}
		// The snapshot is a cache, and a failure there could not be mended by running again.
		if err := unpackAll(ctx, writer, entries, room); err != nil && stage(current) != snapshot {
			return err
		}
	}
	return nil
}

func unpackAll(ctx context.Context, writer storage.Writer, entries []*zip.File, room storage.Room) error {
	group, failed := errgroup.WithContext(ctx)
	group.SetLimit(storage.Requests / 8)
	for _, entry := range entries {
		// The writer of a bucket collects a small object whole, and sends a larger one in parts.
		release, err := room.Take(failed, int64(min(entry.UncompressedSize64, smallObject)))
		if err != nil {
			break
		}
		group.Go(func() error {
			defer release()
			if err := unpackEntry(ctx, writer, entry); err != nil {
				return fmt.Errorf("restoring %q: %w", entry.Name, err)
			}
			return nil
		})
	}
	if err := errors.Join(group.Wait(), context.Cause(ctx)); err != nil {
		return err
	}
	return writer.Flush(ctx)
}

func unpackEntry(ctx context.Context, writer storage.Writer, entry *zip.File) error {
	content, err := entry.Open()
	if err != nil {
		return err
	}
	defer content.Close()
	buffer := codec.Buffer(int(min(entry.UncompressedSize64+1, streamBuffer)))
	defer codec.Recycle(buffer)
	return stream(ctx, writer, entry.Name, content, buffer)
}
