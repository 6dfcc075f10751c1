// Package marks holds the built-in types and stores of high-water marks. A mark
// ends in the item's name, so that an item is not passed over for a tie.
package marks

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/host"
)

// The names of the defaults. The engine itself keeps marks in the log.
const (
	DefaultType = "modification_time"
	LogStore    = "log"
)

func init() {
	for _, plugin := range []ingestor.Plugin{
		{Name: DefaultType, Kind: ingestor.KindMarkType, Summary: "When the item was last changed", New: func() any { return new(modificationTime) }},
		{Name: "name", Kind: ingestor.KindMarkType, Summary: "The item's name, in the order of text", New: func() any { return new(name) }},
		{Name: "data_time", Kind: ingestor.KindMarkType, Summary: "The latest time in the item's data", New: func() any { return new(dataTime) }},
		{Name: LogStore, Kind: ingestor.KindMarkStore, Summary: "Keeps the mark in the product's own log", New: func() any { return new(noSettings) }},
		{Name: "file", Kind: ingestor.KindMarkStore, Summary: "Keeps the mark in a local file", New: func() any { return new(file) }},
	} {
		ingestor.Register(plugin)
	}
}

// noSettings refuses every key, where a plugin that just declares none would accept any.
type noSettings struct{}

func (noSettings) Options() []host.Option { return nil }

func (noSettings) Configure(values map[string]any) (err error) {
	for _, key := range slices.Sorted(maps.Keys(values)) {
		err = errors.Join(err, &host.OptionError{Key: key, Message: fmt.Sprintf("'%s' is not a setting: this plugin has none", key)})
	}
	return err
}

// sortable has the same length for every time.
const sortable = "2006-01-02T15:04:05.000000000"

type modificationTime struct{ noSettings }

func (*modificationTime) Mark(_ ingestor.Context, item ingestor.Item) (string, error) {
	if item.ModTime.IsZero() {
		return "", errors.New("it has no modification time; choose another mark_type")
	}
	return item.ModTime.UTC().Format(sortable) + " " + item.Name, nil
}

type name struct{ noSettings }

// Mark adds the URI for series such as 2024/01/data.nc, whose folders tell the order.
func (*name) Mark(_ ingestor.Context, item ingestor.Item) (string, error) {
	return item.Name + "\t" + item.URI, nil
}
