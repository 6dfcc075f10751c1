package chunkmanager

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"

	"github.com/klauspost/compress/zstd"

	"github.com/firecube/firecube/storage"
)

// A pack is one object with a block of the main log's entries. Once it exists, it alone says what those
// entries are, since a writer that knows an older log can create a deleted file anew.
// docs/internals/format.md derives the rules for readers and writers from that.

const (
	packFolder = Folder + "/packs"
	packSuffix = ".jsonl.zst"
	// blockEntries is how many entries go into one pack. It is part of the format.
	blockEntries = 256
	// looseEntries is how many entries follow a block before it is packed, so that the caches are past it.
	looseEntries = 32
	// packsPerRun keeps one run from paying for the whole of a long log that has no packs yet.
	packsPerRun = 8
	// packReaders is how many entries are fetched at once, and so held in memory, while they are packed.
	packReaders = 16
)

// block is a stretch of blockEntries numbers. Blocks are counted from 0.
type block int64

func blockOf(number int64) block { return block((number - 1) / blockEntries) }

func (b block) first() int64 { return int64(b)*blockEntries + 1 }
func (b block) last() int64  { return int64(b+1) * blockEntries }
func (b block) key() string  { return fmt.Sprintf("%s/%012d%s", packFolder, b.first(), packSuffix) }

// getPack returns a block's pack, or storage.ErrNotFound.
func (l *log) getPack(ctx context.Context, b block) ([]byte, error) {
	if !l.isMain {
		return nil, storage.ErrNotFound
	}
	return l.store.Get(ctx, b.key())
}

// getPacked reads an entry from its pack, or gives storage.ErrNotFound.
func (l *log) getPacked(ctx context.Context, number int64) (entry, error) {
	pack, err := l.getPack(ctx, blockOf(number))
	if err != nil {
		return entry{}, err
	}
	for data, err := range l.unpack(pack, number) {
		if err != nil {
			return entry{}, err
		}
		return l.parse(number, data)
	}
	return entry{}, storage.ErrNotFound
}

// unpack yields the stored entries of a pack, from a number to the end of its block.
func (l *log) unpack(pack []byte, from int64) iter.Seq2[[]byte, error] {
	b := blockOf(from)
	damaged := func(err error) error {
		return fmt.Errorf("%s/%s is damaged (%w); restore it from a copy", l.store.URI(), b.key(), err)
	}
	return func(yield func([]byte, error) bool) {
		text, err := decompressChecked(pack)
		if err != nil {
			yield(nil, damaged(err))
			return
		}
		entries := json.NewDecoder(text)
		for number := b.first(); number <= b.last(); number++ {
			var data json.RawMessage
			if err := entries.Decode(&data); err != nil {
				yield(nil, damaged(err))
				return
			}
			if number >= from && !yield(data, nil) {
				return
			}
		}
	}
}

// decompressChecked reads a pack twice, because its checksum is at its end and its text may be too large to hold.
func decompressChecked(pack []byte) (io.Reader, error) {
	// With a concurrency of 1 the decoder has no goroutine, and needs no Close.
	text, err := zstd.NewReader(bytes.NewReader(pack), zstd.WithDecoderConcurrency(1))
	if err != nil {
		return nil, err
	}
	if _, err := io.Copy(io.Discard, text); err != nil {
		return nil, err
	}
	return text, text.Reset(bytes.NewReader(pack))
}

// packOldEntries packs the blocks that are due. It returns how many entries are then packed, or 0 if no more
// are than before. The product is whole without packs, so a failure only leaves the work to the next run.
func (m *Manager) packOldEntries(ctx context.Context) (packed int64) {
	first := blockOf(m.packed + 1)
	for b := first; b < first+packsPerRun && b.last()+looseEntries <= m.main.length; b++ {
		if m.main.pack(ctx, b) != nil {
			break
		}
		packed = b.last()
	}
	return packed
}

// pack stores a block's pack unless it is there, and then deletes the files that it makes needless.
func (l *log) pack(ctx context.Context, b block) error {
	pack, err := l.getPack(ctx, b)
	if errors.Is(err, storage.ErrNotFound) {
		// If the pack can be created, none of the files had been deleted, so each was the true entry.
		if pack, err = l.encodePack(ctx, b); err == nil {
			err = l.store.Create(ctx, b.key(), pack)
		}
	}
	if err != nil {
		return err
	}
	needless, err := l.needlessFiles(b, pack)
	if err != nil {
		return err
	}
	return each(needless, func(key string) error { return l.store.Delete(ctx, key) })
}

func (l *log) encodePack(ctx context.Context, b block) ([]byte, error) {
	var pack bytes.Buffer
	text, err := zstd.NewWriter(&pack, zstd.WithEncoderConcurrency(1))
	if err != nil {
		return nil, err
	}
	for first := b.first(); first <= b.last(); first += packReaders {
		files, err := l.soundFiles(ctx, first, packReaders)
		if err != nil {
			return nil, err
		}
		for _, data := range files {
			if _, err := fmt.Fprintf(text, "%s\n", data); err != nil {
				return nil, err
			}
		}
	}
	err = text.Close()
	return pack.Bytes(), err
}

// soundFiles reads some entries' files at once. It refuses a damaged one, which must stay where it can be restored.
func (l *log) soundFiles(ctx context.Context, first int64, count int) ([][]byte, error) {
	files := make([][]byte, count)
	readers, ctx := storage.RequestGroup(ctx)
	for i := range files {
		readers.Go(func() (err error) {
			number := first + int64(i)
			if files[i], err = l.store.Get(ctx, l.key(number)); err == nil {
				_, err = l.parse(number, files[i])
			}
			return err
		})
	}
	return files, readers.Wait()
}

// needlessFiles returns the keys of a pack's entries, but for those whose files must stay.
// It reads even a pack that was just encoded, so that no file is deleted before its copy is known to decode.
func (l *log) needlessFiles(b block, pack []byte) (keys []string, err error) {
	number, followsFormat1 := b.first(), false
	for data, err := range l.unpack(pack, number) {
		if err != nil {
			return nil, err
		}
		e, err := l.parse(number, data)
		if err != nil {
			return nil, err
		}
		switch {
		case number == b.first(): // It shows that the log goes on, should an earlier pack be lost.
		case e.Kind == runAbandoned: // It has the number that the abandoned run would take next.
		case e.Format == 1 || followsFormat1: // The first release must find files up to one that it refuses.
		default:
			keys = append(keys, l.key(number))
		}
		number, followsFormat1 = number+1, e.Format == 1
	}
	return keys, nil
}
