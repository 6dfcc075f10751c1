package model

import (
	"encoding/json"
	"fmt"
	"iter"
	"maps"
	"slices"
	"sync"

	"github.com/zeebo/xxh3"

	"github.com/firecube/firecube/ingestor"
)

// Footprint is what an item has at each of its steps: some parts of some arrays.
// Items that are alike share one. It is never changed in place.
type Footprint struct {
	parts map[string][]ingestor.Region

	once     sync.Once
	document []byte
	id       string
}

// NewFootprint takes disjoint parts by the path of their array.
func NewFootprint(parts map[string][]ingestor.Region) *Footprint { return &Footprint{parts: parts} }

// ID is equal for footprints that list the same parts.
func (f *Footprint) ID() string {
	f.once.Do(func() {
		spelled := make(map[string]string, len(f.parts))
		for path, parts := range f.parts {
			if len(parts) > 0 {
				spelled[path] = spellParts(parts)
			}
		}
		f.document, _ = json.Marshal(spelled) // cannot fail on texts
		f.id = fmt.Sprintf("%016x", xxh3.Hash(f.document))
	})
	return f.id
}

// IsEmpty reports whether the footprint has no array.
func (f *Footprint) IsEmpty() bool { return len(f.parts) == 0 }

// Paths yields the arrays, in no set order.
func (f *Footprint) Paths() iter.Seq[string] { return maps.Keys(f.parts) }

// Has reports whether the footprint has any of an array.
func (f *Footprint) Has(path string) bool {
	_, found := f.parts[path]
	return found
}

// HasAny reports whether one of the footprint's arrays passes a test.
func (f *Footprint) HasAny(test func(path string) bool) bool {
	for path := range f.parts {
		if test(path) {
			return true
		}
	}
	return false
}

// Parts returns what the footprint has of an array.
func (f *Footprint) Parts(path string) []ingestor.Region { return f.parts[path] }

// Meets reports whether the footprint has anything within a part of an array.
func (f *Footprint) Meets(path string, part ingestor.Region) bool {
	return slices.ContainsFunc(f.parts[path], func(own ingestor.Region) bool { return Meet(own, part) })
}

// Only returns the footprint with just the arrays that pass a test.
func (f *Footprint) Only(keep func(path string) bool) *Footprint {
	parts := maps.Clone(f.parts)
	maps.DeleteFunc(parts, func(path string, _ []ingestor.Region) bool { return !keep(path) })
	if len(parts) == len(f.parts) {
		return f
	}
	return NewFootprint(parts)
}

// Without returns what the footprint has and another has not. It is f itself if they share nothing.
func (f *Footprint) Without(other *Footprint) *Footprint {
	var rest map[string][]ingestor.Region
	for path, holes := range other.parts {
		if !slices.ContainsFunc(holes, func(hole ingestor.Region) bool { return f.Meets(path, hole) }) {
			continue
		}
		if rest == nil {
			rest = maps.Clone(f.parts)
		}
		rest[path] = Subtract(rest[path], holes...)
		if len(rest[path]) == 0 {
			delete(rest, path)
		}
	}
	if rest == nil {
		return f
	}
	return NewFootprint(rest)
}
