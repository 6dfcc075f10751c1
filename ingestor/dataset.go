package ingestor

import (
	"encoding/binary"
	"fmt"
	"iter"
	"path"
)

// Dataset is what one item holds, in the NetCDF data model with CF conventions.
// Building one reads headers only; values are read on demand.
type Dataset struct {
	// Name is a group's name within its parent, and empty for the root.
	Name      string
	Attrs     Attrs
	Variables []*Variable
	Groups    []*Dataset
	// Time names the variable that holds the item's times, where the product
	// knows it. Otherwise it is found by the CF conventions.
	Time string
	// Release frees what the variables read from. Only the root's is called.
	Release func() error
}

// Close releases the dataset; its variables cannot be read afterwards.
func (d *Dataset) Close() error {
	if d.Release == nil {
		return nil
	}
	return d.Release()
}

// Variable returns the variable of that name in this group, or nil.
func (d *Dataset) Variable(name string) *Variable {
	for _, v := range d.Variables {
		if v.Name == name {
			return v
		}
	}
	return nil
}

// Walk yields the group and all below it, parents first, with their paths. Its own path is root.
func (d *Dataset) Walk(root string) iter.Seq2[string, *Dataset] {
	return func(yield func(string, *Dataset) bool) {
		if !yield(root, d) {
			return
		}
		for _, child := range d.Groups {
			for at, group := range child.Walk(path.Join(root, child.Name)) {
				if !yield(at, group) {
					return
				}
			}
		}
	}
}

// Attrs are attributes. A value is a string, a bool, a Go number (its type is
// kept), a slice of one of those, or anything else that JSON can hold.
type Attrs map[string]any

// Text returns a string attribute, or "" if there is none.
func (a Attrs) Text(name string) string {
	text, _ := a[name].(string)
	return text
}

// Variable is one array, with its values as they are stored: packing, fill
// values and time units are attributes, and are not applied.
type Variable struct {
	Name  string
	Dims  []string
	Shape []int
	Type  DataType
	Attrs Attrs
	// Chunks is the shape of the blocks that the source decodes whole, or nil
	// if any region is as cheap to read as another.
	Chunks []int
	// ChunkOffset is how far into its chunk the first element lies, in a variable
	// that was cut out of another. It is nil, or has a number for each dimension.
	ChunkOffset []int
	// Streamed says that the chunks are too large for memory and are to be read in
	// parts. The parts of a chunk, read while the dataset stays open, cost one decoding.
	Streamed bool
	// Data reads the values of every type but String, which Text reads.
	Data Reader
	Text TextReader
	// Unsupported says why the variable cannot be read. It stops the run
	// unless the user leaves the variable out.
	Unsupported error
}

// Reader reads a variable's values. Calls may run concurrently.
type Reader interface {
	// Read fills all of dst with the region's values, little-endian, in C order.
	Read(region Region, dst []byte) error
}

// ReaderFunc makes a function a Reader.
type ReaderFunc func(region Region, dst []byte) error

// Read calls f.
func (f ReaderFunc) Read(region Region, dst []byte) error { return f(region, dst) }

// TextReader reads a String variable's values. Calls may run concurrently.
type TextReader interface {
	// ReadText fills all of dst with the region's strings, in C order.
	ReadText(region Region, dst []string) error
}

// NewVariable returns a variable over values in memory, in C order.
func NewVariable[T Number](name string, dims []string, shape []int, values []T, attrs Attrs) *Variable {
	raw, _ := binary.Append(nil, binary.LittleEndian, values) // cannot fail on a Number
	kind := typeOf[T]()
	return &Variable{
		Name: name, Dims: dims, Shape: shape, Type: kind, Attrs: attrs,
		Data:        inMemory[byte]{raw, Whole(shape), kind.Size()},
		Unsupported: checkLength(len(values), shape),
	}
}

// NewTextVariable returns a String variable over values in memory, in C order.
func NewTextVariable(name string, dims []string, shape []int, values []string, attrs Attrs) *Variable {
	return &Variable{
		Name: name, Dims: dims, Shape: shape, Type: String, Attrs: attrs,
		Text:        inMemory[string]{values, Whole(shape), 1},
		Unsupported: checkLength(len(values), shape),
	}
}

func checkLength(length int, shape []int) error {
	if want := Whole(shape).Len(); length != want {
		return fmt.Errorf("it has %d values, but its shape %v needs %d", length, shape, want)
	}
	return nil
}

type inMemory[T any] struct {
	values []T
	box    Region
	width  int
}

func (m inMemory[T]) Read(region Region, dst []T) error {
	CopyRegion(dst, region, m.values, m.box, m.width)
	return nil
}

func (m inMemory[T]) ReadText(region Region, dst []T) error { return m.Read(region, dst) }
