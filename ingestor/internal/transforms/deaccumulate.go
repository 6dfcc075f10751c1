package transforms

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/ingestor/computed"
	"github.com/firecube/firecube/ingestor/geo"
	"github.com/firecube/firecube/ingestor/physical"
	"github.com/firecube/firecube/ingestor/pieces"
)

// periodSuffix ends the name of the variable in which the grib product states how long a period each total covers.
const periodSuffix = "_period"

// deaccumulator hands running totals to the cube, which has the steps before them.
type deaccumulator struct {
	Names       []string    `option:"deaccumulate" required:"true" help:"Variables of running totals, such as tp, to be stored as the amount of each step."`
	ResetEvery  cf.Step     `option:"reset_every" help:"How often the totals of deaccumulate start again, such as 1d. By default that is as the files state it, or never."`
	ResetOffset cf.Duration `option:"reset_offset" help:"How long after midnight the first of those resets is, such as 6h."`
	decoding
	acrossItems
	sightings
}

func (d *deaccumulator) Validate() error {
	if d.ResetOffset != 0 && d.ResetEvery.IsZero() {
		return errors.New("--reset-offset needs --reset-every")
	}
	return nil
}

func (d *deaccumulator) Start(ctx ingestor.Context) error {
	d.noteCombining(ctx)
	return d.decoding.Start(ctx)
}

// Computes asks for the periods and the buckets, which a selection would otherwise leave out.
func (d *deaccumulator) Computes() (inputs, results []string) {
	for _, name := range d.Names {
		inputs = append(inputs, name+periodSuffix)
		for _, bucket := range bucketsOf(name) {
			inputs = append(inputs, bucket, bucket+periodSuffix)
		}
	}
	return inputs, d.Names
}

func (d *deaccumulator) CheckNames() error { return d.check("deaccumulate", d.Names) }

func (d *deaccumulator) Transform(_ ingestor.Context, in map[string]ingestor.Data) (map[string]ingestor.Data, error) {
	if err := d.checkOutput(); err != nil {
		return nil, err
	}
	return changeEach(d, in)
}

func (d *deaccumulator) TransformRows(rows pieces.Rows) (pieces.Rows, error) {
	return rows, errors.New("it works on the steps of a cube, and these are rows; leave it out")
}

func (d *deaccumulator) dataset(root *ingestor.Dataset) (*ingestor.Dataset, error) {
	groups := geo.Groups(root)
	for _, group := range groups {
		for _, name := range d.Names {
			if err := d.takeInBuckets(group, name); err != nil {
				return nil, err
			}
		}
	}
	d.seeAll(groups)
	for _, group := range groups {
		for _, v := range slices.Clone(group.Variables) {
			if !slices.Contains(d.Names, v.Name) && !slices.Contains(d.Names, group.PathOf(v.Name)) {
				continue
			}
			if err := d.handOver(group, v); err != nil {
				return nil, fmt.Errorf("%s: %w", v.Name, err)
			}
		}
	}
	return root, nil
}

// handOver puts a placeholder and private copies in the place of a variable of totals and its periods.
func (d *deaccumulator) handOver(group geo.Group, v *ingestor.Variable) error {
	if computed.IsPlaceholder(v) {
		return errNotYetKnown(v)
	}
	totals, err := physical.InputOf(v, d.validRange)
	if err != nil {
		return err
	}
	accumulation := &computed.Accumulation{
		Along: forecastDim(group, v), ResetEvery: d.ResetEvery, ResetOffset: d.ResetOffset,
	}
	if accumulation.Along != "" && (d.ResetEvery.Months != 0 || d.ResetOffset != 0) {
		return errors.New("a forecast's totals are counted from its start; " +
			"give --reset-every in hours, and no --reset-offset")
	}
	attrs := physical.Attrs(v, nil)
	attrs["comment"] = strings.TrimSpace(attrs.Text("comment") + " The amount since the step before.")
	input := computed.Input{Result: v.Name, Name: computed.TotalInput, Leads: true, Totals: accumulation}
	kind := ingestor.Float64
	if totals.FitsFloat32() {
		kind = ingestor.Float32
	}
	added := []*ingestor.Variable{computed.Placeholder(v.Name, v, kind, attrs), input.Copy(v, d.validRange)}
	periods, err := statedPeriods(group, v)
	if periods != nil && d.ResetEvery.IsZero() {
		input.Name, input.Leads = computed.PeriodInput, false
		added = append(added, input.Copy(periods, d.validRange))
	}
	isReplaced := func(other *ingestor.Variable) bool { return other == v || other == periods }
	group.Variables = append(slices.DeleteFunc(group.Variables, isReplaced), added...)
	return err
}

// forecastDim returns a variable's dimension of forecast steps, or "".
func forecastDim(group geo.Group, v *ingestor.Variable) string {
	for d, dim := range v.Dims {
		if c := group.Coordinate(v, d); c != nil && c.Attrs.Text("standard_name") == "forecast_period" {
			return dim
		}
	}
	return ""
}

// statedPeriods returns the seconds that each total covers, from GRIB or from the bounds of a sum over time, or nil.
func statedPeriods(group geo.Group, v *ingestor.Variable) (*ingestor.Variable, error) {
	if periods := gribPeriods(group, v.Name); periods != nil {
		return periods, nil
	}
	for d, dim := range v.Dims {
		times := group.Coordinate(v, d)
		if times == nil || !cf.IsTime(times) || !strings.Contains(v.Attrs.Text("cell_methods"), dim+": sum") {
			continue
		}
		bounds := group.Find(times.Attrs.Text("bounds"))
		if bounds != nil && slices.Equal(bounds.Shape, []int{v.Shape[d], 2}) {
			return periodsSince(bounds, times)
		}
	}
	return nil, nil
}

// periodsSince returns the seconds from each lower bound to its time. Bounds have the units of their coordinate.
func periodsSince(bounds, times *ingestor.Variable) (*ingestor.Variable, error) {
	units, err := cf.UnitsOf(times.Attrs)
	if err != nil {
		return nil, err
	}
	edges, edgesErr := cf.ReadFloats(bounds)
	periods, timesErr := cf.ReadFloats(times)
	if err := errors.Join(edgesErr, timesErr); err != nil {
		return nil, err
	}
	for i := range periods {
		periods[i] = math.Round((periods[i] - min(edges[2*i], edges[2*i+1])) * units.Step.Seconds())
	}
	return ingestor.NewVariable("", times.Dims, times.Shape, periods, ingestor.Attrs{"units": "seconds"}), nil
}
