package ingestor

import (
	"io"
	"path"
	"strings"
	"time"
)

// Item is one unit of input, usually a file. An item is ingested whole or not at all.
type Item struct {
	// URI is the item's identity. It never holds credentials.
	URI string `json:"uri"`
	// Name is the base name.
	Name    string    `json:"name"`
	Size    int64     `json:"size"`
	ModTime time.Time `json:"mod_time"`
	// ETag is set where the source versions its objects.
	ETag string `json:"etag,omitempty"`
	// Members are the files of an item that is a folder, an archive or a group,
	// sorted by Name, which for them is the slash-separated path within the item.
	// Such an item's Size is their sum and its ModTime their latest.
	Members []Item `json:"members,omitempty"`
	// Sidecars are the files beside it that Plugin.Sidecars names. A change of theirs is one of the item.
	Sidecars []Item `json:"-"`
	// Note is what a Rememberer has learned of a file.
	Note string `json:"note,omitempty"`
}

// Title names the item in a message. A member of an archive has the archive's name
// before its own, since every archive of a series may have the same members.
func (item Item) Title() string {
	archive, member, isPacked := strings.Cut(item.URI, "!/")
	archive = path.Base(archive)
	if !isPacked || path.Base(member) != item.Name || strings.HasPrefix(archive, item.Name) {
		return item.Name
	}
	return archive + "!/" + member
}

// File is an opened item. ReadAt may be called concurrently.
type File interface {
	io.ReaderAt
	io.Closer
	Size() int64
}

// ItemError blames one item, so that a run with on_error=skip can go on without it.
type ItemError struct {
	Item Item
	Err  error
}

// Error spells out a line break in the name, which would look like the start of another message.
func (e *ItemError) Error() string {
	return strings.ReplaceAll(e.Item.Title(), "\n", `\n`) + ": " + e.Err.Error()
}

func (e *ItemError) Unwrap() error { return e.Err }
