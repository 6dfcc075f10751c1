package chunkmanager

import (
	"context"
	"fmt"
	"path"
	"strconv"
	"strings"

	"github.com/firecube/firecube/storage"
)

// GapError says that an entry of the main log has neither its file nor a pack.
type GapError struct {
	// File is the entry's URI, and Pack the key of the pack that would hold it.
	File, Pack string
}

func (e *GapError) Error() string {
	return fmt.Sprintf("%s is missing, and there is no %s; restore either from a copy", e.File, e.Pack)
}

func (l *log) missing(number int64) error {
	return &GapError{File: l.store.URI() + "/" + l.key(number), Pack: blockOf(number).key()}
}

// CheckLog gives a GapError for a gap that a snapshot hides for as long as it lasts.
// A copy that was made while a run packed the log can lack both.
func CheckLog(ctx context.Context, store storage.Store) error {
	m, err := Open(ctx, store)
	if err != nil {
		return err
	}
	// A pack is created before its files are deleted, so this order finds one or the other.
	files, highest, err := numbersIn(ctx, store, m.main.folder, ".json")
	if err != nil {
		return err
	}
	packs, _, err := numbersIn(ctx, store, packFolder, packSuffix)
	if err != nil {
		return err
	}
	for number := int64(1); number <= m.main.length; number++ {
		if !files[number] && !packs[blockOf(number).first()] {
			return m.main.missing(number)
		}
	}
	return m.checkReaches(ctx, highest)
}

// checkReaches refuses a log that ends before an entry whose file has been seen. It reads on, as the log may have grown.
func (m *Manager) checkReaches(ctx context.Context, number int64) error {
	if err := m.Refresh(ctx); err != nil || m.main.length >= number {
		return err
	}
	return m.main.missing(m.main.length + 1)
}

// numbersIn lists the numbers that a folder's objects with a suffix are named after.
func numbersIn(
	ctx context.Context, store storage.Store, folder, suffix string,
) (numbers map[int64]bool, highest int64, err error) {
	numbers = map[int64]bool{}
	for object, err := range store.List(ctx, folder) {
		if err != nil {
			return nil, 0, err
		}
		if digits, fits := strings.CutSuffix(path.Base(object.Key), suffix); fits {
			number, _ := strconv.ParseInt(digits, 10, 64) // any other name counts as 0
			numbers[number], highest = true, max(highest, number)
		}
	}
	return numbers, highest, nil
}
