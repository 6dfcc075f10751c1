package transforms

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/ingestor/frame"
	"github.com/firecube/firecube/ingestor/geo"
	"github.com/firecube/firecube/ingestor/physical"
	"github.com/firecube/firecube/ingestor/pieces"
	"github.com/firecube/firecube/ingestor/window"
)

type roller struct {
	Start string `option:"longitudes" required:"true" choices:"-180|0" help:"Where longitudes start. A global grid is rolled, and any other keeps its order."`
}

func (r *roller) west() float64 {
	if r.Start == "0" {
		return 0
	}
	return -geo.Turn / 2
}

func (r *roller) Transform(_ ingestor.Context, in map[string]ingestor.Data) (map[string]ingestor.Data, error) {
	return changeEach(r, in)
}

var errNoLongitudes = errors.New("it has no longitudes in degrees; leave the option out")

func (r *roller) dataset(root *ingestor.Dataset) (*ingestor.Dataset, error) {
	failure := errNoLongitudes
	for _, group := range geo.Groups(root) {
		axes := axesIn(group, geo.Longitude)
		for _, lon := range degreesIn(group, geo.Longitude) {
			change := r.rename
			if slices.Contains(axes, lon) {
				change = r.roll
			}
			if failure = change(group.Dataset, lon); failure != nil {
				return nil, fmt.Errorf("%s: %w", lon.Name, failure)
			}
		}
	}
	forgetExtent(root)
	return root, failure
}

func (r *roller) roll(group *ingestor.Dataset, lon *ingestor.Variable) error {
	values, err := cf.ReadFloats(lon)
	if err != nil || len(values) == 0 {
		return err
	}
	least, greatest := slices.Min(values), slices.Max(values)
	shift := shiftEastOf(r.west(), least)
	if window.Axis(values).IsGlobal() && shift != shiftEastOf(r.west(), greatest) {
		return joinAcrossSeam(group, lon, window.Span{End: len(values)}.Indexes(), r.west())
	}
	if !(greatest+shift <= r.west()+geo.Turn+window.Rounding) {
		return fmt.Errorf("it runs from %g to %g, so starting at %s would tear it in two; leave the option out",
			least, greatest, r.Start)
	}
	if shift == 0 {
		return nil
	}
	return shiftLongitudes(group, lon, slices.Repeat([]float64{shift}, len(values)))
}

// rename gives the longitudes of points or cells, and their bounds, their names in the range.
func (r *roller) rename(group *ingestor.Dataset, lon *ingestor.Variable) error {
	for _, v := range []*ingestor.Variable{lon, group.Variable(lon.Attrs.Text("bounds"))} {
		if v == nil {
			continue
		}
		in, err := physical.InputOf(v, cf.IgnoreRange)
		if err != nil {
			return err
		}
		kind := floatTypeOf(in)
		renamed := physical.Map(in, kind, func(dst []byte, values []float64) error {
			r.wrap(values)
			return physical.Encode(dst, kind, values)
		})
		renamed.Attrs = physical.Attrs(v, nil)
		*v = *renamed
	}
	return nil
}

// wrap leaves alone what is no longitude, such as a -999 that nothing declares missing.
func (r *roller) wrap(longitudes []float64) {
	for i, lon := range longitudes {
		if math.Abs(lon) <= 2*geo.Turn {
			longitudes[i] = geo.Wrap(lon, r.west())
		}
	}
}

func (r *roller) TransformRows(rows pieces.Rows) (pieces.Rows, error) {
	names := columnsOfKind(rows.Schema(), geo.Longitude)
	if len(names) == 0 {
		return rows, errNoLongitudes
	}
	f := frame.Of(rows)
	for _, name := range names {
		if err := changeColumn(f, findColumn(rows.Schema(), name), r.wrap); err != nil {
			return rows, columnError(name, err)
		}
	}
	return rebuild(f, rows.Schema().Metadata()), nil
}
