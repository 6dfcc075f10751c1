package cf

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/firecube/firecube/ingestor"
)

var (
	wordStart = regexp.MustCompile(`([a-z])([A-Z])`)
	// decodingName matches names such as BOA_ADD_OFFSET, ScaleFactor, RADIANCE_MULT_BAND_4 and CodeMissingValue.
	decodingName = regexp.MustCompile(`^units?$|(^|_)(scal(e|ing)_?(factor)?|(add)?_?offset|` +
		`slope|intercept|gain|mult|add|quantification|calibration_(coef[a-z]*|formula|factor)|` +
		`fill_?(value)?|missing_?(value|data)|no_?data|undetect)s?` +
		`(_(values?|equation|band|in_source|b?[0-9]+a?))*$`)
	// otherSubject matches the names that are about something other than a variable's numbers.
	otherSubject = regexp.MustCompile(`^grib_|(^|_)(time|utc|display|plot|color|percent|percentage|number|num|count)_`)
)

// IsPrivateDecoding reports whether an attribute is a producer's own way to say how values are decoded,
// such as Slope or BOA_ADD_OFFSET. No reader applies it, so values that differ in it must not be mixed.
func IsPrivateDecoding(name string) bool {
	if name == "units" || slices.Contains(EncodingNames, name) {
		return false
	}
	words := strings.ToLower(strings.ReplaceAll(wordStart.ReplaceAllString(name, "${1}_$2"), " ", "_"))
	return decodingName.MatchString(words) && !otherSubject.MatchString(words)
}

var (
	// ofSomethingElse matches names such as wind_speed_slope. On a group they record a calibration that was applied.
	ofSomethingElse = regexp.MustCompile(`(?i).(slope|offset|gain|intercept|scale)s?$`)
	addOffset       = regexp.MustCompile(`(?i)add_?offset`)
)

// DecodesGroup reports whether an attribute of a group says how all its variables are decoded, as a global Slope does.
func DecodesGroup(name string) bool {
	return IsPrivateDecoding(name) && (!ofSomethingElse.MatchString(name) || addOffset.MatchString(name))
}

// SpellAttribute returns text that is the same for a number in any type, and written as text.
func SpellAttribute(attrs ingestor.Attrs, name string) string {
	if numbers := Numbers(attrs, name); numbers != nil {
		return SpellNumbers(numbers)
	}
	text := strings.TrimSpace(fmt.Sprint(attrs[name]))
	if number, err := strconv.ParseFloat(text, 64); err == nil {
		return SpellNumbers([]float64{number})
	}
	return text
}

// SpellNumbers has the digits that a number keeps in either precision.
func SpellNumbers(numbers []float64) string {
	return strings.Trim(fmt.Sprintf("%.7g", numbers), "[]")
}
