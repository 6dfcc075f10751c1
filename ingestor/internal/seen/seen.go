// Package seen gathers the names that a run's items have had. One item may lack a variable,
// so only all of them together show that an option has mistyped it.
package seen

import (
	"maps"
	"slices"
	"sync"
)

// Names is a set that is safe for concurrent use. Its zero value is empty.
type Names struct {
	mutex sync.Mutex
	names map[string]bool
}

// Add notes some names.
func (n *Names) Add(names ...string) {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	if n.names == nil {
		n.names = map[string]bool{}
	}
	for _, name := range names {
		n.names[name] = true
	}
}

// Sorted lists the names so far.
func (n *Names) Sorted() []string {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	return slices.Sorted(maps.Keys(n.names))
}
