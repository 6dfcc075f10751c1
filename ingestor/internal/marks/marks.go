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
	register[modificationTime](ingestor.KindMarkType, DefaultType, "When the item was last changed")
	register[name](ingestor.KindMarkType, "name", "The item's name, in the order of text")
	register[dataTime](ingestor.KindMarkType, "data_time", "The latest time in the item's data")
	register[noSettings](ingestor.KindMarkStore, LogStore, "Keeps the mark in the product's own log")
	register[file](ingestor.KindMarkStore, "file", "Keeps the mark in a local file")
}

func register[T any](kind ingestor.Kind, name, summary string) {
	ingestor.Register(ingestor.Plugin{Name: name, Kind: kind, Summary: summary, New: func() any { return new(T) }})
}

// noSettings refuses every key, where a plugin that just declares none would accept any.
type noSettings struct{}

func (noSettings) Options() []host.Option { return nil }

func (noSettings) Configure(values map[string]any) (err error) {
	for _, key := range slices.Sorted(maps.Keys(values)) {
		message := fmt.Sprintf("'%s' is not a setting: this plugin has none", key)
		err = errors.Join(err, &host.OptionError{Key: key, Message: message})
	}
	return err
}

// sortable has the same length for every time.
const sortable = "2006-01-02T15:04:05.000000000"

type modificationTime struct{ noSettings }

func (*modificationTime) Mark(_ ingestor.Context, item ingestor.Item) (string, error) {
	if item.ModTime.IsZero() {
		return "", errors.New("it has no modification time; choose another --mark-type")
	}
	return item.ModTime.UTC().Format(sortable) + " " + item.Name, nil
}

type name struct{ noSettings }

// Mark adds the URI for series such as 2024/01/data.nc, whose folders tell the order.
func (*name) Mark(_ ingestor.Context, item ingestor.Item) (string, error) {
	return item.Name + "\t" + item.URI, nil
}
