package grib

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/firecube/firecube/ingestor"
	gribfile "github.com/firecube/firecube/products/formats/grib"
)

// maxListed bounds the values of one option.
const maxListed = 100_000

// terms splits an option, which may be a JSON list, at its commas.
func terms(text []byte) []string {
	return strings.FieldsFunc(string(text), func(r rune) bool { return strings.ContainsRune(`[]", `, r) })
}

// appendRange reads a value, or a range FIRST-LAST/EVERY.
func appendRange[T ~int64](values []T, term string, parse func(string) (T, error)) ([]T, error) {
	span, everyText, _ := strings.Cut(term, "/")
	firstText, lastText, _ := strings.Cut(span, "-")
	first, firstErr := parse(firstText)
	last, lastErr := parse(cmp.Or(lastText, firstText))
	every, everyErr := parse(cmp.Or(everyText, "1"))
	if err := cmp.Or(firstErr, lastErr, everyErr); err != nil {
		return nil, err
	}
	if every <= 0 || last < first || (last-first)/every >= T(maxListed-len(values)) {
		return nil, fmt.Errorf("%q is not a rising range of at most %d values", term, maxListed)
	}
	for i := range (last-first)/every + 1 {
		values = append(values, first+i*every)
	}
	return values, nil
}

func parseList[T ~int64](text []byte, parse func(string) (T, error)) (values []T, err error) {
	for _, term := range terms(text) {
		if values, err = appendRange(values, term, parse); err != nil {
			return nil, err
		}
	}
	slices.Sort(values)
	return slices.Compact(values), nil
}

// Steps is a rising list of forecast steps or periods.
type Steps []time.Duration

// UnmarshalText reads steps and ranges FIRST-LAST/EVERY, between commas.
func (s *Steps) UnmarshalText(text []byte) (err error) {
	*s, err = parseList(text, parseStep)
	return err
}

func parseStep(text string) (time.Duration, error) {
	text = strings.TrimSpace(text)
	step, err := time.ParseDuration(text + "h")
	if err != nil {
		step, err = time.ParseDuration(text)
	}
	if err != nil || step%time.Second != 0 {
		return 0, fmt.Errorf("%q is not a step such as 6 (hours) or 30m", text)
	}
	return step, nil
}

func (s Steps) growth() growth { return growth{ingestor.Ascending, inUnits(s, time.Second)} }

// Members is a rising list of ensemble members.
type Members []int64

// UnmarshalText reads numbers and ranges FIRST-LAST/EVERY, between commas.
func (m *Members) UnmarshalText(text []byte) (err error) {
	*m, err = parseList(text, func(text string) (int64, error) {
		number, err := strconv.ParseUint(text, 10, 32)
		if err != nil {
			return 0, fmt.Errorf("%q is not the number of a member", text)
		}
		return int64(number), nil
	})
	return err
}

func (m Members) growth() growth { return growth{ingestor.Unordered, inUnits(m, 1)} }

// Levels lists levels by the name of their kind.
type Levels struct{ billionths map[string][]int64 }

// billion is the unit in which levels are counted, so that a range of decimals has no rounding error.
const billion = 1_000_000_000

// UnmarshalText reads levels and ranges FIRST-LAST/EVERY, between commas.
// They are pressures until one starts with another kind and a colon.
func (l *Levels) UnmarshalText(text []byte) (err error) {
	l.billionths = map[string][]int64{}
	kind := pressure
	for _, term := range terms(text) {
		if name, rest, named := strings.Cut(term, ":"); named {
			kind, term = name, rest
		}
		if !slices.Contains(stackedKinds, kind) {
			return fmt.Errorf("'%s' is not a kind of level that has a dimension%s",
				kind, ingestor.DidYouMean(kind, stackedKinds))
		}
		if l.billionths[kind], err = appendRange(l.billionths[kind], term, parseLevel); err != nil {
			return err
		}
	}
	return nil
}

func parseLevel(text string) (int64, error) {
	const highest = 1e6
	if level, err := strconv.ParseFloat(text, 64); err == nil && level >= 0 && level <= highest {
		return int64(math.Round(level * billion)), nil
	}
	return 0, fmt.Errorf("%q is not a level such as 850 or hybrid:137", text)
}

func (l Levels) growth(kind gribfile.LevelKind) growth {
	room := slices.Compact(slices.Sorted(slices.Values(l.billionths[kind.Name])))
	return growth{levelOrder(kind), inUnits(room, billion)}
}

// Groups lists what gets a group of its own.
type Groups []string

// UnmarshalText reads choices between commas.
func (g *Groups) UnmarshalText(text []byte) (err error) {
	*g, err = parseChoices(text, byLevel, byGrid)
	return err
}

// Suffixes lists what is added to names.
type Suffixes []string

// UnmarshalText reads choices between commas.
func (s *Suffixes) UnmarshalText(text []byte) (err error) {
	*s, err = parseChoices(text, byEnsemble, byLevel, byStatistic, byParameter)
	return err
}

func parseChoices(text []byte, choices ...string) ([]string, error) {
	chosen := terms(text)
	for _, choice := range chosen {
		if !slices.Contains(choices, choice) {
			return nil, fmt.Errorf("want one or more of %s", strings.Join(choices, ", "))
		}
	}
	return chosen, nil
}

func inUnits[T ~int64](values []T, unit T) []float64 {
	numbers := make([]float64, len(values))
	for i, value := range values {
		numbers[i] = float64(value) / float64(unit)
	}
	return numbers
}
