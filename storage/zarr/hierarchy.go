package zarr

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"runtime"
	"slices"
	"strings"
)

// Hierarchy describes a store's groups and arrays by their slash-separated
// paths; the root's is "". It survives a round trip through encoding/json.
type Hierarchy struct {
	// Format is 2 or 3.
	Format int `json:"format"`
	// Groups holds each group's attributes. The parents of any node are implied.
	Groups map[string]Attrs  `json:"groups"`
	Arrays map[string]*Array `json:"arrays"`
	// Unconsolidated leaves the members' metadata out of the root's document, in version 3.
	Unconsolidated bool `json:"-"`
	// Unreadable says why each array that Load left out cannot be described.
	Unreadable map[string]error `json:"-"`
}

// Document is one object of metadata.
type Document struct {
	Key  string
	Data []byte
	// Last marks the consolidated metadata, which readers go by. It is written
	// once the other documents are durable.
	Last bool
}

// Documents returns all metadata of the hierarchy, with the Last one at the end.
// The same hierarchy always gives the same bytes.
func (h *Hierarchy) Documents() ([]Document, error) {
	groups, err := h.allGroups()
	if err != nil {
		return nil, err
	}
	var documents object
	last := keyV3
	switch h.Format {
	case 2:
		last = keyConsolidated
		documents, err = h.documentsV2(groups)
	case 3:
		documents = h.documentsV3(groups)
	default:
		err = fmt.Errorf("there is no Zarr format %d; use 2 or 3", h.Format)
	}
	if err != nil {
		return nil, err
	}
	keys := slices.DeleteFunc(slices.Sorted(maps.Keys(documents)), func(key string) bool { return key == last })
	var list []Document
	for _, key := range append(keys, last) {
		data, err := encodeDocument(documents[key])
		if err != nil {
			return nil, fmt.Errorf("%s: %w", key, err)
		}
		list = append(list, Document{key, data, key == last})
	}
	return list, nil
}

// encodeDocument leaves <, > and & as they are, since netCDF-C reads no escape in a data type.
func encodeDocument(document any) ([]byte, error) {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", " ")
	err := encoder.Encode(document)
	return bytes.TrimSpace(text.Bytes()), err
}

// MetadataKeys returns the keys of the documents that describe one array.
func MetadataKeys(format int, name string) []string {
	if format == 2 {
		return []string{path.Join(name, keyArray), path.Join(name, keyAttrs)}
	}
	return []string{path.Join(name, keyV3)}
}

// GroupKeys returns the keys of the documents that describe one group.
func GroupKeys(format int, name string) []string {
	if format == 2 {
		return []string{path.Join(name, keyGroup), path.Join(name, keyAttrs), path.Join(name, keyConsolidated)}
	}
	return []string{path.Join(name, keyV3)}
}

// allGroups checks every node, and returns the groups with the implied ones.
func (h *Hierarchy) allGroups() (map[string]Attrs, error) {
	groups := map[string]Attrs{"": nil}
	maps.Copy(groups, h.Groups)
	for _, node := range slices.Concat(slices.Sorted(maps.Keys(h.Groups)), slices.Sorted(maps.Keys(h.Arrays))) {
		if node == "" {
			continue
		}
		parent := ""
		for name := range strings.SplitSeq(node, "/") {
			if err := CheckName(name); err != nil {
				return nil, err
			}
			groups[parent] = h.Groups[parent]
			parent = path.Join(parent, name)
		}
	}
	for name, a := range h.Arrays {
		if _, taken := groups[name]; taken {
			return nil, fmt.Errorf("%q cannot be both an array and a group; rename one or leave it out", name)
		}
		if err := a.Check(); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
	}
	if runtime.GOOS == "darwin" || runtime.GOOS == "windows" {
		return groups, checkCase(slices.Concat(slices.Sorted(maps.Keys(groups)), slices.Sorted(maps.Keys(h.Arrays))))
	}
	return groups, nil
}

func (h *Hierarchy) documentsV3(groups map[string]Attrs) object {
	documents, members := object{}, object{}
	for name, a := range h.Arrays {
		members[name] = a.documentV3()
		documents[path.Join(name, keyV3)] = members[name]
	}
	for name, attrs := range groups {
		if name != "" {
			members[name] = groupV3(attrs, object{})
			documents[path.Join(name, keyV3)] = groupV3(attrs, nil)
		}
	}
	if h.Unconsolidated {
		members = nil
	}
	documents[keyV3] = groupV3(groups[""], members)
	return documents
}

func (h *Hierarchy) documentsV2(groups map[string]Attrs) (object, error) {
	documents := object{}
	for name, a := range h.Arrays {
		array, attrs, err := a.documentsV2()
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		documents[path.Join(name, keyArray)], documents[path.Join(name, keyAttrs)] = array, attrs
	}
	for name, attrs := range groups {
		documents[path.Join(name, keyGroup)] = object{"zarr_format": 2}
		documents[path.Join(name, keyAttrs)] = toJSON(object(attrs))
	}
	documents[keyConsolidated] = object{"zarr_consolidated_format": 1, "metadata": maps.Clone(documents)}
	return documents, nil
}
