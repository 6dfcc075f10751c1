package cf

import (
	"math"
	"testing"
)

func TestUnitsConvert(t *testing.T) {
	for _, test := range []struct {
		from, to    string
		value, want float64
	}{
		{"K", "degC", 273.15, 0}, {"degrees Celsius", "°F", 100, 212}, {"degF", "kelvin", 32, 273.15},
		{"degC/day", "K s-1", 86400, 1}, {"Pa", "mbar", 101325, 1013.25}, {"atm", "kPa", 1, 101.325},
		{"m s**-1", "km/h", 10, 36}, {"knots", "m/s", 3600, 1852}, {"m of water equivalent", "mm", 0.002, 2},
		{"kg m-2 s-1", "g/cm2/day", 1, 8640}, {"J m**-2", "kWh m-2", 3.6e6, 1}, {"(0 - 1)", "%", 0.5, 50},
		{"kg kg-1", "g/kg", 0.004, 4}, {"1e-3", "1", 35, 0.035}, {"rad", "degrees", math.Pi, 180},
		{"mg m-3", "ug L-1", 7, 7}, {"inches", "cm", 1, 2.54}, {"psu m", "psu cm", 1, 100},
	} {
		conversion, err := ConversionOf(test.from, test.to)
		if got := conversion.Apply(test.value); err != nil || math.Abs(got-test.want) > 1e-13*max(1, test.want) {
			t.Errorf("%v %s is %v %s (%v), want %v", test.value, test.from, got, test.to, err, test.want)
		}
	}
}

func TestUnitsOfAnotherKindAreRefused(t *testing.T) {
	for _, pair := range [][2]string{
		{"K", "m"}, {"kg m-2", "mm"}, {"ms-1", "m/s"}, {"psu", "1"}, {"10^3 m", "m"}, {"0 m", "m"},
		{"degrees_east", "degrees"}, {"dBZ", "mm/h"}, {"J m-2", "W m-2"}, {"lg(re 1 mW)", "W"},
	} {
		if conversion, err := ConversionOf(pair[0], pair[1]); err == nil {
			t.Errorf("%s becomes %s by %v", pair[0], pair[1], conversion)
		}
	}
}

func FuzzConversionOf(f *testing.F) {
	f.Add("kg m-2 s-1", "g/cm2/day")
	f.Add("degF", "K")
	f.Fuzz(func(t *testing.T, from, to string) {
		if conversion, err := ConversionOf(from, to); err == nil && !(conversion.Scale > 0) {
			t.Errorf("%q becomes %q by %v", from, to, conversion)
		}
	})
}
