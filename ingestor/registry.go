package ingestor

import (
	"fmt"
	"maps"
	"slices"
	"sync"
)

// Kind is the role of a plugin.
type Kind string

// The kinds of plugin.
const (
	KindProduct   Kind = "product"
	KindTransform Kind = "transform"
	KindWriter    Kind = "writer"
	KindMonitor   Kind = "monitor"
	KindHook      Kind = "hook"
	KindMarkType  Kind = "mark_type"
	KindMarkStore Kind = "mark_store"
)

// Plugin describes a plugin to the registry.
type Plugin struct {
	// Name is unique over all kinds.
	Name    string
	Kind    Kind
	Summary string
	// Extensions are the endings, in lower case, of the files that a product reads.
	// With none, and no Folders, it reads every file.
	Extensions []string
	// Folders are the endings, in lower case, of the folders and archives that a
	// product reads as one item with Members.
	Folders []string
	// Recognize reports whether a file that starts with head (at most 4 KiB) is
	// for this product, so that a user who names another product can be told. It also
	// finds the files of an input in which no name has one of the Extensions.
	Recognize func(head []byte) bool
	// Sidecars returns the names of the files that the product looks for beside a file of that name.
	// Each is that name, with or without its extension, and then a fixed ending.
	Sidecars func(name string) []string
	// New returns a pointer to a new instance. Its tagged fields are its options.
	New func() any
}

var registry = struct {
	sync.Mutex
	plugins map[string]Plugin
}{plugins: map[string]Plugin{}}

// Register adds a plugin, usually from an init function. It panics if the name is taken.
func Register(plugin Plugin) {
	registry.Lock()
	defer registry.Unlock()
	if _, taken := registry.plugins[plugin.Name]; taken {
		panic(fmt.Sprintf("firecube: two plugins are named %q; rename one", plugin.Name))
	}
	registry.plugins[plugin.Name] = plugin
}

// Lookup returns the registered plugin of that name.
func Lookup(name string) (Plugin, bool) {
	registry.Lock()
	defer registry.Unlock()
	plugin, found := registry.plugins[name]
	return plugin, found
}

// Plugins returns the registered plugins, sorted by name.
func Plugins() []Plugin {
	registry.Lock()
	defer registry.Unlock()
	var plugins []Plugin
	for _, name := range slices.Sorted(maps.Keys(registry.plugins)) {
		plugins = append(plugins, registry.plugins[name])
	}
	return plugins
}
