package grib

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/firecube/firecube/ingestor/geo"
	gribfile "github.com/firecube/firecube/products/formats/grib"
)

// layout gives every field its group, its variable and its place on each axis.
// Fields are added, then it is finished, and from then on only read.
type layout struct {
	groups        []*group
	byValidTime   bool
	alwaysFloat64 bool
	promisedSteps Steps
	groupsByLevel map[gribfile.LevelKind][]*group
	// hasFormer says that the first release stored some series.
	hasFormer bool
}

// group is the fields that share a grid and a kind of level.
type group struct {
	name     string
	grid     *gribfile.Grid
	kind     gribfile.LevelKind
	vertical []float64
	steps    axis[time.Duration]
	levels   axis[gribfile.Level]
	members  axis[int]
	series   map[seriesKey]*series
	geometry geometry
}

// seriesKey is what the fields of one variable have in common.
type seriesKey struct {
	// id is the parameter's number in ecCodes, or else its code.
	name, id          string
	stepType, variant string
	inEnsemble        bool
}

type series struct {
	seriesKey
	// name is that of its variable. A stored series keeps the one that it has.
	name    string
	example example
	float64 bool
	periods map[moment]time.Duration
	// byPeriod is set once two periods end at one moment, such as the rain of the
	// last six hours and that since the start. Each period is then a variable.
	byPeriod bool
	// buckets are the periods that start after the reference time.
	buckets axis[time.Duration]
	// former says that the first release stored it.
	former bool
}

// example is what a variable's name and attributes take from the first of its fields.
type example struct {
	Parameter         gribfile.Parameter
	Edition           int
	Code              []int
	StepType, Variant string
	InEnsemble        bool
	GridRelative      bool
}

func exampleOf(f *gribfile.Field) example {
	return example{*f.Parameter, f.Edition, f.Code, f.StepType, f.Variant, f.InEnsemble, f.Grid.GridRelative}
}

func (e example) key() seriesKey {
	id := strconv.Itoa(e.Parameter.ID)
	if e.Parameter.ID == 0 { // WMO gives some parameters the same name
		id = strings.ReplaceAll(strings.Trim(fmt.Sprint(e.Code), "[]"), " ", "_")
	}
	return seriesKey{e.Parameter.Name, id, e.StepType, e.Variant, e.InEnsemble}
}

type moment struct {
	time int64
	step time.Duration
}

// axis maps each value to its index, once it is sorted.
type axis[T comparable] struct {
	index  map[T]int
	values []T
}

func (a *axis[T]) add(values ...T) {
	if a.index == nil {
		a.index = map[T]int{}
	}
	for _, value := range values {
		a.index[value] = 0
	}
}

func (a *axis[T]) has(value T) bool {
	_, found := a.index[value]
	return found
}

func (a *axis[T]) sort(compare func(a, b T) int) {
	a.values = slices.SortedFunc(maps.Keys(a.index), compare)
	for i, value := range a.values {
		a.index[value] = i
	}
}

func (p *Product) newLayout() *layout {
	l := &layout{byValidTime: p.TimeAxis == "valid", alwaysFloat64: p.Float64, promisedSteps: p.Steps, groupsByLevel: map[gribfile.LevelKind][]*group{}}
	l.restore(p.recalled)
	return l
}

// time is a field's place on the time axis, in seconds from 1970.
func (l *layout) time(f *gribfile.Field) int64 { return f.Reference.Add(f.Step - l.step(f)).Unix() }

func (l *layout) step(f *gribfile.Field) time.Duration {
	if l.byValidTime {
		return 0
	}
	return f.Step
}

func keyOf(f *gribfile.Field) seriesKey { return exampleOf(f).key() }

func (l *layout) groupOf(f *gribfile.Field) *group { return l.groupOn(f.Grid, f) }

// groupOn returns the group that a field would have on a grid, or nil.
func (l *layout) groupOn(grid *gribfile.Grid, f *gribfile.Field) *group {
	for _, g := range l.groupsByLevel[f.Level.Kind] {
		if same, _, _ := compareGrids(g.grid, grid); same && slices.Equal(g.vertical, f.Vertical) {
			return g
		}
	}
	return nil
}

func (l *layout) addGroup(grid *gribfile.Grid, kind gribfile.LevelKind, vertical []float64) *group {
	g := &group{grid: grid, kind: kind, vertical: vertical, series: map[seriesKey]*series{}}
	l.groups, l.groupsByLevel[kind] = append(l.groups, g), append(l.groupsByLevel[kind], g)
	return g
}

func (g *group) addSeries(e example, float64 bool) *series {
	s := &series{seriesKey: e.key(), example: e, float64: float64, periods: map[moment]time.Duration{}}
	g.series[s.seriesKey] = s
	return s
}

func (l *layout) add(f *gribfile.Field) {
	g := l.groupOf(f)
	if g == nil {
		g = l.addGroup(f.Grid, f.Level.Kind, f.Vertical)
	}
	g.steps.add(l.step(f))
	g.levels.add(f.Level)
	if f.InEnsemble {
		g.members.add(f.Member)
	}
	s := g.series[keyOf(f)]
	if s == nil {
		s = g.addSeries(exampleOf(f), l.alwaysFloat64)
	}
	s.float64 = s.float64 || f.NeedsFloat64()
	if at := (moment{l.time(f), l.step(f)}); f.StepType != "instant" {
		period, known := s.periods[at]
		s.byPeriod = s.byPeriod || known && period != f.Period
		s.periods[at] = f.Period
		if f.Period != f.Step {
			s.buckets.add(f.Period)
		}
	}
}

// holds reports whether every field has a place.
func (l *layout) holds(fields []field) bool {
	return !slices.ContainsFunc(fields, func(f field) bool {
		g := l.groupOf(f.Field)
		return g == nil || g.series[keyOf(f.Field)] == nil || !g.steps.has(l.step(f.Field)) || !g.levels.has(f.Level) || f.InEnsemble && !g.members.has(f.Member)
	})
}

func (l *layout) finish() {
	geometries := map[*gribfile.Grid]geometry{}
	for _, g := range l.groups {
		for _, step := range l.promisedSteps {
			if !l.byValidTime {
				g.steps.add(step)
			}
		}
		g.steps.sort(cmp.Compare)
		g.members.sort(cmp.Compare)
		g.levels.sort(func(a, b gribfile.Level) int {
			order := cmp.Or(cmp.Compare(a.First, b.First), cmp.Compare(a.Second, b.Second))
			if g.kind.Units == "hPa" { // from the ground up, as in cfgrib
				return -order
			}
			return order
		})
		if geometries[g.grid] == nil {
			geometries[g.grid] = newGeometry(g.grid)
		}
		g.geometry = geometries[g.grid]
		g.nameSeries()
	}
	l.nameGroups((*group).names)
}

// nameGroups leaves a stored group its name. An only group has none, and is the root.
func (l *layout) nameGroups(choices func(*group) []string) {
	for i, name := range shortestNames(l.groups, choices) {
		l.groups[i].name = cmp.Or(l.groups[i].name, name)
	}
}

// names lists what a group may be called, the shortest first.
func (g *group) names() []string {
	names := g.formerNames()
	atCorner := fmt.Sprintf("%s_at_%.7g_%.7g", names[2], g.grid.Y.First, g.grid.X.First)
	return slices.Insert(names, 3, atCorner)
}

// formerNames are the choices of the first release, which did not log a group's name.
func (g *group) formerNames() []string {
	onGrid := fmt.Sprintf("%s_%s_%dx%d", g.kind.Name, g.grid.Kind, g.grid.Nx, g.grid.Ny)
	unique := fingerprint(g.grid.X, g.grid.Y, g.grid.CRS, g.grid.Definition, g.kind, g.vertical)
	return []string{"", g.kind.Name, onGrid, onGrid + "_" + unique}
}

// nameSeries adds to a parameter's name only what tells its variables apart.
func (g *group) nameSeries() {
	all := slices.Collect(maps.Values(g.series))
	names := shortestNames(all, func(s *series) []string {
		name := s.seriesKey.name
		if slices.Contains(coordinateNames, name) || name == g.kind.Name {
			name += "_field"
		}
		choices := []string{withSuffix(name, s.variant, s.variant != "")}
		for _, part := range []struct {
			suffix string
			needed bool
		}{{s.stepType, s.stepType != "instant"}, {"ensemble", s.inEnsemble}, {s.id, true}} {
			choices = append(choices, withSuffix(choices[len(choices)-1], part.suffix, part.needed))
		}
		return choices
	})
	stored := map[string]bool{}
	for _, s := range all {
		stored[s.name] = true
	}
	for i, s := range all {
		if clear(s.periods); s.name == "" {
			s.name = withSuffix(names[i], s.suffixBesideStored(), stored[names[i]])
		}
	}
}

// suffixBesideStored tells a new series from a stored one that has taken its name.
func (s *series) suffixBesideStored() string {
	if s.inEnsemble {
		return s.stepType + "_ensemble"
	}
	return s.stepType
}

func withSuffix(name, suffix string, needed bool) string {
	if needed {
		return name + "_" + suffix
	}
	return name
}

// shortestNames gives each thing the first of its choices that no other thing has
// as that same choice. The last choices all differ.
func shortestNames[T any](things []T, choices func(T) []string) []string {
	type choice struct {
		rank int
		name string
	}
	wanted := map[choice]int{}
	for _, thing := range things {
		for rank, name := range choices(thing) {
			wanted[choice{rank, name}]++
		}
	}
	names := make([]string, len(things))
	for i, thing := range things {
		for rank, name := range choices(thing) {
			if names[i] = name; wanted[choice{rank, name}] == 1 {
				break
			}
		}
	}
	return names
}

func fingerprint(parts ...any) string {
	return fmt.Sprintf("%08x", uint32(xxh3.HashString(fmt.Sprint(parts...))))
}

// compareGrids reports whether two grids have the same points, and which axes of b run the other way.
func compareGrids(a, b *gribfile.Grid) (same, flipX, flipY bool) {
	if a == b {
		return true, false, false
	}
	if a.Kind != b.Kind || a.Nx != b.Nx || a.Ny != b.Ny || a.IsList() || b.IsList() {
		return a.IsList() && a.Definition == b.Definition && a.Nx == b.Nx, false, false
	}
	// The editions assume different spheres, which moves no point that is given in degrees.
	if a.CRS.Method != geo.Geographic && !reflect.DeepEqual(a.CRS, b.CRS) {
		return false, false, false
	}
	sameX, flipX := compareAxes(a.X, b.X, a.Nx)
	sameY, flipY := compareAxes(a.Y, b.Y, a.Ny)
	return sameX && sameY, flipX, flipY
}

// compareAxes allows for edition 1's rounding to thousandths of a degree.
func compareAxes(a, b gribfile.Axis, count int) (same, flipped bool) {
	tolerance := math.Abs(a.Last-a.First) / float64(count) / 50
	near := func(first, last float64) bool {
		return math.Abs(a.First-first) <= tolerance && math.Abs(a.Last-last) <= tolerance
	}
	if near(b.First, b.Last) {
		return true, false
	}
	return near(b.Last, b.First), true
}
