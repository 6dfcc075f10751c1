package ingestortest

import (
	"fmt"
	"os"
	"path"
	"time"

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
			sumMembers(&items[i])
		}
	}
	if err != nil {
		return nil, err
	}
	seen := map[string]bool{"": true}
	for _, item := range items {
		if seen[item.URI] {
			return nil, fmt.Errorf("the item %q has a URI that is empty or not its own: %q", item.Name, item.URI)
		}
		seen[item.URI] = true
	}
	return items, nil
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

// sumMembers gives an item the size and the time of its members.
func sumMembers(item *ingestor.Item) {
	if len(item.Members) > 0 {
		item.Size, item.ModTime = 0, time.Time{}
	}
	for _, member := range item.Members {
		if item.Size += member.Size; member.ModTime.After(item.ModTime) {
			item.ModTime = member.ModTime
		}
	}
}
