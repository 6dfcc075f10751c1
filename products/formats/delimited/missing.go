package delimited

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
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

// NullValues lists values that are missing in every column. An entry may also be COLUMN=VALUE,
// a JSON list of them, or a JSON object that gives them by column.
type NullValues []string

// UnmarshalText reads JSON, or values separated by commas. Those after COLUMN=VALUE are for that column too.
func (n *NullValues) UnmarshalText(text []byte) error {
	if isJSON(string(text)) {
		*n = NullValues{string(text)}
		return nil
	}
	*n = commas.splitLine(string(text))
	prefix := ""
	for i, entry := range *n {
		if pair := columnAndValue().FindStringSubmatch(entry); pair != nil {
			prefix = pair[1] + "="
		} else {
			(*n)[i] = prefix + entry
		}
	}
	return nil
}

func isJSON(entry string) bool { return strings.HasPrefix(entry, "{") || strings.HasPrefix(entry, "[") }

var (
	// columnAndValue matches wind=99, but not a flag such as <=0.1.
	columnAndValue = pattern(`^([^=]*[^=<> ]) *= *(.*)$`)
	// mistypedPair matches wind:99, which as a value would silently match nothing.
	mistypedPair = pattern(`^\pL[^=:]*: ?-?[\d.]+$`)
)

// addNullEntry reports whether an entry has a form that is used.
func (s *settings) addNullEntry(entry string) bool {
	if !isJSON(entry) {
		if pair := columnAndValue().FindStringSubmatch(entry); pair != nil {
			return pair[2] != "" && s.addNulls(pair[1], pair[2])
		}
		return s.addNulls("", entry) && !mistypedPair().MatchString(entry)
	}
	var given any
	decoder := json.NewDecoder(strings.NewReader(entry))
	decoder.UseNumber()
	return json.Valid([]byte(entry)) && decoder.Decode(&given) == nil && s.addNulls("", given)
}

// addNulls keeps the values for every column under the empty name.
func (s *settings) addNulls(column string, given any) bool {
	ok := given != nil
	switch given := given.(type) {
	case map[string]any:
		for name, values := range given {
			ok = ok && column == "" && s.addNulls(name, values)
		}
	case []any:
		ok = !slices.ContainsFunc(given, func(value any) bool { return !s.addNulls(column, value) })
	default:
		s.nullValues[column] = append(s.nullValues[column], newNullValue(fmt.Sprint(given)))
	}
	return ok
}

// nullValue is a value that means missing. Its number is NaN if it is a word.
type nullValue struct {
	text   []byte
	number float64
}

func newNullValue(text string) nullValue {
	return nullValue{[]byte(text), numberIn([]byte(strings.Replace(text, ",", ".", 1)), '.')}
}

// isNull compares numbers by their value, so that -999 also stands for -999.0 and -9.99E+02.
// A look at the first digit that is not zero spares most values the cost of parsing.
func (c *column) isNull(text []byte, mark byte) bool {
	return slices.ContainsFunc(c.nullValues, func(null nullValue) bool {
		return leadOf(text) == leadOf(null.text) &&
			(bytes.Equal(text, null.text) || numberIn(text, cmp.Or(mark, '.')) == null.number)
	})
}

// leadOf passes over all that is not ASCII, such as a typographic minus.
func leadOf(text []byte) byte {
	mayLead := func(c byte) bool { return c > '0' && c < utf8.RuneSelf }
	if i := slices.IndexFunc(text, mayLead); i >= 0 && isDigit(text[i]) {
		return text[i]
	}
	return 0
}
