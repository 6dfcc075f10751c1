package flatten

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/compute"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
)

// owner says to which instance of a ragged array each row belongs.
type owner struct {
	rowDim string
	// instances has noInstance for a sample that is not in use.
	instances []int32
}

const noInstance = -1

// owners are known by their instance dimensions.
type owners map[string]*owner

// of returns the owner that spreads a variable over the rows, or nil.
func (o owners) of(v *ingestor.Variable) *owner {
	if len(v.Dims) != 1 {
		return nil
	}
	return o[v.Dims[0]]
}

func isIndex(v *ingestor.Variable) bool { return v.Attrs["instance_dimension"] != nil }

// withoutInstances leaves out the variables that describe the instances of ragged arrays.
func withoutInstances(variables []*ingestor.Variable) []*ingestor.Variable {
	rest := slices.Clone(variables)
	for _, ragged := range cf.RaggedOf(variables) {
		isSample := func(v *ingestor.Variable) bool { return slices.Contains(v.Dims, ragged.Samples) }
		if slices.ContainsFunc(variables, isSample) {
			rest = slices.DeleteFunc(rest, func(v *ingestor.Variable) bool {
				return slices.Equal(v.Dims, []string{ragged.Instances})
			})
		}
	}
	return rest
}

// ownersOf follows ragged arrays from the rows to their instances, and on to those of the
// instances, as from observations to profiles to stations.
func ownersOf(variables []*ingestor.Variable, rowDims []string) (owners, error) {
	found, all := owners{}, cf.RaggedOf(variables)
	for reached := slices.Clone(rowDims); ; {
		i := slices.IndexFunc(all, func(r cf.Ragged) bool {
			return slices.Contains(reached, r.Samples) && !slices.Contains(reached, r.Instances)
		})
		if i < 0 {
			return found, nil
		}
		ragged := all[i]
		instances, err := instancesOf(ragged, variables)
		if err != nil {
			return nil, err
		}
		next := &owner{ragged.Samples, instances}
		if nearer := found[ragged.Samples]; nearer != nil {
			next = nearer.through(instances)
		}
		found[ragged.Instances], reached = next, append(reached, ragged.Instances)
	}
}

// through returns the owner of this one's instances.
func (o *owner) through(instances []int32) *owner {
	farther := &owner{o.rowDim, slices.Clone(o.instances)}
	for row, instance := range o.instances {
		if instance != noInstance {
			farther.instances[row] = instances[instance]
		}
	}
	return farther
}

// instancesOf returns the instance of each sample.
func instancesOf(ragged cf.Ragged, variables []*ingestor.Variable) ([]int32, error) {
	numbers, err := cf.ReadFloats(ragged.Variable)
	if err != nil {
		return nil, err
	}
	samples := cf.LengthOf(variables, ragged.Samples)
	count := cf.LengthOf(variables, ragged.Instances)
	instances := slices.Repeat([]int32{noInstance}, samples)
	used := 0
	for i, number := range numbers {
		switch {
		case math.IsNaN(number) || number == unwrittenCount || count == 0:
		case ragged.Counted && number >= 0 && number <= float64(samples-used):
			for range int(number) {
				instances[used] = int32(i)
				used++
			}
		case !ragged.Counted && number >= 0 && number < float64(count):
			instances[i] = int32(number)
		default:
			return nil, fmt.Errorf("%s holds %v at index %d, which does not fit %d of %s and %d of %s; "+
				"leave it out with --drop-variables",
				ragged.Variable.Name, number, i, count, ragged.Instances, samples, ragged.Samples)
		}
	}
	return instances, nil
}

// unwrittenCount is in the places that a writer has set aside for later instances or samples.
var unwrittenCount = float64(cf.DefaultFill(ingestor.Int32).(int32))

// spread returns a column that has its instance's value in each row.
func (o *owner) spread(source *column) *column {
	along := *source.Variable
	along.Dims, along.Shape = []string{o.rowDim}, []int{len(o.instances)}
	var values arrow.Array
	read := func(rows ingestor.Region) (_ arrow.Array, err error) {
		if values == nil {
			if values, err = source.read(ingestor.Whole(source.Shape)); err != nil {
				return nil, err
			}
		}
		positions := array.NewInt32Builder(memory.DefaultAllocator)
		for _, instance := range o.instances[rows.Start[0]:][:rows.Shape[0]] {
			if instance == noInstance {
				positions.AppendNull()
			} else {
				positions.Append(instance)
			}
		}
		return compute.TakeArray(context.Background(), values, positions.NewArray())
	}
	return &column{Variable: &along, field: source.field, read: read, isSpread: true}
}
