// Package zarr is the product that reads existing Zarr stores, to rechunk, shard,
// move or merge them.
package zarr

import (
	"bytes"
	"path"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/products/formats/rawdata"
	"github.com/firecube/firecube/storage/zarr"
)

func init() {
	ingestor.Register(ingestor.Plugin{
		Name:    "zarr",
		Kind:    ingestor.KindProduct,
		Summary: "Zarr v2 and v3 stores and Icechunk repositories, as folders or zip files",
		Folders: []string{".zarr"},
		Recognize: func(head []byte) bool {
			return bytes.Contains(head, []byte(`"zarr_format"`))
		},
		New: func() any { return &Product{} },
	})
}

// Product reads each store as one item.
type Product struct {
	cf.Selection
	VirtualSources []string `option:"virtual_sources" help:"The folders or URL prefixes below which an Icechunk repository's virtual chunks may be read."`
}

// Validate refuses a virtual source that is no folder.
func (p *Product) Validate() error {
	_, err := trustedFolders(p.VirtualSources)
	return err
}

func (p *Product) open(ctx ingestor.Context, item ingestor.Item) (store, error) {
	if !isRepository(item) {
		return &members{ctx, item.Members}, nil
	}
	trusted, err := trustedFolders(p.VirtualSources)
	if err != nil {
		return nil, err
	}
	return openSnapshot(ctx, item, trusted)
}

// Dataset describes a store from its nodes' own metadata, which unlike
// consolidated metadata cannot be out of date.
func (p *Product) Dataset(ctx ingestor.Context, item ingestor.Item) (*ingestor.Dataset, error) {
	store, err := p.open(ctx, item)
	if err != nil {
		return nil, err
	}
	size, err := store.size(ctx)
	if err != nil {
		return nil, err
	}
	hierarchy, err := store.load(ctx)
	if err != nil {
		return nil, err
	}
	dataset, scratch := hierarchy.Dataset(ctx, store), rawdata.NewScratch(ctx)
	adaptReaders(ctx, dataset, hierarchy, store, scratch)
	if dataset, err = p.Apply(dataset); err != nil {
		return nil, err
	}
	dataset.Release = scratch.Close
	return dataset, rawdata.CheckClaims(dataset, size)
}

// adaptReaders has the variables read huge chunks in parts, and tell the versions of their values.
func adaptReaders(
	ctx ingestor.Context, dataset *ingestor.Dataset, hierarchy *zarr.Hierarchy, store store, scratch *rawdata.Scratch,
) {
	for at, group := range dataset.Walk("") {
		for _, v := range group.Variables {
			if v.Unsupported != nil {
				continue
			}
			name := path.Join(at, v.Name)
			if hierarchy.Arrays[""] != nil { // the store is one array
				name = ""
			}
			array := hierarchy.Arrays[name]
			hugeChunks{ctx: ctx, store: store, scratch: scratch, name: name, array: array}.stream(v)
			if v.Data != nil {
				v.Data = &versioned{v.Data, ctx, store, name, array}
			}
		}
	}
}
