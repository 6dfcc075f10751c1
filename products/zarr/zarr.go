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
		Summary: "Zarr v2 and v3 stores, as folders or zip files",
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
}

// Dataset describes a store from its nodes' own metadata, which unlike
// consolidated metadata cannot be out of date.
func (p *Product) Dataset(ctx ingestor.Context, item ingestor.Item) (*ingestor.Dataset, error) {
	store := &members{ctx, item.Members}
	hierarchy, err := store.load()
	if err != nil {
		return nil, err
	}
	dataset, scratch := hierarchy.Dataset(ctx, store), rawdata.NewScratch(ctx)
	adaptReaders(dataset, hierarchy, store, scratch)
	if dataset, err = p.Apply(dataset); err != nil {
		return nil, err
	}
	dataset.Release = scratch.Close
	return dataset, rawdata.CheckClaims(dataset, item.Size)
}

// adaptReaders has the variables read huge chunks in parts, and tell the versions of their values.
func adaptReaders(dataset *ingestor.Dataset, hierarchy *zarr.Hierarchy, store *members, scratch *rawdata.Scratch) {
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
			hugeChunks{store: store, scratch: scratch, name: name, array: array}.stream(v)
			if v.Data != nil {
				v.Data = &versioned{v.Data, store, name, array}
			}
		}
	}
}
