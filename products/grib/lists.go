package grib

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	gribfile "github.com/firecube/firecube/products/formats/grib"
)

// Steps is a rising list of forecast steps or periods.
type Steps []time.Duration

// UnmarshalText reads steps and ranges FIRST-LAST/EVERY, between commas.
func (s *Steps) UnmarshalText(text []byte) (err error) {
	*s, err = cf.ParseList(string(text), cf.ParseForecastStep)
	return err
}

func (s Steps) growth() growth { return growth{ingestor.Ascending, inUnits(s, time.Second)} }

// Members is a rising list of ensemble members.
type Members []int64

// UnmarshalText reads numbers and ranges FIRST-LAST/EVERY, between commas.
func (m *Members) UnmarshalText(text []byte) (err error) {
	*m, err = cf.ParseList(string(text), cf.ParseMember)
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
	for _, term := range cf.ListTerms(string(text)) {
		if name, rest, named := strings.Cut(term, ":"); named {
			kind, term = name, rest
		}
		if !slices.Contains(stackedKinds, kind) {
			return fmt.Errorf("'%s' is not a kind of level that has a dimension%s",
				kind, ingestor.DidYouMean(kind, stackedKinds))
		}
		if l.billionths[kind], err = cf.AppendRange(l.billionths[kind], term, parseLevel); err != nil {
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
	chosen := cf.ListTerms(string(text))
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
