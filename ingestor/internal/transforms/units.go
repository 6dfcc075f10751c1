package transforms

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/ingestor/computed"
	"github.com/firecube/firecube/ingestor/frame"
	"github.com/firecube/firecube/ingestor/geo"
	"github.com/firecube/firecube/ingestor/physical"
	"github.com/firecube/firecube/ingestor/pieces"
)

type converter struct {
	Units map[string]string `option:"units" required:"true" help:"The units to convert variables or columns to, such as {\"t2m\": \"degC\", \"msl\": \"hPa\"}."`
	sightings
}

func (c *converter) names() []string { return slices.Sorted(maps.Keys(c.Units)) }

func (c *converter) Validate() error {
	for _, name := range c.names() {
		if strings.TrimSpace(c.Units[name]) == "" {
			return fmt.Errorf("units: %s is given no units; write 1 for a pure number", name)
		}
	}
	return nil
}

func (c *converter) CheckNames() error { return c.check("units", c.names()) }

func (c *converter) Transform(_ ingestor.Context, in map[string]ingestor.Data) (map[string]ingestor.Data, error) {
	return changeEach(c, in)
}

func (c *converter) dataset(root *ingestor.Dataset) (*ingestor.Dataset, error) {
	groups := geo.Groups(root)
	c.seeAll(groups)
	for _, group := range groups {
		for _, v := range group.Variables {
			if units := cmp.Or(c.Units[group.PathOf(v.Name)], c.Units[v.Name]); units != "" {
				if err := convertWithBounds(group, v, units); err != nil {
					return nil, err
				}
			}
		}
	}
	return root, nil
}

func convertWithBounds(group geo.Group, v *ingestor.Variable, units string) error {
	if computed.IsPlaceholder(v) {
		return errNotYetKnown(v)
	}
	conversion, err := conversionFor(v, units)
	if err != nil {
		return err
	}
	if bounds := group.Variable(v.Attrs.Text("bounds")); bounds != nil && bounds != v {
		if err := convert(bounds, conversion); err != nil {
			return err
		}
		if bounds.Attrs["units"] != nil {
			bounds.Attrs["units"] = units
		}
	}
	if err := convert(v, conversion); err != nil {
		return err
	}
	v.Attrs["units"] = units
	return nil
}

func conversionFor(v *ingestor.Variable, units string) (cf.Conversion, error) {
	stated := strings.Trim(v.Attrs.Text("units"), " \x00")
	restate := fmt.Sprintf("--transform attributes --attributes.variables '%s=units=UNITS'", v.Name)
	if stated == "" {
		return cf.Conversion{}, fmt.Errorf("%s states no units to convert from; "+
			"state them with --derive %[1]s=units=UNITS if it is derived, or else with %s", v.Name, restate)
	}
	if cf.IsTime(v) {
		return cf.Conversion{}, fmt.Errorf("%s holds times, which readers decode; leave it out of units", v.Name)
	}
	conversion, err := cf.ConversionOf(stated, units)
	if err != nil {
		return conversion, fmt.Errorf("%s: %w; work it out with --derive or, if the file misstates its units, add %s",
			v.Name, err, restate)
	}
	if cf.IsDifference(v.Attrs) {
		conversion.Offset = 0
	}
	if conversion.IsIdentity() {
		return conversion, nil
	}
	return conversion, physical.CheckDecodable(v)
}

// convert changes a variable in place.
func convert(v *ingestor.Variable, conversion cf.Conversion) error {
	if conversion.IsIdentity() {
		return nil
	}
	in, err := physical.InputOf(v, cf.IgnoreRange)
	if err != nil {
		return err
	}
	if v.Attrs[ingestor.AttrRoom] != nil {
		return errors.New(v.Name + " has labels that wait for their items; leave it out of units")
	}
	if in.Encoding.Packed() && !v.Type.IsFloat() {
		repack(v.Attrs, in.Encoding, conversion)
		return nil
	}
	kind, through := floatTypeOf(in), conversion.Apply
	if kind == ingestor.Float32 {
		through = func(bound float64) float64 { return toFloat32(conversion.Apply(bound)) }
	}
	converted := physical.Map(in, kind, func(dst []byte, values []float64) error {
		conversion.ApplyAll(values)
		return physical.Encode(dst, kind, values)
	})
	converted.Attrs = physical.Attrs(v, through)
	*v = *converted
	return nil
}

// repack converts packed integers by their scale and offset alone, so that they keep their size and their fast path.
func repack(attrs ingestor.Attrs, encoding cf.Encoding, conversion cf.Conversion) {
	ranged := encoding.Within(attrs)
	attrs["scale_factor"], attrs["add_offset"] = encoding.Scale*conversion.Scale, conversion.Apply(encoding.Offset)
	// A bound may be in the old units, so it is restated as a stored integer.
	for _, name := range cf.RangeNames {
		delete(attrs, name)
	}
	if ranged.HasRange() {
		low, high := ranged.StoredRange()
		low, high = max(low, -physical.ExactIntegers), min(high, physical.ExactIntegers)
		attrs["valid_range"] = []int64{int64(math.Ceil(low)), int64(math.Floor(high))}
	}
}

func (c *converter) TransformRows(rows pieces.Rows) (pieces.Rows, error) {
	f := frame.Of(rows)
	for _, name := range c.names() {
		i := findColumn(rows.Schema(), name)
		if i < 0 {
			c.seen.Add(columnNames(rows.Schema())...)
			continue
		}
		c.seen.Add(name)
		conversion, err := conversionFor(asVariable(f.Fields[i]), c.Units[name])
		if err != nil {
			return rows, err
		}
		if !conversion.IsIdentity() {
			if err := changeColumn(f, i, conversion.ApplyAll); err != nil {
				return rows, columnError(name, err)
			}
		}
		f.Fields[i] = withMetadata(f.Fields[i], map[string]string{ingestor.FieldUnits: c.Units[name]})
	}
	return rebuild(f, rows.Schema().Metadata()), nil
}
