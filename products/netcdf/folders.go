package netcdf

import (
	"errors"
	"fmt"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/products/formats/rawdata"
)

// FoldersName is the name of the product that merges the NetCDF files of each folder.
const FoldersName = "netcdf_folders"

func init() {
	ingestor.Register(ingestor.Plugin{
		Name:       FoldersName,
		Kind:       ingestor.KindProduct,
		Summary:    "Folders of NetCDF files that belong together, such as *.SEN3, each merged into one item",
		Extensions: extensions,
		New:        func() any { return new(Folders) },
	})
}

// Folders reads the NetCDF files of each folder or archive as one item.
type Folders struct{ Product }

// Group joins the files of each folder.
func (*Folders) Group(_ ingestor.Context, files []ingestor.Item) (items []ingestor.Item, _ error) {
	places := map[string]int{}
	for _, file := range files {
		uri := folderOf(file)
		if _, isKnown := places[uri]; !isKnown {
			places[uri] = len(items)
			items = append(items, ingestor.Item{URI: uri, Name: nameOf(uri)})
		}
		item := &items[places[uri]]
		item.Members = append(item.Members, file)
	}
	for _, item := range items {
		slices.SortFunc(item.Members, func(a, b ingestor.Item) int { return strings.Compare(a.Name, b.Name) })
	}
	return items, nil
}

// folderOf returns the URI of the folder or archive that a file lies in.
func folderOf(file ingestor.Item) string {
	parent := func(uri string) string { return uri[:max(strings.LastIndex(uri, "/"), 0)] }
	folder, isArchive := strings.CutSuffix(parent(file.URI), "!")
	// A compressed file is the one member of an archive that is named after it.
	if isArchive && strings.HasPrefix(nameOf(folder), file.Name+".") {
		return strings.TrimSuffix(parent(folder), "!")
	}
	return folder
}

func nameOf(uri string) string {
	if name, err := url.PathUnescape(path.Base(uri)); err == nil {
		return name
	}
	return path.Base(uri)
}

// Dataset reads the headers of a folder's files, and merges them.
func (p *Folders) Dataset(ctx ingestor.Context, item ingestor.Item) (*ingestor.Dataset, error) {
	defer p.WarnOfText(ctx)
	files := item.Members
	if len(files) == 0 {
		files = []ingestor.Item{item}
	}
	var opened []*ingestor.Dataset
	root := &ingestor.Dataset{Attrs: ingestor.Attrs{}, Release: func() (err error) {
		for _, dataset := range opened {
			err = errors.Join(err, dataset.Close())
		}
		return err
	}}
	merged := merger{root: root}
	for _, file := range files {
		dataset, err := rawdata.OpenItem(ctx, file, open)
		if err == nil {
			opened = append(opened, dataset)
			err = merged.add(strings.TrimSuffix(file.Name, path.Ext(file.Name)), dataset)
		}
		if err != nil {
			return nil, errors.Join(fmt.Errorf("%s: %w", file.Name, err), root.Close())
		}
	}
	merged.renameDisputed()
	return p.prepare(root)
}
