package cf

import "testing"

func TestUnitsAreTheSameInAnySpelling(t *testing.T) {
	groups := [][]string{
		{"m/s", "m s-1", "m s**-1", "m.s-1", "meters per second", "m s^-1", "s-1 m", "metre/sec"},
		{"m s"}, {"ms-1"}, {"m"}, {"mm"}, {"Mm"}, {"m2", "m^2"}, {"0.001 m", "1e-3 m"},
		{"kg m-2 s-1", "kg/m2/s", "kg/m^2/s"}, {"kg/m2 s"}, {"kg kg-1", "kg/kg"}, {"m3 m-3"},
		{"K", "Kelvin", "degK", "degrees Kelvin"}, {"degC", "degrees C", "Celsius", "degree_Celsius", "°C"}, {"C"},
		{"degrees_north", "degree_N", "degrees North"}, {"degrees_east", "degreeE"}, {"degrees", "degree"},
		{"", "1", "dimensionless"}, {"%", "percent"}, {"hPa", "millibars", "mb"}, {"Pa"}, {"1/s", "s-1"}, {"(0 - 1)"},
	}
	for i, group := range groups {
		for j, other := range groups {
			for _, a := range group {
				if b := other[0]; SameUnits(a, b) != (i == j) {
					t.Errorf("SameUnits(%q, %q) is %t", a, b, i != j)
				}
			}
		}
	}
}
