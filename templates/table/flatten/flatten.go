// Package flatten turns a dataset into rows of decoded values: one row for each
// position along the row dimensions, one column for each variable that has no
// other dimension. It knows nothing of file formats or of the output.
package flatten

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/compute"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/ingestor/frame"
	"github.com/firecube/firecube/ingestor/host"
)

// batchValues is about the number of values in a record batch.
const batchValues = 1 << 19

// Options say how a dataset becomes rows.
type Options struct {
	// RowDims may be empty if the dataset leaves no choice.
	RowDims    []string
	ValidRange cf.RangeChoice
	// Masked, unless nil, is told of the cells of a column that were outside its valid range.
	Masked func(column string, cells int)
	// HasUnscaledRows says that the table was begun by a release that applied only packing in plain numbers.
	HasUnscaledRows bool
	// IsStored reports whether such a table has a column.
	IsStored func(column string) bool
}

// Records streams a dataset's rows. It takes the dataset over, and closes it when the reader is released.
func (o Options) Records(dataset *ingestor.Dataset) (array.RecordReader, error) {
	t, err := newTable(dataset, o)
	if err != nil {
		return nil, errors.Join(err, dataset.Close())
	}
	records := array.ReaderFromIter(t.schema, func(yield func(arrow.RecordBatch, error) bool) {
		for region := range ingestor.Slabs(t.shape, max(1024, batchValues/len(t.columns))) {
			if record, err := t.read(region); !yield(record, err) || err != nil {
				return
			}
		}
	})
	return host.Owning(ingestor.Data{Table: records}, func() error {
		records.Release()
		return dataset.Close()
	}).Table, nil
}

// LeftOut names the variables that get no column, bounds aside.
func (o Options) LeftOut(dataset *ingestor.Dataset) []string {
	variables := variablesOf(dataset)
	rowDims, err := o.chooseDims(dataset, variables)
	if err != nil {
		return nil // Records reports it
	}
	owners, _ := ownersOf(variables, rowDims)
	var names []string
	for _, v := range withoutBounds(variables) {
		if !o.hasColumn(v, rowDims, owners) && v.Attrs[cf.AttrInUse] == nil {
			names = append(names, v.Name)
		}
	}
	return names
}

func (o Options) hasColumn(v *ingestor.Variable, rowDims []string, owners owners) bool {
	isSpread := owners.of(v) != nil
	// The first release gave rows nothing of their stations unasked, and its tables keep their columns.
	if o.HasUnscaledRows && (isSpread || cf.NamesFeatures(v) || isIndex(v)) && !o.IsStored(v.Name) {
		return false
	}
	return isSpread || within(v.Dims, rowDims)
}

type table struct {
	Options
	dims    []string
	shape   []int
	columns []*column
	schema  *arrow.Schema
	sieve   *sieve
}

// variablesOf names the variables of groups by their paths.
func variablesOf(root *ingestor.Dataset) (all []*ingestor.Variable) {
	for at, group := range root.Walk("") {
		for _, v := range group.Variables {
			named := *v
			named.Name = path.Join(at, v.Name)
			all = append(all, &named)
		}
	}
	return all
}

func within(dims, rowDims []string) bool {
	return !slices.ContainsFunc(dims, func(dim string) bool { return !slices.Contains(rowDims, dim) })
}

func newTable(dataset *ingestor.Dataset, options Options) (t *table, err error) {
	variables := variablesOf(dataset)
	t = &table{Options: options}
	if t.dims, err = options.chooseDims(dataset, variables); err != nil {
		return nil, err
	}
	owners, err := ownersOf(variables, t.dims)
	if err != nil {
		return nil, err
	}
	sizes := map[string]int{}
	var fields []arrow.Field
	decoding := groupDecodingOf(dataset)
	for _, v := range variables {
		for d, dim := range v.Dims {
			if size, seen := sizes[dim]; seen && size != v.Shape[d] && slices.Contains(t.dims, dim) {
				return nil, fmt.Errorf("%s: dimension %s has %d values here and %d elsewhere; "+
					"choose one group with --group", v.Name, dim, v.Shape[d], size)
			}
			sizes[dim] = v.Shape[d]
		}
		if !options.hasColumn(v, t.dims, owners) {
			continue
		}
		c, err := newColumn(v, options.ValidRange)
		if err != nil {
			return nil, fmt.Errorf("%s: %w; leave it out with --drop-variables", v.Name, err)
		}
		if err := options.checkStoredRows(v); err != nil {
			return nil, err
		}
		if owner := owners.of(v); owner != nil {
			c = owner.spread(c)
		}
		t.columns = append(t.columns, c)
		if !c.marksUse() {
			fields = append(fields, decoding.noteIn(c.field, v))
		}
	}
	if t.shape, err = t.shapeOf(sizes); err != nil {
		return nil, err
	}
	t.schema, t.sieve = arrow.NewSchema(fields, nil), newSieve(t.columns, cf.HoldsObservations(dataset))
	return t, nil
}

// shapeOf returns the lengths of the row dimensions, each of which some column must lie along.
func (t *table) shapeOf(sizes map[string]int) (shape []int, _ error) {
	for d, dim := range t.dims {
		size, known := sizes[dim]
		if !known {
			suggestion := ingestor.DidYouMean(dim, slices.Sorted(maps.Keys(sizes)))
			return nil, fmt.Errorf("row_dims: there is no dimension '%s'%s", dim, suggestion)
		}
		isRepeated := slices.Index(t.dims, dim) < d
		isUsed := slices.ContainsFunc(t.columns, func(c *column) bool { return slices.Contains(c.Dims, dim) })
		if isRepeated || !isUsed {
			return nil, fmt.Errorf("row_dims: '%s' is repeated, or every variable along it has another dimension too",
				dim)
		}
		shape = append(shape, size)
	}
	return shape, nil
}

// checkStoredRows refuses to put unpacked values in a column that may hold packed ones.
func (o Options) checkStoredRows(v *ingestor.Variable) error {
	if !o.HasUnscaledRows {
		return nil
	}
	for _, name := range cf.PackingNames {
		_, wasApplied := cf.Number(v.Attrs, name)
		if !wasApplied && cf.EncodingOf(v.Type, ingestor.Attrs{name: v.Attrs[name]}).Packed() {
			return fmt.Errorf("the %s of %s is text or a list, which the release that began the table did not apply; "+
				"ingest all the table's files with --force-reingest, or into a new target", name, v.Name)
		}
	}
	return nil
}

func (t *table) read(rows ingestor.Region) (arrow.RecordBatch, error) {
	arrays := make([]arrow.Array, len(t.columns))
	spread := map[string]arrow.Array{}
	for i, c := range t.columns {
		own := ingestor.Whole(c.Shape)
		for d, dim := range c.Dims {
			at := slices.Index(t.dims, dim)
			own.Start[d], own.Shape[d] = rows.Start[at], rows.Shape[at]
		}
		values, err := c.read(own)
		if key := strings.Join(c.Dims, "\x00"); err == nil && !slices.Equal(c.Dims, t.dims) {
			if spread[key] == nil {
				spread[key] = t.positions(rows, c.Dims, own.Shape)
			}
			values, err = compute.TakeArray(context.Background(), values, spread[key])
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", c.Name, err)
		}
		if c.invalid > 0 && t.Masked != nil {
			t.Masked(c.Name, c.invalid*(rows.Len()/own.Len()))
		}
		arrays[i] = values
	}
	return t.sieve.apply(t.schema, arrays, rows.Len())
}

// positions gives each row's element in a box of fewer or reordered dimensions.
func (t *table) positions(rows ingestor.Region, dims []string, shape []int) arrow.Array {
	strides, stride := make([]int, len(t.dims)), 1
	for d := len(dims) - 1; d >= 0; d-- {
		strides[slices.Index(t.dims, dims[d])] += stride
		stride *= shape[d]
	}
	positions := []int32{0}
	for d, size := range rows.Shape {
		longer := make([]int32, 0, len(positions)*size)
		for _, position := range positions {
			for i := range size {
				longer = append(longer, position+int32(i*strides[d]))
			}
		}
		positions = longer
	}
	builder := array.NewInt32Builder(memory.DefaultAllocator)
	builder.AppendValues(positions, nil)
	return builder.NewArray()
}

func fieldOf(v *ingestor.Variable, dataType arrow.DataType, isTime bool, encoding cf.Encoding) arrow.Field {
	notes := map[string]string{
		ingestor.FieldDescription: v.Attrs.Text("long_name"),
		"standard_name":           v.Attrs.Text("standard_name"),
	}
	if !isTime {
		notes[ingestor.FieldUnits] = v.Attrs.Text("units")
	}
	if decimals, exact := encoding.Decimals(); exact && dataType.ID() == arrow.FLOAT64 {
		notes[cf.FieldDecimals] = strconv.Itoa(decimals)
	}
	notes[cf.FieldInputOnly] = v.Attrs.Text(cf.AttrInputOnly)
	for name := range v.Attrs {
		if cf.IsPrivateDecoding(name) {
			notes[frame.DecodingPrefix+name] = cf.SpellAttribute(v.Attrs, name)
		}
	}
	maps.DeleteFunc(notes, func(_, value string) bool { return value == "" })
	return arrow.Field{Name: v.Name, Type: dataType, Nullable: true, Metadata: arrow.MetadataFrom(notes)}
}
