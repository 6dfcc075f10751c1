package intake

import (
	"math"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/templates/cube/meaning"
	"github.com/firecube/firecube/templates/cube/timeline"
	"github.com/firecube/firecube/templates/cube/view"
)

// survey is what a variable of times holds.
type survey struct {
	// least and greatest are counts of its step, and are infinite if it has none.
	least, greatest float64
	// missing includes unwritten, which are NetCDF's default fills that no attribute declares.
	missing, unwritten bool
	fractions          bool
}

func surveyTimes(v *ingestor.Variable) (survey, error) {
	s := survey{least: math.Inf(1), greatest: math.Inf(-1)}
	encoding := cf.EncodingOf(v.Type, v.Attrs)
	defaultFill := math.NaN()
	// A float's default fill is no time, whatever else is declared.
	applies := v.Attrs["_FillValue"] == nil || v.Type.IsFloat()
	if fill, has := cf.Number(cf.WithDefaultFill(v.Type, nil), "_FillValue"); has && applies {
		defaultFill = encoding.Unpack(fill)
	}
	_, err := view.ScanNumbers(v, ingestor.Whole(v.Shape), encoding, func(counts []float64) bool {
		for _, count := range counts {
			switch {
			case math.IsNaN(count), count == math.MinInt64 && count != defaultFill: // the second is NumPy's NaT
				s.missing = true
			case count == defaultFill:
				s.missing, s.unwritten = true, true
			default:
				s.least, s.greatest = min(s.least, count), max(s.greatest, count)
				s.fractions = s.fractions || count != math.Trunc(count)
			}
		}
		return true
	})
	return s, err
}

// within reports whether the earliest and the latest time exist and pass a test.
func (s survey) within(units cf.Units, test func(cf.Time) bool) bool {
	passes := func(count float64) bool {
		t, err := units.FromFloat(math.Trunc(count), ingestor.Float64)
		return err == nil && test(t)
	}
	return s.least > s.greatest || passes(s.least) && passes(s.greatest)
}

// amendTimes makes a variable of times one that xarray can open. Times that can be worked out are
// counted anew where that helps, and others stay numbers. xarray passes over units without "since".
func (c *contents) amendTimes(h *Header, i int) error {
	v := &c.variables[i]
	form := view.FormOf(v.Type, v.Attrs)
	if !meaning.SaysSince(v.Attrs.Text("units")) {
		return nil
	}
	found, err := surveyTimes(v.Variable)
	if err != nil {
		return err
	}
	if found.unwritten {
		c.apply(h, i, declareDefaultFill)
	}
	// cftime, which serves where NumPy does not, fails on an array of no times too.
	gaps := found.missing || len(h.Axes) == 0 && ingestor.Whole(v.Shape).Len() == 0
	numPy := form.HasNaT() && found.within(form.Units, view.FitsNumPy)
	inexact := found.fractions && form.Units.Step == 0 // months and years differ in length
	switch {
	case gaps && !numPy, !found.within(form.Units, timeline.Countable):
		c.apply(h, i, leftAsNumbers)
	case inexact || !meaning.HasPlainUnits(form.Wide().Units):
	case !meaning.HasPlainUnits(form.Units), gaps && !view.FitsNumPy(form.Units.Epoch), found.unwritten:
		c.apply(h, i, widened)
	}
	return nil
}

func declareDefaultFill(v *ingestor.Variable) *ingestor.Variable {
	return withAttrs(v, cf.WithDefaultFill(v.Type, v.Attrs))
}

func leftAsNumbers(v *ingestor.Variable) *ingestor.Variable {
	return withAttrs(v, meaning.LeftAsNumbers(view.FormOf(v.Type, v.Attrs), v.Attrs))
}

func openable(v *ingestor.Variable) *ingestor.Variable {
	return withAttrs(v, meaning.Openable(view.FormOf(v.Type, v.Attrs), v.Attrs))
}
