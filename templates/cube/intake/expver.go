package intake

import (
	"fmt"
	"math"
	"slices"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/templates/cube/view"
)

// versionName is ECMWF's label of a version of the data: 1 is ERA5, and 5 its preliminary release.
const versionName = "expver"

// mergeVersions removes the dimension expver, which a file has only if it spans two versions. Each
// step takes the version that has values, and expver becomes a variable along time that says which.
func (r *Reader) mergeVersions(c *contents, h *Header, g group, axis *scope, roles []Role) error {
	labels, versioned := c.versioned(g, axis)
	if labels < 0 || r.Cube == nil {
		return nil
	}
	if stored := r.Cube.Arrays[c.variables[labels].path]; stored != nil && slices.Contains(stored.Dims, versionName) {
		return nil // a cube keeps the dimensions that it has
	}
	numbers, err := cf.ReadFloats(c.variables[labels].Variable)
	if err != nil {
		return err
	}
	// Where variables change versions at different steps, a step is as preliminary as any of them.
	ofStep := slices.Repeat([]float64{math.NaN()}, axis.length)
	for _, i := range versioned {
		v := c.variables[i]
		versions := versions{along: axis.along(v.Variable), across: slices.Index(v.Dims, versionName)}
		for step := range axis.length {
			chosen, err := versions.choose(v, step, numbers)
			if err != nil {
				return err
			}
			versions.chosen = append(versions.chosen, max(chosen, 0))
			if chosen >= 0 && !(ofStep[step] > numbers[chosen]) {
				ofStep[step] = numbers[chosen]
			}
		}
		c.apply(h, i, versions.merged)
	}
	dim := axis.dim
	c.apply(h, labels, func(v *ingestor.Variable) *ingestor.Variable {
		attrs := view.FormOf(ingestor.Float64, nil).Attrs(v.Type, v.Attrs)
		return ingestor.NewVariable(v.Name, []string{dim}, []int{len(ofStep)}, ofStep, attrs)
	})
	roles[labels] = Data
	return nil
}

// versioned returns the numbers of the variable expver and of those along it. The first is -1
// unless all of them hold numbers and the others lie along time too.
func (c *contents) versioned(g group, axis *scope) (labels int, versioned []int) {
	labels = -1
	for i, v := range g.Variables {
		isNumber := v.Type.IsFloat() || v.Type.IsSigned() || v.Type.IsUnsigned()
		switch {
		case !slices.Contains(v.Dims, versionName):
		case !isNumber || axis == nil || axis.dim == "" || axis.dim == versionName:
			return -1, nil
		case v.Name == versionName && len(v.Dims) == 1 && v.Shape[0] > 0:
			labels = g.first + i
		case axis.along(v) >= 0:
			versioned = append(versioned, g.first+i)
		default:
			return -1, nil
		}
	}
	return labels, versioned
}

// versions says which version a variable has at each step.
type versions struct {
	// along and across are the variable's dimensions of time and of versions.
	along, across int
	chosen        []int
}

// choose returns the index of the version that has values at a step, or -1.
func (s versions) choose(v located, step int, labels []float64) (chosen int, err error) {
	chosen = -1
	box := ingestor.Whole(v.Shape)
	box.Start[s.along], box.Shape[s.along], box.Shape[s.across] = step, 1, 1
	for version := range labels {
		box.Start[s.across] = version
		present := false
		_, err := view.ScanNumbers(v.Variable, box, cf.EncodingOf(v.Type, v.Attrs), func(values []float64) bool {
			present = slices.ContainsFunc(values, func(value float64) bool { return !math.IsNaN(value) })
			return !present
		})
		if err != nil {
			return 0, fmt.Errorf("%s: %w", v.path, err)
		}
		if !present {
			continue
		}
		if chosen < 0 {
			chosen = version
			continue
		}
		form := view.FormOf(v.Type, v.Attrs)
		own, earlier := view.Of(v.Variable, form), view.Of(v.Variable, form)
		earlier.Mapping[s.across].Offset = chosen - version
		differences, err := view.Differences(own, earlier, box, -1, false)
		if err != nil {
			return 0, fmt.Errorf("%s: %w", v.path, err)
		}
		if len(differences) > 0 {
			return 0, fmt.Errorf("%s has other values under expver %v than under %v, at index %d of %s; "+
				"give each version a target of its own, as with --transform subset "+
				"--subset.ranges 'expver=[%[3]v,%[3]v]'",
				v.path, labels[version], labels[chosen], step, v.Dims[s.along])
		}
	}
	return chosen, nil
}

// merged returns the variable without its dimension of versions.
func (s versions) merged(v *ingestor.Variable) *ingestor.Variable {
	merged := *v
	merged.Dims, merged.Shape = without(v.Dims, s.across), without(v.Shape, s.across)
	merged.Chunks, merged.ChunkOffset = without(v.Chunks, s.across), without(v.ChunkOffset, s.across)
	merged.Data = ingestor.ReaderFunc(func(region ingestor.Region, dst []byte) error {
		whole := ingestor.Region{
			Start: slices.Insert(slices.Clone(region.Start), s.across, 0),
			Shape: slices.Insert(slices.Clone(region.Shape), s.across, 1),
		}
		end := whole.Start[s.along] + whole.Shape[s.along]
		for from := whole.Start[s.along]; from < end; {
			to := from + 1
			for to < end && s.chosen[to] == s.chosen[from] {
				to++
			}
			part := ingestor.Region{Start: slices.Clone(whole.Start), Shape: slices.Clone(whole.Shape)}
			part.Start[s.along], part.Shape[s.along], part.Start[s.across] = from, to-from, s.chosen[from]
			values := make([]byte, part.Len()*v.Type.Size())
			if err := v.Data.Read(part, values); err != nil {
				return err
			}
			part.Start[s.across] = 0
			ingestor.CopyRegion(dst, whole, values, part, v.Type.Size())
			from = to
		}
		return nil
	})
	return &merged
}

func without[T any](values []T, i int) []T {
	if values == nil {
		return nil
	}
	return slices.Concat(values[:i], values[i+1:])
}
