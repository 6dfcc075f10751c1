package adopt

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/firecube/firecube/chunkmanager"
	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/engine/contract"
	"github.com/firecube/firecube/storage"
	"github.com/firecube/firecube/storage/zarr"
	"github.com/firecube/firecube/templates/cube/model"
)

const (
	// Python Firecube renews a claim in this folder for as long as it writes.
	pythonClaims = chunkmanager.Folder + "/claims/"
	pythonLease  = 2 * time.Minute
)

// foreign is a store that another tool wrote. It is a product with one dataset.
type foreign struct {
	*zarr.Hierarchy
	job   *contract.Job
	store storage.Store
	sizes map[string]int64
}

// openForeign lists a store, and refuses arrays that could not be kept up.
func openForeign(job *contract.Job, store storage.Store, logged *model.Cube) (*foreign, error) {
	f := &foreign{job: job, store: store, sizes: map[string]int64{}}
	for object, err := range store.List(job.Context, "") {
		switch {
		case err != nil:
			return nil, err
		case strings.HasPrefix(object.Key, pythonClaims) && time.Since(object.ModTime) < pythonLease:
			return nil, errors.New("a run of Python Firecube holds a claim on it; wait until that has ended")
		case !strings.HasPrefix(object.Key, chunkmanager.Folder+"/"):
			f.sizes[object.Key] = object.Size
		}
	}
	var err error
	if f.Hierarchy, err = zarr.Load(job.Context, store, f.sizes); err != nil {
		return nil, err
	}
	if len(f.Unreadable) > 0 {
		path := slices.Min(slices.Collect(maps.Keys(f.Unreadable)))
		return nil, fmt.Errorf("%s: %w", path, f.Unreadable[path])
	}
	if f.Arrays[""] != nil {
		return nil, errors.New("it is a single array; name the group that holds it")
	}
	for _, path := range slices.Sorted(maps.Keys(f.Arrays)) {
		if known := logged.Array(path); known != nil && known.Foreign {
			continue
		}
		if err := checkForeign(f.Arrays[path]); err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
	}
	_, err = f.Documents()
	return f, errors.Join(err, f.checkLengths())
}

func (f *foreign) has(key string) bool {
	_, stored := f.sizes[key]
	return stored
}

// checkLengths finds an append that was interrupted between two arrays.
func (f *foreign) checkLengths() error {
	type dimension struct{ group, name string }
	type use struct {
		path   string
		length int
	}
	first := map[dimension]use{}
	for _, path := range slices.Sorted(maps.Keys(f.Arrays)) {
		group, _ := zarr.Split(path)
		for d, name := range f.Arrays[path].Dims {
			own := use{path, f.Arrays[path].Shape[d]}
			if other, known := first[dimension{group, name}]; !known {
				first[dimension{group, name}] = own
			} else if other.length != own.length && name != "" {
				return fmt.Errorf("%s has %d values along %s, but %s has %d; "+
					"resize the shorter arrays to the longer length, which leaves their new steps missing",
					path, own.length, name, other.path, other.length)
			}
		}
	}
	return nil
}

func checkForeign(a *zarr.Array) error {
	chain, err := a.Chain()
	if err != nil {
		return err
	}
	switch {
	case len(a.Dims) != len(a.Shape) || slices.Contains(a.Dims, ""):
		return copyInstead(errors.New("it does not name its dimensions"))
	case chain.CanEncode() != nil:
		return copyInstead(chain.CanEncode())
	}
	return a.CheckCount()
}

func copyInstead(cause error) error {
	return fmt.Errorf("%w; copy the cube into a new one with `firecube ingest zarr`", cause)
}

func (f *foreign) Dataset(ctx ingestor.Context, _ ingestor.Item) (*ingestor.Dataset, error) {
	return f.Hierarchy.Dataset(ctx, f.store), nil
}

// outdated returns the metadata that no run here writes, such as a group's own
// .zmetadata. Readers of it would never see the cube grow.
func (f *foreign) outdated() []string {
	documents, _ := f.Documents() // it has succeeded before
	kept := map[string]bool{}
	for _, document := range documents {
		kept[document.Key] = true
	}
	var keys []string
	for key := range f.sizes {
		node, _ := zarr.Split(key)
		if _, isGroup := f.Groups[node]; zarr.IsMetadata(key) && !kept[key] && (isGroup || f.Arrays[node] != nil) {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	return keys
}

// isEmpty reports whether a box of an array holds nothing but its fill value.
func (f *foreign) isEmpty(path string, box ingestor.Region) (bool, error) {
	a := f.Arrays[path]
	reader, err := zarr.NewReader(f.job.Context, f.store, path, a)
	if err != nil {
		return false, err
	}
	for position, object := range box.Chunks(a.ObjectShape()) {
		if !f.has(a.Key(path, position)) {
			continue
		}
		for _, chunk := range object.Intersect(box).Chunks(a.Chunks) {
			if empty, err := holdsFill(reader, a, chunk.Intersect(box)); !empty {
				return false, err
			}
		}
	}
	return true, nil
}

func holdsFill(reader *zarr.Reader, a *zarr.Array, part ingestor.Region) (bool, error) {
	if a.Type == ingestor.String {
		texts := make([]string, part.Len())
		err := reader.ReadText(part, texts)
		return err == nil && !slices.ContainsFunc(texts, func(text string) bool { return text != string(a.Fill) }), err
	}
	values := make([]byte, part.Len()*a.Type.Size())
	err := reader.Read(part, values)
	return err == nil && a.IsFill(values), err
}
