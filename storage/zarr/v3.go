package zarr

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
)

const keyV3 = "zarr.json"

// nodeV3 is the zarr.json of an array or a group.
type nodeV3 struct {
	Format       int      `json:"zarr_format"`
	NodeType     string   `json:"node_type"`
	Attributes   object   `json:"attributes"`
	Shape        []int    `json:"shape"`
	DataType     Codec    `json:"data_type"`
	ChunkGrid    Codec    `json:"chunk_grid"`
	Keys         Codec    `json:"chunk_key_encoding"`
	FillValue    any      `json:"fill_value"`
	Codecs       []Codec  `json:"codecs"`
	Dims         []string `json:"dimension_names"`
	Transformers []Codec  `json:"storage_transformers"`
}

var fieldsV3 = []string{
	"zarr_format", "node_type", "attributes", "shape", "data_type", "chunk_grid", "chunk_key_encoding",
	"fill_value", "codecs", "dimension_names", "storage_transformers", "consolidated_metadata",
}

func parseNodeV3(document []byte) (*nodeV3, error) {
	var node nodeV3
	if err := unmarshal(document, &node); err != nil {
		return nil, err
	}
	if node.Format != 3 || node.NodeType != "array" && node.NodeType != "group" {
		return nil, fmt.Errorf("zarr_format %d with node_type %q is not supported", node.Format, node.NodeType)
	}
	var fields map[string]json.RawMessage
	if err := unmarshal(document, &fields); err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		if slices.Contains(fieldsV3, name) {
			continue
		}
		extension := struct {
			MustUnderstand bool `json:"must_understand"`
		}{true}
		if json.Unmarshal(fields[name], &extension) != nil || extension.MustUnderstand {
			return nil, fmt.Errorf("the extension %q is not supported", name)
		}
	}
	return &node, nil
}

func (n *nodeV3) array() (*Array, error) {
	a := &Array{Shape: n.Shape, Dims: n.Dims, Chunks: n.ChunkGrid.numbers("chunk_shape"), Codecs: n.Codecs}
	switch {
	case n.Shape == nil || n.FillValue == nil:
		return nil, errors.New("it has no shape or no fill_value")
	case n.ChunkGrid.Name != "regular":
		return nil, fmt.Errorf("the chunk grid %q is not supported", n.ChunkGrid.Name)
	case len(n.Transformers) > 0:
		return nil, fmt.Errorf("the storage transformer %q is not supported", n.Transformers[0].Name)
	}
	var err error
	switch n.Keys.Name {
	case "default":
		a.Keys, err = keyEncoding(true, n.Keys.text("separator", "/"))
	case "v2":
		a.Keys, err = keyEncoding(false, n.Keys.text("separator", "."))
	default:
		err = fmt.Errorf("the chunk key encoding %q is not supported", n.Keys.Name)
	}
	if err == nil && len(n.Codecs) == 1 && n.Codecs[0].Name == "sharding_indexed" {
		err = a.setSharding(n.Codecs[0])
	}
	if err := errors.Join(err, a.setTypeV3(n.DataType)); err != nil {
		return nil, err
	}
	isBytes := func(c Codec) bool { return c.Name == "bytes" }
	if i := slices.IndexFunc(a.Codecs, isBytes); i >= 0 && a.element().word == 1 {
		a.Codecs[i] = bytesCodec(false) // writers differ on whether single bytes have an order
	}
	a.setAttrs(n.Attributes)
	if err := a.setFill(fromJSON(n.FillValue)); err != nil {
		return nil, err
	}
	a.allowEmptyChunks()
	return a, a.Check()
}

func (a *Array) documentV3() object {
	keys, codecs := "v2", a.Codecs
	if a.Keys.prefixed() {
		keys = "default"
	}
	if a.Shards != nil {
		codecs = []Codec{a.shardingCodec()}
	}
	document := object{
		"zarr_format": 3, "node_type": "array", "shape": toJSON(a.Shape), "data_type": a.typeV3(),
		"chunk_grid":         Codec{"regular", object{"chunk_shape": toJSON(a.ObjectShape())}},
		"chunk_key_encoding": Codec{keys, object{"separator": a.Keys.separator()}},
		"fill_value":         a.fillJSON(3), "codecs": codecs, "attributes": a.attrsV3(),
	}
	if len(a.Dims) > 0 {
		names := make([]any, len(a.Dims))
		for d, name := range a.Dims {
			if name != "" {
				names[d] = name
			}
		}
		document["dimension_names"] = names
	}
	return document
}

// groupV3 is a group's document, with the consolidated metadata of members unless that is nil.
func groupV3(attrs Attrs, members object) object {
	document := object{"zarr_format": 3, "node_type": "group", "attributes": toJSON(object(attrs))}
	if members != nil {
		document["consolidated_metadata"] = object{"kind": "inline", "must_understand": false, "metadata": members}
	}
	return document
}

// Document returns the array's own metadata in version 3.
func (a *Array) Document() ([]byte, error) {
	if err := a.Check(); err != nil {
		return nil, err
	}
	return encodeDocument(a.documentV3())
}
