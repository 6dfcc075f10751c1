package ingestor

import "context"

// Fetcher reaches files other than a run's items, with the run's logins and within its limits.
// A location is a path, a URI or a whole URL. It may hold a secret, so it must not be logged or stored.
type Fetcher interface {
	// Find returns the files of an input that is a file, a folder or a glob, as -i finds them.
	Find(ctx context.Context, input string, extensions []string) ([]Item, error)
	// Fetch returns a whole document.
	Fetch(ctx context.Context, request Request) (Document, error)
	// Locate returns an item by which Context.Open opens a location. It makes no request.
	Locate(location string) (Item, error)
	// Beside returns the location of the file of another name in an item's folder, with the item's query.
	Beside(item Item, name string) string
	// OpenParts opens a remote file so that each read downloads just its own bytes. The item then gets no
	// hash of its content. It gives errors.ErrUnsupported for any file that has to be read whole or is local.
	OpenParts(ctx context.Context, item Item) (File, error)
}

// Request asks for a document.
type Request struct {
	Location string
	// Header and Body are for web servers. A Body is JSON, and makes the request a POST.
	Header map[string]string
	Body   []byte
	// Limit is the size in bytes past which the document is refused.
	Limit int64
}

// Document is the content of a file or of a reply.
type Document struct {
	// Location is where it was found after any redirects, which is what its relative links start from.
	Location string
	Content  []byte
}

// FetcherKey is the key under which a Context's Value is its Fetcher.
type FetcherKey struct{}

// FetcherOf returns a run's Fetcher. It is nil outside a run, and in a plugin's own process.
func FetcherOf(ctx context.Context) Fetcher {
	fetcher, _ := ctx.Value(FetcherKey{}).(Fetcher)
	return fetcher
}
