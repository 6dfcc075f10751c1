package table

import (
	"bytes"
	"encoding/json"
	"slices"
	"sync/atomic"
)

// decodedParts are parts beside the documents that they were decoded from, by key. They are never changed.
type decodedParts map[string]decodedPart

type decodedPart struct {
	document json.RawMessage
	part     Part
}

// lastDecoded holds the parts of the latest load. A run loads the table several times for
// each commit, and decoding thousands of unchanged parts again would be most of its work.
var lastDecoded atomic.Pointer[decodedParts]

// decode returns the part that a document describes, and adds it to d.
func (d decodedParts) decode(key string, document json.RawMessage) (Part, error) {
	var known decodedPart
	if last := lastDecoded.Load(); last != nil {
		known = (*last)[key]
	}
	if known.document == nil || !bytes.Equal(known.document, document) {
		known = decodedPart{document, Part{Key: key}}
		if err := json.Unmarshal(document, &known.part); err != nil {
			return Part{}, err
		}
	}
	d[key] = known
	part := known.part
	part.Items = slices.Clone(part.Items)
	return part, nil
}
