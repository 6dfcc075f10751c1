package stac

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/host"
	"github.com/firecube/firecube/storage"
)

// headSize is what ingestor.Plugin.Recognize is given of a file.
const headSize = 4096

// readers are the products that read assets, each started when it is first needed.
type readers struct {
	// options go to each reader that has them. It needs them to get past a variable that it would refuse.
	options map[string][]string

	mutex   sync.Mutex
	started map[string]*host.Abilities
}

// open returns the dataset of an asset, from the product that knows its content.
func (r *readers) open(ctx ingestor.Context, a *asset) (*ingestor.Dataset, error) {
	item, err := ingestor.FetcherOf(ctx).Locate(a.location)
	if err != nil {
		return nil, err
	}
	own := assetContext{ctx, item.URI, a.format.isImage()}
	var dataset *ingestor.Dataset
	reader, err := r.readerOf(own, &item)
	if err == nil {
		dataset, err = reader.Dataset(own, item)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", shown(a.location), err)
	}
	return dataset, nil
}

// readerOf also sets the item's size.
func (r *readers) readerOf(ctx assetContext, item *ingestor.Item) (*host.Abilities, error) {
	file, err := ctx.Open(*item)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	item.Size = file.Size()
	head := make([]byte, min(headSize, item.Size))
	if n, err := file.ReadAt(head, 0); n < len(head) {
		return nil, err
	}
	known := slices.DeleteFunc(ingestor.Plugins(), func(p ingestor.Plugin) bool {
		return p.Name == productName || p.Recognize == nil || !p.Recognize(head)
	})
	if len(known) == 0 {
		return nil, errors.New("no product knows its format; leave it out with --assets")
	}
	// NetCDF-4 is HDF5 too, so the file's name has a say. If it says nothing, netcdf is the last in the list.
	extension := strings.ToLower(path.Ext(item.Name))
	byName := slices.IndexFunc(known, func(p ingestor.Plugin) bool { return slices.Contains(p.Extensions, extension) })
	if byName < 0 {
		return r.start(ctx, known[len(known)-1])
	}
	return r.start(ctx, known[byName])
}

func (r *readers) start(ctx ingestor.Context, plugin ingestor.Plugin) (*host.Abilities, error) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if reader := r.started[plugin.Name]; reader != nil {
		return reader, nil
	}
	instance, options := plugin.New(), map[string]any{}
	for _, option := range host.DescribeOptions(instance) {
		if given := r.options[option.Name]; len(given) > 0 {
			options[option.Name] = given
		}
	}
	if err := host.DecodeOptions(plugin.Name, options, instance); err != nil {
		return nil, err
	}
	reader := host.AbilitiesOf(instance)
	if reader.Dataset == nil {
		return nil, fmt.Errorf("the reader %s gives no arrays; leave it out with --assets", plugin.Name)
	}
	if err := reader.Start(ctx); err != nil {
		return nil, err
	}
	if r.started == nil {
		r.started = map[string]*host.Abilities{}
	}
	r.started[plugin.Name] = reader
	return reader, nil
}

func (r *readers) close() (err error) {
	for _, reader := range r.started {
		err = errors.Join(err, reader.Close())
	}
	return err
}

// assetContext is a run as the reader of one asset sees it.
type assetContext struct {
	ingestor.Context
	uri     string
	isImage bool
}

// Options tells the reader of an image that its time is known, so that it does not look in the file's name.
func (c assetContext) Options() map[string]any {
	if c.isImage {
		return map[string]any{"time_from": "attribute:datetime"}
	}
	return map[string]any{}
}

// Open finds no sidecar beside a remote asset. Each would cost a request, and the item says what they would.
func (c assetContext) Open(item ingestor.Item) (ingestor.File, error) {
	if item.URI != c.uri && isRemote(c.uri) {
		return nil, storage.ErrNotFound
	}
	return c.Context.Open(item)
}
