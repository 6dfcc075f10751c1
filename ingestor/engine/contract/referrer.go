package contract

import "github.com/firecube/firecube/chunkmanager"

// Referrer is a template that can store references to its items' bytes in place of their values.
type Referrer interface {
	// Refers reports whether it does so in this product. A file that is moved or touched is then
	// another item, since the references to it no longer hold, and no file is read only to be hashed.
	Refers(state *chunkmanager.State) bool
}
