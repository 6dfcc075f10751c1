package cf

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

// MaxListed bounds the values of one option.
const MaxListed = 100_000

// ListTerms splits an option, which may be a JSON list, at its commas.
func ListTerms(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(`[]", `, r) })
}

// AppendRange reads a value, or a range FIRST-LAST/EVERY.
func AppendRange[T ~int64](values []T, term string, parse func(string) (T, error)) ([]T, error) {
	span, everyText, _ := strings.Cut(term, "/")
	firstText, lastText, _ := strings.Cut(span, "-")
	first, firstErr := parse(firstText)
	last, lastErr := parse(cmp.Or(lastText, firstText))
	every, everyErr := parse(cmp.Or(everyText, "1"))
	if err := cmp.Or(firstErr, lastErr, everyErr); err != nil {
		return nil, err
	}
	if every <= 0 || last < first || (last-first)/every >= T(MaxListed-len(values)) {
		return nil, fmt.Errorf("%q is not a rising range of at most %d values", term, MaxListed)
	}
	for i := range (last-first)/every + 1 {
		values = append(values, first+i*every)
	}
	return values, nil
}

// ParseList reads values and ranges between commas, and returns them in rising order.
func ParseList[T ~int64](text string, parse func(string) (T, error)) (values []T, err error) {
	for _, term := range ListTerms(text) {
		if values, err = AppendRange(values, term, parse); err != nil {
			return nil, err
		}
	}
	slices.Sort(values)
	return slices.Compact(values), nil
}

// ParseForecastStep reads a number of hours, or a duration with its unit.
func ParseForecastStep(text string) (time.Duration, error) {
	text = strings.TrimSpace(text)
	step, err := time.ParseDuration(text + "h")
	if err != nil {
		step, err = ParseDuration(text)
	}
	if err != nil || step%time.Second != 0 {
		return 0, fmt.Errorf("%q is not a step such as 6 (hours) or 30m", text)
	}
	return step, nil
}

// ParseMember reads the number of an ensemble's member.
func ParseMember(text string) (int64, error) {
	number, err := strconv.ParseUint(text, 10, 32)
	if err != nil {
		return 0, fmt.Errorf("%q is not the number of a member", text)
	}
	return int64(number), nil
}
