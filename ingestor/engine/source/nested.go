package source

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"sync"

	"github.com/firecube/firecube/ingestor"
)

// nesting is an archive's depth, and what is left of the limits of the outermost one.
type nesting struct {
	depth int
	*allowance
}

type allowance struct {
	mutex                 sync.Mutex
	limit, bytes, members int64
}

func (a *allowance) spend(entries []entry) error {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	if a.members += int64(len(entries)); a.members > maxMembers {
		return fmt.Errorf("the archive holds more than %d files; %s", maxMembers, unpackAdvice)
	}
	for _, entry := range entries {
		if a.bytes += entry.Size; a.bytes > a.limit {
			return tooLarge(a.limit)
		}
	}
	return nil
}

var errTooDeep = fmt.Errorf("archives are nested more than %d deep; %s", maxNesting, unpackAdvice)

// lookInto returns the items in an archive, or else the archive itself, noted as broken.
func (d *discovery) lookInto(ctx context.Context, f file, outer listing) ([]file, error) {
	packing, stem := packingOf(f.Name)
	a := &archive{f.Item, packing}
	within := &nesting{1, &allowance{limit: expansionLimit(f.Size)}}
	if outer.within != nil {
		within = &nesting{outer.within.depth + 1, outer.within.allowance}
	}
	in := listing{
		uri: f.URI + "!/", real: f.real + "!/", trail: outer.trail + f.key + "/", name: f.Name, within: within,
	}
	d.broken.values.Delete(f.URI)

	// A compressed file keeps its stored size and time: its own are not known without expanding it.
	entries, err := []entry{{Name: stem, Size: f.Size, ModTime: f.ModTime, ETag: f.ETag}}, error(nil)
	if within.depth > maxNesting {
		err = errTooDeep
	} else if !packing.single() {
		if entries, err = d.list(ctx, a); err == nil {
			err = within.spend(entries)
		}
	}
	if err == nil {
		named := packing.single() && (f.named || d.filters.spellOut(outer.trail+f.key))
		err = d.enter(&in, a, entries, named)
	}
	if err != nil && ctx.Err() == nil {
		d.broken.set(f.URI, err)
		return []file{f}, nil
	}
	if err != nil {
		return nil, ctx.Err()
	}
	return d.choose(ctx, in)
}

// enter fills the listing of an archive and notes where its members are.
func (d *discovery) enter(in *listing, a *archive, entries []entry, named bool) error {
	seen := map[string]bool{}
	// The last member of a name counts, since that is how tar and Zarr's writers replace one.
	replaces := a.tar || slices.Contains(d.query.Folders, ".zarr")
	for _, entry := range slices.Backward(entries) {
		if seen[entry.Name] && !replaces {
			return errors.New("the zip holds two files named " + entry.Name + "; " + unpackAdvice)
		}
		if !seen[entry.Name] && entry.Name != "" && (named || !d.query.skipsAny(entry.Name)) {
			item := ingestor.Item{
				URI: in.uri + entry.Name, Name: path.Base(entry.Name),
				Size: entry.Size, ModTime: entry.ModTime, ETag: entry.ETag,
			}
			in.files = append(in.files, file{Item: item, key: entry.Name, real: in.real + entry.Name, named: named})
			d.noteSidecar(in, infoOf(entry.Name, item))
			d.packed.set(item.URI, packed{a, entry.Position, entry.Size})
			seen[entry.Name] = true
		}
	}
	return nil
}
