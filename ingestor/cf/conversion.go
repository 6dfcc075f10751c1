package cf

import (
	"fmt"
	"maps"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/firecube/firecube/ingestor"
)

// Conversion turns values in one unit into another of the same kind. Its Scale is positive.
type Conversion struct{ Scale, Offset float64 }

// Apply converts a value.
func (c Conversion) Apply(value float64) float64 {
	return float64(value*c.Scale) + c.Offset // the conversion forbids a fused multiply-add
}

// ApplyAll converts values in place.
func (c Conversion) ApplyAll(values []float64) {
	for i, value := range values {
		values[i] = c.Apply(value)
	}
}

// IsIdentity reports whether the units differ only in their names.
func (c Conversion) IsIdentity() bool { return c == Conversion{Scale: 1} }

// ConversionOf refuses units of different kinds. A unit that it does not know is a kind of its own.
func ConversionOf(from, to string) (Conversion, error) {
	if SameUnits(from, to) {
		return Conversion{Scale: 1}, nil
	}
	source, target := measureOf(from), measureOf(to)
	scale := source.size / target.size
	if !maps.Equal(source.powers, target.powers) || !(scale > 0) || math.IsInf(scale, 0) {
		return Conversion{}, fmt.Errorf("'%s' and '%s' are not units of one kind, or one of them is unknown", from, to)
	}
	offset := source.zero/target.size - target.zero/target.size
	return Conversion{Scale: withoutNoise(scale, 15), Offset: withoutNoise(offset, 13)}, nil
}

// withoutNoise makes 1.8 of the 1.7999999999999998 that dividing by 5/9 gives.
func withoutNoise(number float64, digits int) float64 {
	short, _ := strconv.ParseFloat(strconv.FormatFloat(number, 'g', digits, 64), 64) // it is Go's own text
	if len(strconv.FormatFloat(short, 'e', -1, 64)) > digits {
		return number // its digits go on, so they are no noise
	}
	return short
}

var differenceName = regexp.MustCompile(`standard_error$|anomaly|^difference_|^change_`)

// IsDifference reports whether attributes say that values are differences, which have no zero point (CF 3.1.2).
func IsDifference(attrs ingestor.Attrs) bool {
	method := attrs.Text("cell_methods")
	return strings.Contains(attrs.Text("units_metadata"), "difference") ||
		differenceName.MatchString(attrs.Text("standard_name")) ||
		strings.Contains(method, ": standard_deviation") || strings.Contains(method, ": range")
}

// measure is a unit as a multiple of a product of base units.
type measure struct {
	size   float64
	powers map[string]int
	// zero is the kelvins at which a scale of temperature starts.
	zero float64
}

// definitions give units in others, as UDUNITS has them. A symbol with no entry is a base unit.
var definitions = map[string]string{
	"min": "60 s", "h": "3600 s", "d": "86400 s", "week": "7 d", "yr": "365.242198781 d", "year": "yr", "Hz": "s-1",
	"g": "0.001 kg", "t": "1000 kg", "tonne": "t", "lb": "0.45359237 kg",
	"in": "0.0254 m", "inch": "in", "inches": "in", "ft": "0.3048 m", "foot": "ft", "feet": "ft",
	"mi": "1609.344 m", "mile": "mi", "nmile": "1852 m", "micron": "1e-6 m", "gpm": "m",
	"ha": "10000 m2", "L": "0.001 m3", "l": "L", "liter": "L", "litre": "L",
	"knot": "nmile h-1", "kt": "knot", "kn": "knot", "mph": "mi h-1",
	"N": "kg m s-2", "J": "N m", "W": "J s-1", "Wh": "W h", "Pa": "N m-2",
	"bar": "100000 Pa", "atm": "101325 Pa", "mmHg": "133.322387415 Pa", "inHg": "25.4 mmHg",
	"%": "0.01", "ppm": "1e-6", "ppmv": "ppm", "ppb": "1e-9", "ppbv": "ppb", "fraction": "1",
	"degree": "0.017453292519943295 rad", "deg": "degree",
	"degC": "K", "degK": "K", "degF": "5 K / 9",
}

// prefixed are the symbols that take a prefix.
var prefixed = regexp.MustCompile(`^(P|T|G|M|k|h|da|d|c|m|u|µ|μ|n|p)(m|g|s|mol|K|Hz|L|l|N|J|W|Wh|Pa|bar|rad|S)$`)

var prefixes = map[string]int{
	"P": 15, "T": 12, "G": 9, "M": 6, "k": 3, "h": 2, "da": 1,
	"d": -1, "c": -2, "m": -3, "u": -6, "µ": -6, "μ": -6, "n": -9, "p": -12,
}

// respellings are whole units as producers write them, in small letters and with no spaces or underscores.
var respellings = map[string]string{
	"(0-1)": "1", "mofwaterequivalent": "m", "c": "degC", "f": "degF", "fahrenheit": "degF",
	"degf": "degF", "degreef": "degF", "degreesf": "degF", "°f": "degF",
	"degreefahrenheit": "degF", "degreesfahrenheit": "degF",
}

var zeros = map[string]float64{"degC^1": 273.15, "degF^1": 459.67 * 5 / 9}

// powerOfNumber matches 10^3, which unitFactors does not read.
var powerOfNumber = regexp.MustCompile(`[0-9](\^|\*\*)`)

func measureOf(units string) measure {
	if usual := respellings[withoutSeparators.Replace(strings.ToLower(units))]; usual != "" {
		units = usual
	}
	m := measure{size: 1, powers: map[string]int{}}
	if powerOfNumber.MatchString(units) || strings.ContainsAny(units, "()@") {
		m.powers[units] = 1
		return m
	}
	if factors := unitFactors(units); len(factors) == 1 {
		m.zero = zeros[factors[0]]
	}
	m.multiply(units, 1)
	maps.DeleteFunc(m.powers, func(_ string, power int) bool { return power == 0 })
	return m
}

func (m *measure) multiply(units string, times int) {
	for _, factor := range unitFactors(units) {
		symbol, exponent, _ := strings.Cut(factor, "^")
		power, _ := strconv.Atoi(exponent) // unitFactors wrote it
		m.multiplyBy(symbol, power*times)
	}
}

func (m *measure) multiplyBy(symbol string, power int) {
	const shortestPlural = 3 // ms and hs are no plurals
	definition := definitions[symbol]
	if definition == "" && len(symbol) >= shortestPlural {
		definition = definitions[strings.TrimSuffix(symbol, "s")]
	}
	number, err := strconv.ParseFloat(symbol, 64)
	switch parts := prefixed.FindStringSubmatch(symbol); {
	case err == nil:
		m.size *= math.Pow(number, float64(power))
	case definition != "":
		m.multiply(definition, power)
	case parts != nil && symbol != "kg":
		m.size *= math.Pow10(prefixes[parts[1]] * power)
		m.multiplyBy(parts[2], power)
	default:
		m.powers[symbol] += power
	}
}
