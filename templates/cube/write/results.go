package write

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/ingestor/computed"
	"github.com/firecube/firecube/ingestor/formula"
	"github.com/firecube/firecube/ingestor/physical"
	"github.com/firecube/firecube/ingestor/precision"
	"github.com/firecube/firecube/storage/codec"
	"github.com/firecube/firecube/storage/zarr"
	"github.com/firecube/firecube/templates/cube/change"
	"github.com/firecube/firecube/templates/cube/chunkwriter"
	"github.com/firecube/firecube/templates/cube/intake"
	"github.com/firecube/firecube/templates/cube/model"
	"github.com/firecube/firecube/templates/cube/view"
)

// values returns the whole of the result, as it is after the change.
func (c *computation) values() (*ingestor.Variable, error) {
	rounding := precision.Rounding{Type: c.result.Zarr.Type}
	if bits := cf.Numbers(c.result.Attrs(), "quantization_nsb"); len(bits) == 1 {
		rounding.Bits = int(bits[0])
	}
	work := c.evaluate
	if c.leading.Totals != nil {
		work = c.deaccumulate
	}
	worked, err := work(computed.Encoder{Type: rounding.Type, Encode: rounding.Encode})
	if err != nil {
		return nil, err
	}
	result := c.describe(c.result)
	for _, dim := range worked.Dims {
		if !slices.Contains(result.Dims, dim) {
			return nil, fmt.Errorf("its inputs lie in several files, and the first one lacks the dimension %s; "+
				"begin its expression with the input that has the most dimensions", dim)
		}
	}
	result.Data = ingestor.ReaderFunc(func(region ingestor.Region, dst []byte) error {
		err := physical.ReadAlong(worked, result.Dims, region, dst)
		if c.leading.Totals == nil {
			c.blankIncomplete(region, dst)
		}
		return err
	})
	return result, nil
}

// blankIncomplete makes results missing where an input is still to come, since a condition on it would pass for false.
func (c *computation) blankIncomplete(region ingestor.Region, dst []byte) {
	result := c.set.After.Shaped(c.result.Array)
	for _, input := range c.inputs {
		shaped := c.set.After.Shaped(input.Array)
		needed := project(region, result, shaped)
		for _, absent := range model.Subtract([]ingestor.Region{needed}, c.heldWithin(input, needed, input.Path)...) {
			box := project(absent, shaped, result).Intersect(region)
			blank := codec.Buffer(box.Len() * result.Type.Size())
			codec.Fill(blank, result.FillElement())
			ingestor.CopyRegion(dst, region, blank, box, result.Type.Size())
			codec.Recycle(blank)
		}
	}
}

// evaluate gives a formula's results. They are all missing while the cube has nothing of an input.
func (c *computation) evaluate(to computed.Encoder) (*ingestor.Variable, error) {
	root, err := formula.Parse(c.leading.Expression)
	if err != nil {
		return nil, err
	}
	var inputs []physical.Input
	for number := range formula.Names(root) {
		a := c.inputs[computed.InputName(number)]
		if a == nil {
			missing := &ingestor.Variable{Type: to.Type, Data: model.Repeated(c.result.Zarr.FillElement())}
			return missing, nil
		}
		input, err := c.decoded(a)
		if err != nil {
			return nil, err
		}
		inputs = append(inputs, input)
	}
	program, err := computed.Compile(root, inputs)
	if err != nil {
		return nil, err
	}
	return computed.Evaluated(program, inputs, to)
}

func (c *computation) deaccumulate(to computed.Encoder) (*ingestor.Variable, error) {
	steps, err := c.steps()
	if err != nil {
		return nil, err
	}
	totals, err := c.decoded(c.leader)
	if err != nil {
		return nil, err
	}
	if c.inputs[computed.PeriodInput] == nil {
		return computed.Amounts(totals, nil, steps, to)
	}
	periods, err := c.decoded(c.inputs[computed.PeriodInput])
	if err != nil {
		return nil, err
	}
	return computed.Amounts(totals, &periods, steps, to)
}

// steps describes the dimension along which the totals run.
func (c *computation) steps() (steps computed.Steps, err error) {
	totals, result := c.leading.Totals, c.result
	switch {
	case totals.Along != "":
		ends, err := c.forecastSteps(totals.Along)
		return totals.ForecastSteps(ends), err
	case !result.Timed():
		return steps, errors.New("--deaccumulate needs times or forecast steps, and it has neither; " +
			"leave it out, or add --time-from")
	case c.job.Slots != nil:
		return steps, errors.New("an amount needs the total before it, which may be another slot worker's; " +
			"ingest with a single run, or deaccumulate a copy made with `firecube ingest zarr`")
	}
	times, axis := c.set.After.Timelines[result.Axis].Times(), c.set.After.Axes[result.Axis]
	return totals.TimeSteps(axis.Dim, times, axis.Calendar), nil
}

// forecastSteps returns the seconds of the nearest coordinate of a name.
func (c *computation) forecastSteps(dim string) ([]float64, error) {
	var coordinate *change.Array
	for group := range intake.GroupsAbove(c.result.Path) {
		coordinate = cmp.Or(coordinate, c.set.Array(zarr.Join(group, dim)))
	}
	if coordinate == nil {
		return nil, fmt.Errorf("the cube has no coordinate %s to count its totals along; do not leave that out", dim)
	}
	ends, err := cf.ReadFloats(c.afterwards(coordinate))
	unit, isDuration := cf.ParseStep(coordinate.Attrs().Text("units"))
	if err == nil && (!isDuration || !slices.IsSorted(ends) || slices.ContainsFunc(ends, math.IsNaN)) {
		err = fmt.Errorf("--deaccumulate needs %s to be rising durations, with units such as hours", dim)
	}
	for i := range ends {
		ends[i] *= unit.Seconds()
	}
	return ends, err
}

func (c *computation) decoded(a *change.Array) (physical.Input, error) {
	return physical.InputOf(c.afterwards(a), cf.MaskRange)
}

// describe returns an array as it is after the change, without its values.
func (c *computation) describe(a *change.Array) *ingestor.Variable {
	v := variableOf(a.Array)
	v.Shape, v.Chunks = c.set.After.Shaped(a.Array).Shape, a.Zarr.Chunks
	return v
}

// afterwards returns an array with the values that it has after the change, from the items and from the store.
func (c *computation) afterwards(a *change.Array) *ingestor.Variable {
	w, v := newArrayWriter(c.job, c.set, a, c.sources), c.describe(a)
	w.progress = func(int64) {} // the array's own writer counts these bytes
	v.Data = ingestor.ReaderFunc(func(region ingestor.Region, dst []byte) error {
		if !a.Timed() {
			return valuesOf(a.Array, w.staticPieces()).Read(region, dst)
		}
		return valuesOf(a.Array, w.pieces(a.StepsOf(region))).Read(region, dst)
	})
	return v
}

// valuesOf reads an array from some of its pieces. It has the fill value where there is none.
func valuesOf(a *model.Array, pieces []chunkwriter.Piece) ingestor.ReaderFunc {
	return func(region ingestor.Region, dst []byte) error {
		layered := view.Layered{Form: a.Form()}
		for _, piece := range pieces {
			if piece.Source != nil {
				layered.Layers = append(layered.Layers, view.Layer{Box: piece.Box, Values: piece.Source})
			}
		}
		codec.Fill(dst, a.Zarr.FillElement())
		return layered.Read(region, dst)
	}
}
