package precision

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
)

func rounded(o Options, v *ingestor.Variable) string {
	r, err := o.For(v.Name, v, true)
	if err == nil {
		v, err = r.Apply(v)
	}
	if err != nil {
		return err.Error()
	}
	values, err := cf.ReadFloats(v)
	return fmt.Sprint(v.Type, values, err, v.Attrs)
}

func variable[T ingestor.Number](attrs ingestor.Attrs, values ...T) *ingestor.Variable {
	return ingestor.NewVariable("v", []string{"x"}, []int{len(values)}, values, attrs)
}

func TestRounding(t *testing.T) {
	twoBits, singles := Options{Bits: ByVariable{"*": "2"}}, Options{Types: ByVariable{"*": "float32"}}
	ranged := ingestor.Attrs{"scale_factor": 0.5, "valid_max": int16(16)}
	extremes := variable(nil, math.MaxFloat32, float32(math.Inf(-1)))
	for name, test := range map[string]struct {
		options Options
		v       *ingestor.Variable
		want    string
	}{
		"ties go to even":         {twoBits, variable(nil, 9.0, 11, -9.1, 15.5), "float64[8 12 -10 16]"},
		"the extremes stay":       {twoBits, extremes, "[2.9774707105582116e+38 -Inf]"},
		"a marker stays missing":  {twoBits, variable[float32](ingestor.Attrs{"_FillValue": -999}, -999, 3), "[NaN 3]"},
		"invalid stays invalid":   {twoBits, variable[int16](ranged, 16, 17), "float32[8 NaN]"},
		"a type keeps a range":    {singles, variable[int16](ranged, 16, 17), "8.5] <nil> map[_FillValue:NaN valid_max:8 "},
		"integers are left alone": {twoBits, variable[int16](nil, 9), "int16[9]"},
		"a private marker too":    {twoBits, variable(ingestor.Attrs{"NoData": -999}, -999.0), "[-999]"},
		"null exempts":            {Options{Bits: ByVariable{"*": "2", "v": ""}}, variable(nil, 9.0), "[9]"},
		"named integers":          {Options{Bits: ByVariable{"v": "2"}}, variable[int16](nil, 9), "holds integers"},
		"overflow is refused":     {singles, variable(nil, 1e300), "too large for float32"},
	} {
		if got := rounded(test.options, test.v); !strings.Contains(got, test.want) {
			t.Errorf("%s: got %s, want %s", name, got, test.want)
		}
	}
}

func FuzzOptions(f *testing.F) {
	f.Add("float32", "12")
	f.Add(`{"v": "float64"}`, `{"*": 52, "w": null}`)
	f.Fuzz(func(t *testing.T, types, bits string) {
		var o Options
		if o.Types.UnmarshalText([]byte(types)) != nil || o.Bits.UnmarshalText([]byte(bits)) != nil {
			return
		}
		if o.Validate() != nil {
			return
		}
		if got := rounded(o, variable(nil, 1.5)); !strings.Contains(got, "[1.5]") {
			t.Errorf("%q and %q round a number of one bit to %s", types, bits, got)
		}
	})
}
