package intake

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
)

// placement is where a DirectProduct's write goes.
type placement struct {
	array *ingestor.Array
	box   ingestor.Region
}

func (p placement) apply(v *Variable) {
	v.Timed, v.Suggested = !p.array.Static, p.array.Chunks
	switch {
	case v.Timed:
		v.Role, v.Mapping = Data, nil
	case v.Role != GridMapping:
		v.Role = Coordinate // the schema says that it never changes
	}
	if !slices.Equal(p.box.Shape, p.array.Shape) {
		v.Box, v.Whole = &p.box, p.array.Shape
	}
}

// directDataset shows an item's writes as a dataset with a scalar time and one
// variable for each write. An array that the item leaves alone gets an empty one.
func (r *Reader) directDataset(item ingestor.Item) (*ingestor.Dataset, map[*ingestor.Variable]placement, error) {
	product := r.Product
	when, err := product.Time(r.Job.Context, item)
	if err != nil {
		return nil, nil, err
	}
	writes, err := product.Writes(r.Job.Context, item)
	if err != nil {
		return nil, nil, err
	}
	clock := timeVariable(cmp.Or(r.Schema.TimeDim, givenName), when)
	dataset := &ingestor.Dataset{Attrs: r.Schema.Attrs, Time: clock.Name, Variables: []*ingestor.Variable{clock}}
	placed := map[*ingestor.Variable]placement{}
	var names []string
	for i := range r.Schema.Arrays {
		array := &r.Schema.Arrays[i]
		names = append(names, array.Name)
		own, err := writesTo(array, writes)
		if err != nil {
			return nil, nil, fmt.Errorf("%s: %w", array.Name, err)
		}
		for _, write := range own {
			v := &ingestor.Variable{
				Name: array.Name, Dims: array.Dims, Type: array.Type, Attrs: array.Attrs,
				Shape: write.Region.Shape, Data: write.Data,
			}
			dataset.Variables = append(dataset.Variables, v)
			placed[v] = placement{array, *write.Region}
		}
	}
	for _, write := range writes {
		if !slices.Contains(names, write.Array) {
			return nil, nil, fmt.Errorf("it writes to %s, which the schema does not declare%s",
				write.Array, ingestor.DidYouMean(write.Array, names))
		}
	}
	return dataset, placed, nil
}

func timeVariable(name string, when time.Time) *ingestor.Variable {
	units, count := cf.Units{Step: time.Microsecond, Calendar: cf.ProlepticGregorian}, when.UnixMicro()
	if when.Nanosecond()%1000 != 0 {
		units.Step, count = time.Nanosecond, when.UnixNano()
	}
	attrs := ingestor.Attrs{
		"standard_name": "time", "axis": "T", "units": units.String(), "calendar": string(units.Calendar),
	}
	return ingestor.NewVariable(name, nil, nil, []int64{count}, attrs)
}

// writesTo returns the writes to one array, each with a checked Region.
func writesTo(array *ingestor.Array, writes []ingestor.Write) ([]ingestor.Write, error) {
	whole := ingestor.Whole(array.Shape)
	var own []ingestor.Write
	for _, write := range writes {
		if write.Array != array.Name {
			continue
		}
		box := *cmp.Or(write.Region, &whole)
		if len(box.Start) != len(whole.Shape) || len(box.Shape) != len(whole.Shape) || !box.Intersect(whole).Equal(box) {
			return nil, fmt.Errorf("a write of %v from %v does not lie within its shape %v",
				box.Shape, box.Start, array.Shape)
		}
		if slices.ContainsFunc(own, func(other ingestor.Write) bool { return other.Region.Intersect(box).Len() > 0 }) {
			return nil, fmt.Errorf("the write of %v from %v overlaps another of the same item", box.Shape, box.Start)
		}
		own = append(own, ingestor.Write{Array: array.Name, Region: &box, Data: write.Data})
	}
	if own == nil && len(array.Shape) > 0 {
		nothing := ingestor.Whole(make([]int, len(array.Shape)))
		noValues := ingestor.ReaderFunc(func(ingestor.Region, []byte) error { return nil })
		own = []ingestor.Write{{Region: &nothing, Data: noValues}}
	}
	return own, nil
}

// CheckSchema refuses a schema that cannot describe a cube.
func CheckSchema(schema *ingestor.Schema) error {
	if schema == nil || len(schema.Arrays) == 0 {
		return errors.New("the product's schema declares no array")
	}
	timeDim := cmp.Or(schema.TimeDim, givenName)
	names := []string{timeDim}
	for _, array := range schema.Arrays {
		fault := ""
		switch {
		case slices.Contains(names, array.Name):
			fault = "its name is taken"
		case slices.Contains(array.Dims, timeDim):
			fault = "its Dims and Shape must leave out " + timeDim
		case len(array.Dims) != len(array.Shape) || array.Chunks != nil && len(array.Chunks) != len(array.Shape):
			fault = "its Dims, Shape and Chunks differ in length"
		case slices.ContainsFunc(slices.Concat(array.Shape, array.Chunks), func(size int) bool { return size < 1 }):
			fault = "its sizes must be positive"
		case array.Type.Size() == 0:
			fault = fmt.Sprintf("%q is not a type of numbers", array.Type)
		}
		if fault != "" {
			return fmt.Errorf("the product's schema: array %s: %s", array.Name, fault)
		}
		names = append(names, array.Name)
	}
	return nil
}
