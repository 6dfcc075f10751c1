package delimited

import (
	"cmp"
	"encoding/json"
	"errors"
	"math"
	"strings"
)

// isMissing reports whether a value is one of the usual words for no value. They
// count as such in typed columns only: among names, NA is Namibia.
func isMissing[T string | []byte](value T) bool {
	switch string(value) {
	case "", "NA", "N/A", "n/a", "na", "N.A.", "n.a.", "<NA>", "NaN", "nan", "NAN", "-nan", "-NaN", "NaT",
		"null", "NULL", "Null", "None", `\N`, "-", "--", "---", "–", "—", ".",
		"#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!", "#NV", "#WERT!", "#BEZUG!", "#ZAHL!",
		"#VALEUR!", "#NOMBRE!", "#N/D", "#¡DIV/0!", "#¡VALOR!", "#VALOR!", "#VALORE!", "#N/B", "#WAARDE!", "#DEEL/0!":
		return true
	}
	return false
}

// NullValues lists values that are missing in every column. An entry that is a JSON object gives them by column.
type NullValues []string

var errNullValues = errors.New(`want values such as -999,M or values by column such as {"wind": [99, 999]}`)

// UnmarshalText reads a JSON list or object, or values separated by commas.
func (n *NullValues) UnmarshalText(text []byte) error {
	*n = nil
	var list []json.RawMessage
	switch {
	case len(text) == 0:
	case text[0] == '{':
		*n = NullValues{string(text)}
	case text[0] != '[':
		*n = commas.splitLine(string(text))
	case json.Unmarshal(text, &list) != nil:
		return errNullValues
	}
	for _, element := range list {
		value := string(element)
		_ = json.Unmarshal(element, &value) // This unquotes a string, and leaves anything else as it is written.
		*n = append(*n, value)
	}
	return nil
}

// byColumn returns the values for each column, and those for all under the empty name.
func (n NullValues) byColumn() (map[string][]string, error) {
	values := map[string][]string{}
	for _, entry := range n {
		var object map[string]json.RawMessage
		if !isStructured(entry) {
			values[""] = append(values[""], entry)
		} else if json.Unmarshal([]byte(entry), &object) != nil {
			return nil, errNullValues
		}
		for column, given := range object {
			var list NullValues
			_ = list.UnmarshalText([]byte("[" + strings.Trim(string(given), "[]") + "]"))
			if len(list) == 0 || count(list, isStructured) > 0 {
				return nil, errNullValues
			}
			values[column] = append(values[column], list...)
		}
	}
	return values, nil
}

// isStructured reports whether the value of an option begins like a JSON object or list.
func isStructured(value string) bool {
	return strings.HasPrefix(value, "{") || strings.HasPrefix(value, "[")
}

// nullValue is a value that means missing. Its number is NaN if it is a word.
type nullValue struct {
	text   string
	number float64
}

func (c *column) addNullValues(values ...string) {
	for _, text := range values {
		c.nullValues = append(c.nullValues, nullValue{text, numberIn([]byte(strings.Replace(text, ",", ".", 1)), '.')})
	}
}

// isNull compares numbers by their value, so that -999 also stands for -999.0 and -9.99E+02.
func (c *column) isNull(text []byte, mark byte) bool {
	for _, null := range c.nullValues {
		if string(text) == null.text {
			return true
		}
		// The first character spares most values the cost of parsing.
		mayEqual := len(text) > 0 && null.text != "" && (text[0] == null.text[0] || text[0] == '0' || text[0] == '+')
		if mayEqual && numberIn(text, cmp.Or(mark, '.')) == null.number {
			return true
		}
	}
	return false
}

// numberIn returns NaN for all but a plain number that a float holds.
func numberIn(text []byte, mark byte) float64 {
	var buffer [32]byte
	if n, ok := scanNumeral(text, mark, buffer[:]); ok && !n.padded {
		if number, exact := n.float(); exact {
			return number
		}
	}
	return math.NaN()
}
