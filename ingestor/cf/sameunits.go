package cf

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// unitNames lists UDUNITS symbols, each with the names that may stand for it in any letter case.
var unitNames = [...]string{
	"m meter metre", "km kilometer kilometre", "cm centimeter centimetre", "mm millimeter millimetre",
	"s second sec", "min minute", "h hour hr", "d day", "kg kilogram", "g gram", "mol mole", "K kelvin", "degC celsius",
	"Pa pascal", "hPa hectopascal millibar mbar mb", "dbar decibar", "W watt", "J joule", "N newton",
	"sr steradian", "rad radian", "% percent", "1 dimensionless unitless none",
}

// degrees are the units that follow a word for degrees.
var degrees = map[string]string{
	"": "degree", "c": "degC", "celsius": "degC", "k": "K", "kelvin": "K",
	"n": "degrees_north", "north": "degrees_north", "e": "degrees_east", "east": "degrees_east",
}

// SameUnits reports whether two units attributes differ at most in spelling, as
// "m/s", "m s-1" and "meters s**-1" do. It converts nothing, and cancels nothing.
func SameUnits(a, b string) bool { return a == b || slices.Equal(unitFactors(a), unitFactors(b)) }

var (
	withoutSeparators = strings.NewReplacer(" ", "", "_", "")
	spacedOperators   = strings.NewReplacer("**", "", "^", "", "*", " ", "/", " / ", " per ", " / ")
)

// DegreesOf returns the usual spelling of units that begin with degrees, such as degrees_east, or else "".
func DegreesOf(units string) string {
	joined := withoutSeparators.Replace(strings.ToLower(units))
	for _, word := range []string{"degrees", "degree", "deg", "°"} {
		if rest, found := strings.CutPrefix(joined, word); found && degrees[rest] != "" {
			return degrees[rest]
		}
	}
	return ""
}

// unitFactors returns the sorted factors of a product of units, each as symbol^power.
func unitFactors(units string) (factors []string) {
	if strings.ContainsAny(units, "()@") {
		return []string{units}
	}
	units = cmp.Or(DegreesOf(units), units)
	sign := 1
	for _, word := range strings.Fields(spacedOperators.Replace(units)) {
		if word == "/" {
			sign = -1
			continue
		}
		terms := strings.Split(word, ".")
		if number, err := strconv.ParseFloat(word, 64); err == nil {
			terms = []string{strconv.FormatFloat(number, 'g', -1, 64)}
		}
		for _, term := range terms {
			if symbol, power := unitPower(term); symbol != "1" {
				factors = append(factors, symbol+"^"+strconv.Itoa(sign*power))
			}
			sign = 1
		}
	}
	slices.Sort(factors)
	return factors
}

func unitPower(term string) (symbol string, power int) {
	symbol = strings.TrimRight(term, "-0123456789")
	power, err := strconv.Atoi(term[len(symbol):])
	if err != nil || symbol == "" || isDigit(term[0]) {
		symbol, power = term, 1
	}
	name := strings.ToLower(symbol)
	for _, line := range unitNames {
		names := strings.Fields(line)
		if slices.Contains(names[1:], name) || slices.Contains(names[1:], strings.TrimSuffix(name, "s")) {
			return names[0], power
		}
	}
	return symbol, power
}
