package ingestortest

import (
	"os"
	"path"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/host"
)

// Items returns what a run would ingest with a product that has been started: it calls Discover and Group,
// where the product has them. Without Discover, an input is a file, or a folder that stands for all files below it.
func (c *Context) Items(product any, inputs ...string) ([]ingestor.Item, error) {
	abilities := host.AbilitiesOf(product)
	discover := abilities.Discover
	if discover == nil {
		discover = localFiles
	}
	items, err := discover(c, inputs)
	if err == nil && abilities.Group != nil && len(items) > 0 {
		items, err = abilities.Group(c, items)
		for i := range items {
			host.SumMembers(&items[i])
		}
	}
	if err != nil {
		return nil, err
	}
	return items, host.CheckURIs(items)
}

func localFiles(_ ingestor.Context, inputs []string) (files []ingestor.Item, err error) {
	for _, input := range inputs {
		item, err := Item(input)
		if err != nil {
			return nil, err
		}
		if info, err := os.Stat(input); err == nil && !info.IsDir() {
			files = append(files, item)
		}
		for _, file := range item.Members {
			file.Name = path.Base(file.Name)
			files = append(files, file)
		}
	}
	return files, nil
}
