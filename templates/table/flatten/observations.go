package flatten

import (
	"context"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/compute"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/ingestor/geo"
)

// locates reports whether a variable says where or when observations were made, or by which station.
func locates(v *ingestor.Variable) bool {
	isVertical := v.Attrs.Text("axis") == "Z" || v.Attrs["positive"] != nil ||
		slices.Contains([]string{"depth", "altitude", "height"}, v.Attrs.Text("standard_name"))
	isTime := v.Attrs.Text("axis") == "T" || cf.IsTime(v)
	return isVertical || isTime || geo.KindOf(v) != geo.Other || cf.NamesFeatures(v)
}

// observationDims returns the dimensions that a time or a place varies along, if one variable has them all.
// That sets aside such things as tables of calibrations. Points have no stations.
func observationDims(variables []*ingestor.Variable, arePoints bool) (dims []string, found bool) {
	coordinates := map[string]bool{}
	for _, v := range variables {
		for _, name := range cf.CoordinatesOf(v) {
			coordinates[name] = true
		}
	}
	var located, single []string
	for _, v := range withoutBounds(variables) {
		isLevel := coordinates[v.Name] && v.Attrs.Text("standard_name") == "air_pressure"
		if !locates(v) && !isLevel {
			continue
		}
		located = append(located, v.Dims...)
		// Files of one station often give its place a dimension that the observations lack.
		if !arePoints && slices.Equal(v.Shape, []int{1}) {
			single = append(single, v.Dims[0])
		}
	}
	observed := slices.DeleteFunc(slices.Clone(variables), func(v *ingestor.Variable) bool {
		return !within(v.Dims, located) || within(v.Dims, single)
	})
	choices := choicesOf(observed)
	if len(choices) > 1 || len(choices)+len(single) == 0 {
		return nil, false
	}
	dims = slices.Concat(choices...)
	for _, dim := range single {
		if !slices.Contains(dims, dim) {
			dims = append(dims, dim)
		}
	}
	return dims, true
}

// sieve tells the rows that only pad an array from those that are observations.
// Its fields are the positions of columns.
type sieve struct {
	columns []*column
	// inUse are false in the padding of stacked groups.
	inUse []int
	// places are missing in the padding of a discrete sampling geometry (CF 9.6).
	places []int
	// values belong to one observation each. A row that has any of them is kept, even with no place.
	values []int
}

// newSieve looks for missing places only among observations, since a grid has a row for every cell.
func newSieve(columns []*column, areObservations bool) *sieve {
	s, rank := &sieve{columns: columns}, 0
	for i, c := range columns {
		if c.marksUse() {
			s.inUse = append(s.inUse, i)
		} else {
			rank = max(rank, len(c.Dims))
		}
	}
	if !areObservations {
		return s
	}
	for i, c := range columns {
		if c.marksUse() {
			continue
		}
		// Along one dimension, only a ragged array has room that no station uses.
		if locates(c.Variable) && rank > 1 || c.isSpread {
			s.places = append(s.places, i)
		}
		if len(c.Dims) == rank && !c.isSpread {
			s.values = append(s.values, i)
		}
	}
	return s
}

func (c *column) marksUse() bool { return c.Attrs[cf.AttrInUse] != nil }

// apply returns a record of the rows that are no padding, without the columns that only tell those.
func (s *sieve) apply(schema *arrow.Schema, arrays []arrow.Array, rows int) (arrow.RecordBatch, error) {
	var shown []arrow.Array
	for i, values := range arrays {
		if !s.columns[i].marksUse() {
			shown = append(shown, values)
		}
	}
	record := array.NewRecordBatch(schema, shown, int64(rows))
	places := slices.DeleteFunc(slices.Clone(s.places), func(i int) bool {
		return arrays[i].NullN() == 0 && s.columns[i].Type != ingestor.String
	})
	if len(places)+len(s.inUse) == 0 {
		return record, nil
	}
	kept := make([]bool, rows)
	for row := range kept {
		kept[row] = !s.isPadding(arrays, places, row)
	}
	if !slices.Contains(kept, false) {
		return record, nil
	}
	mask := array.NewBooleanBuilder(memory.DefaultAllocator)
	mask.AppendValues(kept, nil)
	return compute.FilterRecordBatch(context.Background(), record, mask.NewArray(), compute.DefaultFilterOptions())
}

func (s *sieve) isPadding(arrays []arrow.Array, places []int, row int) bool {
	for _, i := range s.inUse {
		if !arrays[i].(*array.Boolean).Value(row) {
			return true
		}
	}
	var lacksPlace, isIncomplete bool
	for _, i := range places {
		if isMissing(arrays[i], row) {
			lacksPlace, isIncomplete = true, isIncomplete || len(s.columns[i].Dims) > 1
		}
	}
	if !lacksPlace {
		return false
	}
	for _, i := range s.values {
		if isMissing(arrays[i], row) {
			continue
		}
		// Integers with no fill value hold something in the padding too.
		c := s.columns[i]
		if c.Type == ingestor.String || c.encoding.Fill() != nil {
			return false
		}
		if !isIncomplete && arrays[i].ValueStr(row) != fmt.Sprint(cf.DefaultFill(c.Type)) {
			return false
		}
	}
	return true
}

func isMissing(values arrow.Array, row int) bool {
	texts, isText := values.(*array.String)
	return values.IsNull(row) || isText && texts.Value(row) == ""
}
