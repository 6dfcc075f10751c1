package transforms

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/ingestor/geo"
	"github.com/firecube/firecube/ingestor/physical"
)

// NCEP's totals that restart are called buckets. The grib product names them by their hours, as tp_6h.
// Some models give nothing else, so the totals of tp are those of tp and of all its buckets.

// longestBucket is in hours.
const longestBucket = 6

// bucketsOf returns the names of a variable's buckets, the longest first.
func bucketsOf(name string) (buckets []string) {
	for hours := longestBucket; hours > 0; hours-- {
		buckets = append(buckets, fmt.Sprintf("%s_%dh", name, hours))
	}
	return buckets
}

// gribPeriods returns the seconds that each total of a GRIB variable covers, or nil.
func gribPeriods(group geo.Group, name string) *ingestor.Variable {
	if periods := group.Variable(name + periodSuffix); periods != nil && periods.Attrs.Text("units") == "seconds" {
		return periods
	}
	return nil
}

// takeInBuckets gives a variable, at each step that it lacks, the total and the period of the longest bucket there.
func (d *deaccumulator) takeInBuckets(group geo.Group, name string) error {
	for _, bucketName := range bucketsOf(name) {
		bucket, bucketPeriods := group.Variable(bucketName), gribPeriods(group, bucketName)
		if bucket == nil || bucketPeriods == nil {
			continue
		}
		// A selection keeps the coordinates of its inputs, but a dropped bucket's periods are of no use.
		if bucket.Attrs[cf.AttrInputOnly] != nil {
			bucketPeriods.Attrs = maps.Clone(bucketPeriods.Attrs)
			bucketPeriods.Attrs[cf.AttrInputOnly] = bucket.Attrs[cf.AttrInputOnly]
		}
		if group.Variable(name) == nil {
			group.Variables = append(group.Variables, standingFor(name, bucket), standingFor(name, bucketPeriods))
			continue
		}
		if periods := gribPeriods(group, name); periods != nil {
			if err := d.fillSteps(group.Variable(name), periods, bucket, bucketPeriods); err != nil {
				return fmt.Errorf("%s and %s: %w", name, bucketName, err)
			}
		}
	}
	return nil
}

// standingFor returns a bucket, or its periods, as the variable of totals would have them.
func standingFor(name string, v *ingestor.Variable) *ingestor.Variable {
	own := *v
	own.Name, own.Attrs = name, maps.Clone(v.Attrs)
	delete(own.Attrs, cf.AttrInputOnly)
	if strings.HasSuffix(v.Name, periodSuffix) {
		own.Name += periodSuffix
	} else {
		coordinates := v.Attrs.Text("coordinates")
		own.Attrs["coordinates"] = strings.Replace(coordinates, v.Name+periodSuffix, name+periodSuffix, 1)
	}
	return &own
}

// fillSteps changes totals and their periods, so that they are a bucket's wherever only that has a period.
func (d *deaccumulator) fillSteps(totals, periods, bucket, bucketPeriods *ingestor.Variable) error {
	lengths, err := cf.ReadFloats(periods)
	if err != nil || !slices.ContainsFunc(lengths, math.IsNaN) {
		return err
	}
	if totals.Attrs.Text("units") != bucket.Attrs.Text("units") {
		return fmt.Errorf("their units differ; give %s the same with --units", bucket.Name)
	}
	filledTotals, err := d.either(periods, totals, bucket)
	if err != nil {
		return err
	}
	filledPeriods, err := d.either(periods, periods, bucketPeriods)
	if err == nil {
		*totals, *periods = *filledTotals, *filledPeriods
	}
	return err
}

// either returns the first variable, with the values of the second where the periods are missing.
func (d *deaccumulator) either(periods, first, second *ingestor.Variable) (*ingestor.Variable, error) {
	var inputs []physical.Input
	for _, v := range []*ingestor.Variable{first, second, periods} {
		input, err := physical.InputOf(new(*v), d.validRange) // a copy, since the caller overwrites the variable
		if err != nil {
			return nil, err
		}
		inputs = append(inputs, input)
	}
	chosen, err := physical.Compute(first.Type, inputs, func() physical.Kernel {
		return func(dst []byte, values [][]float64) error {
			for i, period := range values[2] {
				if math.IsNaN(period) {
					values[0][i] = values[1][i]
				}
			}
			return physical.Encode(dst, inputs[0].Type, values[0])
		}
	})
	if err == nil {
		chosen.Name, chosen.Attrs = first.Name, first.Attrs
	}
	return chosen, err
}
