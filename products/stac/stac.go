// Package stac is the product that reads SpatioTemporal Asset Catalogs. Each STAC item is an item of the run, and
// its assets are variables. The files themselves are read by the products that the registry has for their formats.
package stac

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
)

const productName = "stac"

var extensions = []string{".json", ".geojson"}

func init() {
	ingestor.Register(ingestor.Plugin{
		Name:       productName,
		Kind:       ingestor.KindProduct,
		Summary:    "The assets of STAC items, catalogues and API searches, into a Zarr cube",
		Extensions: extensions,
		Recognize:  func(head []byte) bool { return stacHead.Match(head) },
		New:        func() any { return new(Product) },
	})
}

// stacHead matches a JSON object with any key that gives STAC away, since stac_version may come late.
var stacHead = regexp.MustCompile(`(?s)^\W{0,64}\{.*("stac_version"|"stac_extensions"|"assets"\s*:|api\.stacspec\.org)`)

// Product reads STAC. The option bbox belongs to every run, and this product also searches by it.
type Product struct {
	Assets        []string `option:"assets" shapes:"selection" help:"The assets to read, by key or by a band's common name, such as red,nir. The default is all that hold data."`
	DropVariables []string `option:"drop_variables" shapes:"exclusion" help:"Leave out these variables."`
	Collections   []string `option:"collections" shapes:"hint" help:"Take only the items of these collections."`
	TimeRange     string   `option:"time_range" help:"Take only the items of a period, such as 2024-06, 2024-06-01/2024-08-31 or 2024-06-01/.."`
	Query         Query    `option:"query" shapes:"hint" help:"Take only the items whose properties fit, as in {\"eo:cloud_cover\":{\"lt\":20}}."`
	MaxItems      int      `option:"max_items" help:"Stop looking after this many items, as for a trial."`
	ReadHeaders   bool     `option:"read_headers" shapes:"hint" help:"Take each asset's grid and type from its file, for a catalogue that misstates them. Planning then opens every asset."`
	Packing       []string `option:"packing" shapes:"reading" help:"For HDF assets, what scale_factor and add_offset mean where a file leaves that in doubt: cf, hdf4, divide or raw."`

	period  *cf.TimeRange
	readers readers
	// selection applies DropVariables.
	selection cf.Selection

	mutex sync.Mutex
	// scenes are those of the last discovery, by the URIs of their items.
	scenes map[string]*scene
}

// KeepInputs lets expressions read the assets that drop_variables leaves out.
func (p *Product) KeepInputs(inputs, results []string) (isDropped func(result string) bool) {
	return p.selection.KeepInputs(inputs, results)
}

// Validate checks the options, and notes those that go to the readers of assets.
func (p *Product) Validate() error {
	if p.MaxItems < 0 {
		return errors.New("--max-items must be 1 or more")
	}
	p.selection.DropVariables = p.DropVariables
	dropped := slices.DeleteFunc(slices.Clone(p.DropVariables), func(name string) bool {
		return slices.Contains(p.selection.Inputs(), name)
	})
	p.readers.options = map[string][]string{"drop_variables": dropped, "packing": p.Packing}
	if p.TimeRange == "" {
		return nil
	}
	// STAC writes an open end as two dots, which SplitRange would take for a second separator.
	from, to, isRange := cf.SplitRange(strings.NewReplacer("../", "/", "/..", "/").Replace(p.TimeRange))
	if !isRange {
		from, to = p.TimeRange, p.TimeRange
	}
	period, err := cf.Standard.ParseRange(from, to)
	if err != nil {
		return fmt.Errorf("time_range: %w; write it as 2024-06-01/2024-08-31", err)
	}
	p.period = &period
	return nil
}

// Close closes the products that have read assets.
func (p *Product) Close() error { return p.readers.close() }

// Discover reads the catalogues, and opens no asset.
func (p *Product) Discover(ctx ingestor.Context, inputs []string) ([]ingestor.Item, error) {
	fetcher := ingestor.FetcherOf(ctx)
	if fetcher == nil || len(inputs) == 0 {
		return nil, errors.New("give a STAC item, a catalogue or an API with -i")
	}
	w := &walk{
		ctx: ctx, fetcher: fetcher, product: p,
		wanted: criteria{
			collections: p.Collections, box: boxOf(ctx.Options()["bbox"]), period: p.period, query: p.Query,
		},
		scenes: map[string]*scene{}, visited: map[string]bool{}, names: map[string]bool{},
	}
	for _, input := range inputs {
		if err := w.input(input); err != nil {
			return nil, err
		}
	}
	if err := p.checkAssets(w); err != nil {
		return nil, err
	}
	var items []ingestor.Item
	for _, uri := range slices.Sorted(maps.Keys(w.scenes)) {
		items = append(items, w.scenes[uri].item)
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.scenes = w.scenes
	return items, nil
}

// checkAssets refuses a name that none of the items has. One item may well lack an asset.
func (p *Product) checkAssets(w *walk) error {
	known := slices.Sorted(maps.Keys(w.names))
	if len(known) == 0 {
		return nil
	}
	for _, name := range p.Assets {
		if !w.names[name] {
			return fmt.Errorf("assets: no item has an asset '%s'%s", name, ingestor.DidYouMean(name, known))
		}
	}
	if len(w.scenes) == 0 {
		return fmt.Errorf("no asset of these items is marked as data of a format that is built in; "+
			"name some with --assets, among %s", strings.Join(known, ", "))
	}
	return nil
}

// Dataset describes an item by what the catalogue says of it, and opens only the assets of which it says too little.
func (p *Product) Dataset(ctx ingestor.Context, item ingestor.Item) (*ingestor.Dataset, error) {
	p.mutex.Lock()
	s := p.scenes[item.URI]
	p.mutex.Unlock()
	if s == nil {
		return nil, errors.New("it is no longer in the catalogue")
	}
	if s.fault != nil {
		return nil, s.fault
	}
	dataset, err := p.assemble(ctx, s)
	if err != nil {
		return nil, err
	}
	return p.selection.Apply(dataset)
}
