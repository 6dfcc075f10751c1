package meaning

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/zeebo/xxh3"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
)

// note stands for an attribute that describes a variable, such as long_name or a file's mean.
type note struct {
	name string
	// digest is disputed if items differ in it.
	digest uint64
	// partial says that only some items have it.
	partial bool
}

const disputed = 0

// notes are sorted by name.
type notes []note

// join keeps what both say alike. Since a cube never gains a note, one that was dropped cannot come back.
func (n notes) join(other notes) notes {
	if slices.Equal(n, other) {
		return n
	}
	return slices.DeleteFunc(slices.Clone(n), func(one note) bool { return !slices.Contains(other, one) })
}

// merge describes several items at once. Unlike join, it still tells a note that differs from one that is absent.
func (n notes) merge(other notes) notes {
	if slices.Equal(n, other) {
		return n
	}
	merged := slices.SortedFunc(slices.Values(slices.Concat(n, other)), byName)
	merged = slices.CompactFunc(merged, func(a, b note) bool { return a.name == b.name })
	for i, one := range merged {
		own, isOwn := n.find(one.name)
		theirs, isTheirs := other.find(one.name)
		merged[i].partial = !isOwn || !isTheirs || own.partial || theirs.partial
		if isOwn && isTheirs && own.digest != theirs.digest {
			merged[i].digest = disputed
		}
	}
	return merged
}

func (n notes) find(name string) (note, bool) {
	if i, found := slices.BinarySearchFunc(n, note{name: name}, byName); found {
		return n[i], true
	}
	return note{}, false
}

func byName(a, b note) int { return strings.Compare(a.name, b.name) }

// decodingAttr is an attribute outside CF that a reader needs in order to decode values.
type decodingAttr struct {
	name string
	// spelled is what is compared, and json is what a user would give as the value.
	spelled, json string
}

func decodingOf(attrs ingestor.Attrs) (decoding []decodingAttr) {
	for name := range attrs {
		if kindOf(name) == decodes {
			text, _ := json.Marshal(attrs[name]) // NaN has none, and the advice then lacks it
			decoding = append(decoding, decodingAttr{name, cf.SpellAttribute(attrs, name), string(text)})
		}
	}
	slices.SortFunc(decoding, func(a, b decodingAttr) int { return strings.Compare(a.name, b.name) })
	return decoding
}

// notesOf returns the attributes for which no other part of a Meaning or a Form answers.
func notesOf(attrs ingestor.Attrs) notes {
	described := make(notes, 0, len(attrs))
	for name := range attrs {
		if kindOf(name) == describes {
			described = append(described, note{name: name, digest: digestOf(attrs, name)})
		}
	}
	slices.SortFunc(described, byName)
	return described
}

// digestOf is the same for a value before and after it has been through JSON.
func digestOf(attrs ingestor.Attrs, name string) uint64 {
	if text, isText := attrs[name].(string); isText {
		return xxh3.HashString(text)
	}
	var spelled []byte
	for _, number := range cf.Numbers(attrs, name) {
		spelled = append(strconv.AppendFloat(spelled, number, 'g', -1, 64), ' ')
	}
	if spelled == nil {
		return xxh3.HashString(fmt.Sprint(attrs[name]))
	}
	return xxh3.Hash(spelled[:len(spelled)-1])
}

// checkDecoding refuses an item whose values would be decoded wrongly by the cube's attributes.
func checkDecoding(cube, item []decodingAttr, path string, advise func(name, json string) string) error {
	find := func(list []decodingAttr, name string) decodingAttr {
		if i := slices.IndexFunc(list, func(a decodingAttr) bool { return a.name == name }); i >= 0 {
			return list[i]
		}
		return decodingAttr{name: name, spelled: "none", json: "null"}
	}
	if slices.Equal(cube, item) {
		return nil
	}
	for _, attr := range slices.Concat(item, cube) {
		if own, theirs := find(item, attr.name), find(cube, attr.name); own.spelled != theirs.spelled {
			return fmt.Errorf("%s has %s=%.80s, but the cube's has %[2]s=%.80[4]s, "+
				"and one attribute cannot decode both; "+
				"ingest it into another target or, if that says nothing of the values, %[5]s",
				path, attr.name, own.spelled, theirs.spelled, advise(attr.name, theirs.json))
		}
	}
	return nil
}

type kind int

const (
	// handled attributes are joined by rules of their own, refer to other variables, or are derived.
	handled kind = iota
	decodes
	describes
)

var handledNames = slices.Concat(termNames[:], cf.RangeNames, cf.EncodingNames, []string{
	"units", "calendar", "dtype",
	"flag_values", "flag_masks", "flag_meanings",
	"coordinates", "grid_mapping", "bounds", "climatology", "ancillary_variables", "cell_measures", "formula_terms",
	"_Encoding", "axis", "cf_role", "compress", "sample_dimension", "instance_dimension", "_CRS", "zarr_conventions",
	undecodedName,
})

// kinds remembers the names, since each file of a series has the same.
var kinds sync.Map

func kindOf(name string) kind {
	if known, ok := kinds.Load(name); ok {
		return known.(kind)
	}
	found := describes
	switch {
	case slices.Contains(handledNames, name), strings.HasPrefix(name, "spatial:"), strings.HasPrefix(name, "proj:"):
		found = handled
	case cf.IsPrivateDecoding(name):
		found = decodes
	}
	kinds.Store(name, found)
	return found
}
