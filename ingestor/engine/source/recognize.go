package source

import (
	"context"
	"slices"
	"strings"
)

// HeadSize is what ingestor.Plugin.Recognize is given of a file.
const HeadSize = 4096

// unfinishedEndings mark downloads under way and backups, which begin as the real files do.
var unfinishedEndings = []string{
	".part", ".partial", ".filepart", ".tmp", ".temp", ".download", ".crdownload", ".bak", ".old", ".orig", "~",
}

// mayRecognize reports whether a file that lacks the product's extensions may be known by its first bytes.
func (d *discovery) mayRecognize(name string) bool {
	if d.query.Recognize == nil || len(d.query.Extensions) == 0 || hidden(name) || hasEnding(name, unfinishedEndings) {
		return false
	}
	// A name such as a.tif.ovr belongs to another file.
	return !slices.ContainsFunc(d.query.Extensions, func(extension string) bool {
		return strings.Contains(strings.ToLower(name), extension+".")
	})
}

// recognized drops the files of an input that have no fitting name. If that is all of them, it
// keeps those that the product knows by their first bytes.
func (d *discovery) recognized(ctx context.Context, files []file) ([]file, error) {
	if slices.ContainsFunc(files, func(f file) bool { return !f.doubtful }) {
		return slices.DeleteFunc(files, func(f file) bool { return f.doubtful }), nil
	}
	var known, unread []file
	for _, f := range files {
		if d.query.Known != nil && d.query.Known(f.URI) {
			known = append(known, f)
		} else {
			unread = append(unread, f)
		}
	}
	found, err := gather(unread, func(f file) ([]file, error) {
		// An unreadable file is kept, so that it fails as a bad item does and is not passed over in silence.
		if head, err := d.head(ctx, f); err == nil && !d.query.Recognize(head) {
			return nil, nil
		}
		return []file{f}, ctx.Err()
	})
	return append(known, found...), err
}

func (d *discovery) head(ctx context.Context, f file) ([]byte, error) {
	opened, err := d.open(ctx, f.Item)
	if err != nil {
		return nil, err
	}
	defer opened.Close()
	head := make([]byte, min(HeadSize, opened.Size()))
	return head, readFull(opened, head, 0)
}
