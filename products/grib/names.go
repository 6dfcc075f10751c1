package grib

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	gribfile "github.com/firecube/firecube/products/formats/grib"
)

// naming is the options that a field's group and name depend on, beside the field itself.
// A cube keeps those of its first run.
type naming struct {
	Groups   []string        `json:",omitempty"`
	Suffixes []string        `json:",omitempty"`
	Periods  []time.Duration `json:",omitempty"`
}

// The choices of the options groups and suffixes.
const (
	byGrid      = "grid"
	byLevel     = "level"
	byEnsemble  = "ensemble"
	byStatistic = "statistic"
	byParameter = "parameter"
)

// The kinds of level of pressure levels, and of a field that has no level.
const (
	pressure = "isobaricInhPa"
	noLevel  = "level_255"
)

// The numbers of two centres in WMO's common table C-11.
const (
	ncep  = 7
	ecmwf = 98
)

var (
	// stackedKinds are the kinds of level that are a dimension.
	stackedKinds = []string{
		pressure, "heightAboveGround", "heightAboveSea", "depthBelowLand", "depthBelowSea", "pressureFromGround",
		"hybrid", "hybridHeight", "hybridPressure", "generalVertical", "sigma", "eta", "theta", "isothermal",
		"potentialVorticity", "soil", "snow", "seaIce", "oceanModel", "abstractMultipleLevels", "orderedSequenceData",
		"hybridLayer", "generalVerticalLayer", "soilLayer", "snowLayer", "seaIceLayer", "oceanModelLayer",
	}
	// plainKinds are the single levels that a name does not mention.
	plainKinds = []string{"surface", "meanSea", "entireAtmosphere", "atmosphere", "atmosphereSingleLayer"}
	// upperAir are the parameters that models give on pressure levels, where they have the plain name.
	upperAir = strings.Fields(`t pt papt vtmp dpt z gh h u v w wz ws wdir q r pres den vo absv d pv strf vp mont tke
		o3 o3mr cc tcc ccl clwc ciwc crwc cswc clwmr icmr rwmr snmr grle mconv refd`)
	// numberedLayer matches ECMWF's names for the layers of the soil and of sea ice.
	numberedLayer = regexp.MustCompile(`^(stl|swvl|istl)\d$`)
	// statisticWords match the long names of the parameters that are a statistic by nature.
	statisticWords = map[string]*regexp.Regexp{
		"accum": regexp.MustCompile(`(?i)precipitation|snowfall|run-?off`),
		"max":   regexp.MustCompile(`(?i)maximum`),
		"min":   regexp.MustCompile(`(?i)minimum`),
		"range": regexp.MustCompile(`(?i)maximum|minimum`),
	}
)

// isStacked reports whether a field lies along a dimension of levels.
func isStacked(f *gribfile.Field) bool {
	const anemometerHeight = 10
	level := f.Level
	switch {
	case level.Kind.Name == pressure:
		return true
	case !slices.Contains(stackedKinds, level.Kind.Name) || f.Implied().LevelValue:
		return false
	case level.Kind.Layer: // thicker layers may share their first surface, which is the label
		return level.Second == level.First+1
	case strings.HasPrefix(level.Kind.Name, "heightAbove"):
		return level.First > anemometerHeight
	}
	return true
}

// group returns the name of a field's group, which is empty for the root.
func (n naming) group(f *gribfile.Field, grid *gribfile.Grid) string {
	var words []string
	if slices.Contains(n.Groups, byLevel) {
		words = append(words, f.Level.Kind.Name)
	}
	if slices.Contains(n.Groups, byGrid) {
		words = append(words, gridName(grid))
	}
	return strings.Join(words, "_")
}

// name returns the name of a field's variable, but for its period.
func (n naming) name(f *gribfile.Field) string {
	words := []string{f.Parameter.Name}
	if slices.Contains(coordinateNames, words[0]) || slices.Contains(stackedKinds, words[0]) {
		words = append(words, "field")
	}
	words = append(words, f.Variant)
	words = append(words, n.levelWords(f)...)
	if n.spellsStatistic(f) {
		words = append(words, f.StepType)
	}
	if f.InEnsemble && slices.Contains(n.Suffixes, byEnsemble) {
		words = append(words, "ensemble")
	}
	if slices.Contains(n.Suffixes, byParameter) {
		words = append(words, keyOf(f).id)
	}
	return strings.Join(slices.DeleteFunc(words, func(word string) bool { return word == "" }), "_")
}

// levelWords returns what a name has to say of a field's level.
func (n naming) levelWords(f *gribfile.Field) []string {
	level, implied := f.Level, f.Implied()
	kind, always := level.Kind.Name, slices.Contains(n.Suffixes, byLevel)
	goesUnsaid := kind == noLevel || implied.LevelValue || numberedLayer.MatchString(f.Parameter.Name)
	if kind == pressure || goesUnsaid && !always {
		return nil
	}
	if kind == "heightAboveGround" && !isStacked(f) {
		return []string{fmt.Sprintf("%.7gm", level.First)}
	}
	isPlain := !always && slices.Contains(plainKinds, kind)
	needsKind := always || !implied.LevelKind && (!isPlain || isUpperAir(f))
	var words []string
	if needsKind && !slices.Contains(n.Groups, byLevel) {
		words = append(words, kind)
	}
	if isPlain || isStacked(f) || level.First == 0 && level.Second == 0 {
		return words
	}
	words = append(words, fmt.Sprintf("%.7g", level.First))
	if level.Kind.Layer {
		words = append(words, fmt.Sprintf("%.7g", level.Second))
	}
	return words
}

func isUpperAir(f *gribfile.Field) bool {
	const cloudCoverOfTheColumn = 164 // ECMWF's tcc, as opposed to WMO's
	return slices.Contains(upperAir, strings.ToLower(f.Parameter.Name)) && f.Parameter.ID != cloudCoverOfTheColumn
}

func (n naming) spellsStatistic(f *gribfile.Field) bool {
	if f.StepType == "instant" || slices.Contains(n.Suffixes, byStatistic) {
		return f.StepType != "instant"
	}
	// In edition 1, ECMWF gives each statistic a parameter of its own.
	if f.Edition == 1 && f.Centre == ecmwf || f.Implied().Statistic {
		return false
	}
	words := statisticWords[f.StepType]
	return words == nil || !words.MatchString(f.Parameter.LongName)
}

// variables returns each variable whose period a field has. The first hour of
// a forecast is both a total since the start and the first of the hourly ones.
func (n naming) variables(name string, f *gribfile.Field) []string {
	if !n.hasOwnVariable(f) {
		return []string{name}
	}
	own := name + "_" + spell(f.Period)
	if f.Period == f.Step {
		return []string{name, own}
	}
	return []string{own}
}

// hasOwnVariable reports whether a field's period has a variable of its own.
func (n naming) hasOwnVariable(f *gribfile.Field) bool {
	// NCEP's models give totals since the start beside totals that restart every few hours.
	const longestRestart = 6 * time.Hour
	restarts := f.Centre == ncep && f.StepType == "accum" &&
		f.Period > 0 && f.Period <= longestRestart && f.Period%time.Hour == 0
	return restarts || f.StepType != "instant" && slices.Contains(n.Periods, f.Period)
}

// with returns the naming that has the choices of both.
func (n naming) with(other naming) naming {
	return naming{union(n.Groups, other.Groups), union(n.Suffixes, other.Suffixes), union(n.Periods, other.Periods)}
}

func union[T cmp.Ordered](a, b []T) []T {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}

// String spells the naming as options.
func (n naming) String() string {
	var periods, options []string
	for _, period := range n.Periods {
		periods = append(periods, spell(period))
	}
	for i, values := range [][]string{n.Groups, n.Suffixes, periods} {
		if len(values) > 0 {
			name := []string{"groups", "suffixes", "periods"}[i]
			options = append(options, "--"+name+" "+strings.Join(values, ","))
		}
	}
	return strings.Join(options, " ")
}
