package wire

import (
	"fmt"
	"time"

	"github.com/firecube/firecube/ingestor"
)

// Schema is an ingestor.Schema.
type Schema struct {
	TimeDim string    `json:"time_dim,omitempty"`
	Start   time.Time `json:"start,omitzero"`
	End     time.Time `json:"end,omitzero"`
	// Step is in nanoseconds.
	Step   time.Duration   `json:"step,omitempty"`
	Arrays []Array         `json:"arrays"`
	Attrs  map[string]Attr `json:"attrs,omitempty"`
}

// Array is an ingestor.Array.
type Array struct {
	Name   string            `json:"name"`
	Dims   []string          `json:"dims"`
	Shape  []int             `json:"shape"`
	Chunks []int             `json:"chunks,omitempty"`
	Type   ingestor.DataType `json:"type"`
	Attrs  map[string]Attr   `json:"attrs,omitempty"`
	Static bool              `json:"static,omitempty"`
}

// Write is an ingestor.Write, whose values the method read_write reads.
type Write struct {
	Array  string           `json:"array"`
	Region *ingestor.Region `json:"region,omitempty"`
}

// EncodeSchema prepares a schema for sending.
func EncodeSchema(schema *ingestor.Schema) (*Schema, error) {
	attrs, err := encodeAttrs(schema.Attrs)
	if err != nil {
		return nil, err
	}
	axis := schema.Axis
	encoded := &Schema{TimeDim: schema.TimeDim, Start: axis.Start, End: axis.End, Step: axis.Step, Attrs: attrs}
	for _, a := range schema.Arrays {
		if attrs, err = encodeAttrs(a.Attrs); err != nil {
			return nil, fmt.Errorf("array %s: %w", a.Name, err)
		}
		encoded.Arrays = append(encoded.Arrays, Array{a.Name, a.Dims, a.Shape, a.Chunks, a.Type, attrs, a.Static})
	}
	return encoded, nil
}

// Decode returns the schema that was sent.
func (s *Schema) Decode() (*ingestor.Schema, error) {
	attrs, err := decodeAttrs(s.Attrs)
	if err != nil {
		return nil, err
	}
	axis := ingestor.TimeAxis{Start: s.Start, End: s.End, Step: s.Step}
	schema := &ingestor.Schema{TimeDim: s.TimeDim, Axis: axis, Attrs: attrs}
	for _, a := range s.Arrays {
		if attrs, err = decodeAttrs(a.Attrs); err != nil {
			return nil, fmt.Errorf("array %s: %w", a.Name, err)
		}
		schema.Arrays = append(schema.Arrays, ingestor.Array{
			Name: a.Name, Dims: a.Dims, Shape: a.Shape, Chunks: a.Chunks, Type: a.Type, Attrs: attrs, Static: a.Static,
		})
	}
	return schema, nil
}
