package ingestor

import "time"

// DirectProduct is a product for the DirectZarr template: it declares the cube,
// and says where in it each item goes. Several items may make up one step.
type DirectProduct interface {
	Schema(ctx Context) (*Schema, error)
	// Time returns the time of the step that the item belongs to.
	Time(ctx Context, item Item) (time.Time, error)
	// Writes returns what the item contributes. Values are read on demand.
	Writes(ctx Context, item Item) ([]Write, error)
}

// Schema declares a cube.
type Schema struct {
	// TimeDim names the time dimension; the default is "time".
	TimeDim string
	Axis    TimeAxis
	Arrays  []Array
	Attrs   Attrs
}

// TimeAxis is a regular axis from Start to End, inclusive. Its zero value
// stands for the times found in the input.
type TimeAxis struct {
	Start, End time.Time
	Step       time.Duration
}

// Array declares one array of a cube.
type Array struct {
	Name string
	// Dims, Shape and Chunks describe one step, so they leave time out.
	Dims   []string
	Shape  []int
	Chunks []int
	Type   DataType
	Attrs  Attrs
	// Static marks an array with no time dimension, such as a coordinate.
	Static bool
}

// Write is an item's values for one array: for the item's step, or for all
// time if the array is static.
type Write struct {
	Array string
	// Region is the part written; nil is all of it.
	Region *Region
	// Data reads the values, indexed from the start of Region.
	Data Reader
}
