package ingestortest

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"path"
	"slices"
	"time"

	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/ingestor/host"
)

// Content is all that a plugin gave for an item, read and decoded.
type Content struct {
	Attrs ingestor.Attrs
	// Arrays are a dataset's variables, as name or group/name, or a direct product's arrays.
	Arrays map[string]Array
	// Times are a dataset's time axis, or the one time of a direct product's item, as 2006-01-02T15:04:05.
	Times []string
	// Columns and Rows are a table's. A cell is as JSON would hold it, so a number is a float64.
	Columns []string
	Rows    []map[string]any
}

// Array is a variable's values in C order.
type Array struct {
	Dims  []string
	Shape []int
	Attrs ingestor.Attrs
	// Values are unpacked, with NaN for what is missing or not written. A String variable has Text instead.
	Values []float64
	Text   []string
}

// Read starts a dataset, direct or table product with the options and reads a file or folder with it.
func Read(product any, path string, options map[string]any) (*Content, error) {
	ctx, err := Start(product, options)
	if err != nil {
		return nil, err
	}
	return ctx.Read(product, path)
}

// Read reads a file or folder with a product that has been started.
func (c *Context) Read(product any, path string) (*Content, error) {
	item, err := Item(path)
	if err != nil {
		return nil, err
	}
	return c.ReadItem(product, item)
}

// ReadItem reads one of the Items with a product that has been started.
func (c *Context) ReadItem(product any, item ingestor.Item) (*Content, error) {
	abilities := host.AbilitiesOf(product)
	if abilities.Writes != nil {
		return readDirect(c, abilities, item)
	}
	data, err := host.Read(c, abilities, item)
	if err != nil {
		return nil, err
	}
	return Load(data)
}

// Transform starts a transform with the options, gives it one dataset or table
// named "data", and loads the result of that name.
func Transform(transform ingestor.Transform, data ingestor.Data, options map[string]any) (*Content, error) {
	ctx, err := Start(transform, options)
	if err != nil {
		return nil, err
	}
	out, err := transform.Transform(ctx, map[string]ingestor.Data{"data": host.Owning(data, nil)})
	if err != nil {
		return nil, err
	}
	return Load(out["data"])
}

// Load reads all of a dataset or a table, checks that its shapes agree, and closes it.
func Load(data ingestor.Data) (content *Content, err error) {
	content = &Content{Arrays: map[string]Array{}}
	switch {
	case data.Table != nil:
		err = content.loadTable(data.Table)
	case data.Dataset != nil:
		content.Attrs = data.Dataset.Attrs
		err = errors.Join(content.loadGroup("", data.Dataset), content.loadTimes(data.Dataset))
	default:
		err = errors.New("there is neither a dataset nor a table")
	}
	if err = errors.Join(err, data.Close()); err != nil {
		return nil, err
	}
	return content, nil
}

func (c *Content) loadTable(table array.RecordReader) error {
	for _, field := range table.Schema().Fields() {
		c.Columns = append(c.Columns, field.Name)
	}
	for table.Next() {
		var rows []map[string]any
		text, err := json.Marshal(table.RecordBatch())
		if err = errors.Join(err, json.Unmarshal(text, &rows)); err != nil {
			return err
		}
		c.Rows = append(c.Rows, rows...)
	}
	return table.Err()
}

func (c *Content) loadTimes(dataset *ingestor.Dataset) error {
	axis, err := cf.TimeOptions{}.FindAxis(dataset, "")
	if axis != nil {
		for _, t := range axis.Times {
			c.Times = append(c.Times, axis.Calendar.Format(t))
		}
	}
	return err
}

func (c *Content) loadGroup(at string, group *ingestor.Dataset) (err error) {
	sizes := map[string]int{}
	for _, v := range group.Variables {
		name := path.Join(at, v.Name)
		if c.Arrays[name], err = loadVariable(v, sizes); err != nil {
			return fmt.Errorf("variable %s: %w", name, err)
		}
	}
	for _, child := range group.Groups {
		if err := c.loadGroup(path.Join(at, child.Name), child); err != nil {
			return err
		}
	}
	return nil
}

func loadVariable(v *ingestor.Variable, sizes map[string]int) (loaded Array, err error) {
	if v.Unsupported != nil {
		return loaded, v.Unsupported
	}
	if len(v.Dims) != len(v.Shape) {
		return loaded, fmt.Errorf("%v is no shape for the dimensions %v", v.Shape, v.Dims)
	}
	for d, dim := range v.Dims {
		if size, seen := sizes[dim]; seen && size != v.Shape[d] {
			return loaded, fmt.Errorf("its dimension %s has size %d, and %d in another variable", dim, v.Shape[d], size)
		}
		sizes[dim] = v.Shape[d]
	}
	loaded = Array{Dims: v.Dims, Shape: v.Shape, Attrs: v.Attrs}
	if v.Type == ingestor.String {
		loaded.Text, err = cf.ReadText(v)
	} else {
		loaded.Values, err = cf.ReadFloats(v)
	}
	return loaded, err
}

func readDirect(ctx ingestor.Context, product *host.Abilities, item ingestor.Item) (*Content, error) {
	schema, err := product.Schema(ctx)
	if err != nil {
		return nil, err
	}
	step, err := product.Time(ctx, item)
	if err != nil {
		return nil, err
	}
	writes, err := product.Writes(ctx, item)
	if err != nil {
		return nil, err
	}
	content := &Content{Attrs: schema.Attrs, Arrays: map[string]Array{}}
	content.Times = []string{step.UTC().Format(time.DateOnly + "T15:04:05.999999999")}
	for _, a := range schema.Arrays {
		values := slices.Repeat([]float64{math.NaN()}, ingestor.Whole(a.Shape).Len())
		content.Arrays[a.Name] = Array{Dims: a.Dims, Shape: a.Shape, Attrs: a.Attrs, Values: values}
	}
	for _, write := range writes {
		if err := content.apply(schema, write); err != nil {
			return nil, fmt.Errorf("array %s: %w", write.Array, err)
		}
	}
	return content, nil
}

func (c *Content) apply(schema *ingestor.Schema, write ingestor.Write) error {
	i := slices.IndexFunc(schema.Arrays, func(a ingestor.Array) bool { return a.Name == write.Array })
	if i < 0 {
		return errors.New("it is not in the schema")
	}
	a := schema.Arrays[i]
	whole := ingestor.Whole(a.Shape)
	region := whole
	if write.Region != nil {
		region = *write.Region
	}
	hasRank := len(region.Shape) == len(a.Shape) && len(region.Start) == len(a.Shape)
	if !hasRank || !region.Intersect(whole).Equal(region) {
		return fmt.Errorf("a region of shape %v at %v does not fit in %v", region.Shape, region.Start, a.Shape)
	}
	values, err := cf.ReadFloats(&ingestor.Variable{
		Name: a.Name, Shape: region.Shape, Type: a.Type, Attrs: a.Attrs, Data: write.Data,
	})
	if err == nil {
		ingestor.CopyRegion(c.Arrays[a.Name].Values, whole, values, region, 1)
	}
	return err
}
