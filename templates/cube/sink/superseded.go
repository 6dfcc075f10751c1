package sink

import (
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/firecube/firecube/storage/zarr"
	"github.com/firecube/firecube/templates/cube/change"
)

const supersededDocument = "cube/superseded"

// superseded is the metadata that the last change set changed, added steps aside. Until that is
// published the store has the earlier metadata, which must not pass for another tool's edit.
type superseded struct {
	// Nodes are the arrays and groups that were rebuilt, reshaped or removed.
	Nodes []string `json:"nodes,omitempty"`
	// Attrs are the names of changed attributes, by node.
	Attrs map[string][]string `json:"attrs,omitempty"`
	// Lengths has the earlier length of each axis that has shrunk.
	Lengths map[int]int `json:"lengths,omitempty"`
}

func supersededBy(set *change.Set) superseded {
	s := superseded{Nodes: GoneGroups(set), Attrs: map[string][]string{}, Lengths: map[int]int{}}
	for axis, length := range set.Before.Lengths {
		if axis < len(set.After.Lengths) && set.After.Lengths[axis] < length {
			s.Lengths[axis] = length
		}
	}
	note := func(node string, before, after zarr.Attrs) {
		if names := differingAttrs(before, after); len(names) > 0 {
			s.Attrs[node] = names
		}
	}
	for _, old := range set.Before.Arrays {
		if set.Rebuilds(old.Path) || set.After.Array(old.Path).Outgrows(old) {
			s.Nodes = append(s.Nodes, old.Path)
		} else {
			note(old.Path, old.Zarr.Attrs, set.After.Array(old.Path).Zarr.Attrs)
		}
	}
	for group, attrs := range set.After.Groups {
		note(group, set.Before.Groups[group], attrs)
	}
	return s
}

// differingAttrs returns the names that only one side has, or that have other values.
func differingAttrs(a, b zarr.Attrs) (names []string) {
	for name := range maps.Keys(a) {
		if other, shared := b[name]; !shared || !sameValue(a[name], other) {
			names = append(names, name)
		}
	}
	for name := range maps.Keys(b) {
		if _, shared := a[name]; !shared {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// sameValue takes NaN for itself.
func sameValue(a, b any) bool {
	return reflect.DeepEqual(a, b) || fmt.Sprintf("%#v", a) == fmt.Sprintf("%#v", b)
}

// GoneGroups returns the paths of the groups that a change set removes.
func GoneGroups(set *change.Set) (gone []string) {
	for group := range set.Before.Groups {
		if _, stays := set.After.Groups[group]; !stays && group != "" {
			gone = append(gone, group)
		}
	}
	slices.Sort(gone)
	return gone
}
