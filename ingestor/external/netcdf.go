package external

import (
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/external/internal/wire"
	"github.com/firecube/firecube/ingestor/host"
	"github.com/firecube/firecube/storage/local"
)

// netcdfFiles reads the variables that a plugin left as they are in their file,
// with the netcdf product. Where that fails, the plugin sends the values.
type netcdfFiles struct {
	ingestor.Context
	// item is the one that was asked for, and path its local file.
	item   ingestor.Item
	path   string
	opened map[string]*ingestor.Dataset
}

func (n *netcdfFiles) variable(wanted wire.NetCDFVariable) *ingestor.Variable {
	group, tried := n.opened[wanted.Path]
	if !tried {
		if n.opened == nil {
			n.opened = map[string]*ingestor.Dataset{}
		}
		group = n.open(wanted.Path)
		n.opened[wanted.Path] = group
	}
	for name := strings.TrimPrefix(wanted.Variable, "/"); group != nil; {
		parent, rest, nested := strings.Cut(name, "/")
		if !nested {
			return group.Variable(name)
		}
		i := slices.IndexFunc(group.Groups, func(child *ingestor.Dataset) bool { return child.Name == parent })
		if i < 0 {
			break
		}
		group, name = group.Groups[i], rest
	}
	return nil
}

// netcdfProduct is the built-in one with its default options, or nil in a program that lacks it.
var netcdfProduct = sync.OnceValue(func() *host.Abilities {
	plugin, found := ingestor.Lookup("netcdf")
	if !found {
		return nil
	}
	product := plugin.New()
	_ = host.DecodeOptions(plugin.Name, nil, product) // the defaults are valid
	return host.AbilitiesOf(product)
})

func (n *netcdfFiles) open(path string) *ingestor.Dataset {
	if netcdfProduct() == nil {
		return nil
	}
	data, err := host.Read(n, netcdfProduct(), ingestor.Item{URI: path, Name: filepath.Base(path)})
	if err != nil {
		n.Logger().Debug("the plugin will read this file itself", "path", path, "reason", err.Error())
	}
	return data.Dataset
}

// readOnlyTheItem reports whether no other file has been opened, which might not outlast the call.
func (n *netcdfFiles) readOnlyTheItem() bool {
	_, readItem := n.opened[n.path]
	return len(n.opened) == 0 || readItem && len(n.opened) == 1
}

// Open takes the path that open put in the item.
func (n *netcdfFiles) Open(item ingestor.Item) (ingestor.File, error) {
	if item.URI == n.path {
		return n.Context.Open(n.item)
	}
	file, err := local.Open(item.URI)
	if err != nil {
		return nil, err
	}
	return file, nil
}

func (n *netcdfFiles) close() {
	for _, dataset := range n.opened {
		if dataset != nil {
			_ = dataset.Close() // it was only read
		}
	}
}
