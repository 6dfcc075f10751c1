package zarr

import (
	"encoding/json"
	"path"
)

// Node is one group or array, as its own metadata describes it.
type Node struct {
	Attrs Attrs
	// Array is nil for a group.
	Array *Array
}

// NodeKeys returns the keys of the documents that may describe a group or an array.
func NodeKeys(format int, name string) []string {
	if format == 2 {
		return []string{path.Join(name, keyGroup), path.Join(name, keyArray), path.Join(name, keyAttrs)}
	}
	return []string{path.Join(name, keyV3)}
}

// CheckDocument reports whether a document is JSON, as Python writes it, within the limits.
func CheckDocument(document []byte) error {
	if err := checkSize(map[string]json.RawMessage{"it": document}); err != nil {
		return err
	}
	return unmarshal(document, &object{})
}

// ParseNode reads a node from documents by key. It gives ErrNoMetadata if they do not describe it.
func ParseNode(format int, name string, documents map[string][]byte) (*Node, error) {
	own := map[string]json.RawMessage{}
	for _, key := range NodeKeys(format, name) {
		if document, found := documents[key]; found {
			own[key] = document
		}
	}
	if err := checkSize(own); err != nil {
		return nil, err
	}
	h := &Hierarchy{Groups: map[string]Attrs{}, Arrays: map[string]*Array{}, Unreadable: map[string]error{}}
	err := ErrNoMetadata
	if document := own[path.Join(name, keyV3)]; document != nil {
		err = h.addV3(name, document)
	} else if isArray := own[path.Join(name, keyArray)] != nil; isArray || own[path.Join(name, keyGroup)] != nil {
		err = h.addV2(name, isArray, own)
	}
	switch {
	case err != nil:
		return nil, err
	case h.Unreadable[name] != nil:
		return nil, h.Unreadable[name]
	case h.Arrays[name] != nil:
		return &Node{h.Arrays[name].Attrs, h.Arrays[name]}, nil
	}
	return &Node{Attrs: h.Groups[name]}, nil
}
