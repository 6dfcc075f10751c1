package grib

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/firecube/firecube/ingestor/geo"
	gribfile "github.com/firecube/firecube/products/formats/grib"
)

// layout is the arrangement of a cube that the first release began. Each kind of level is a
// group, only the time axis grows, and the files that share a time are one item.
type layout struct {
	clock
	groups []*group
	filter Filter
	// stored is the layout before this run, which decides what there is room for.
	stored        *layout
	alwaysFloat64 bool
	promisedSteps Steps
	// recalled is what stored was made from.
	recalled      []groupMemory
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

type moment struct {
	time int64
	step time.Duration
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

// holds reports whether every field has a place.
func (l *layout) holds(fields []field) bool {
	return !slices.ContainsFunc(fields, func(f field) bool {
		g := l.groupOf(f.Field)
		if g == nil || g.series[keyOf(f.Field)] == nil {
			return true
		}
		return !g.steps.has(l.step(f.Field)) || !g.levels.has(f.Level) || f.InEnsemble && !g.members.has(f.Member)
	})
}

func (l *layout) addField(f *gribfile.Field) {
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
		g.levels.sort(compareLevels)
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
	unique := fingerprint(g.grid.X, g.grid.Y, asFormerCRS(g.grid.CRS), g.grid.Definition, g.kind, g.vertical)
	return []string{"", g.kind.Name, onGrid, onGrid + "_" + unique}
}

// formerCRS and formerDatum have the fields that the first release hashed into the name of a group.
type formerCRS struct {
	epsg, vertical              int
	text, name                  string
	datum                       formerDatum
	method                      geo.Method
	lat0, lon0, lat1, lat2      float64
	scale                       float64
	falseEasting, falseNorthing float64
	azimuth, gridAngle, unit    float64
}

type formerDatum struct {
	epsg                                int
	system, name, ellipsoid             string
	radius, inverseFlattening, meridian float64
	toWGS84                             []float64
}

func asFormerCRS(c geo.CRS) formerCRS {
	d := c.Datum
	datum := formerDatum{d.EPSG, d.System, d.Name, d.Ellipsoid, d.Radius, d.InverseFlattening, d.Meridian, d.ToWGS84}
	return formerCRS{
		c.EPSG, c.Vertical, c.Text, c.Name, datum, c.Method, c.Lat0, c.Lon0, c.Lat1, c.Lat2,
		c.Scale, c.FalseEasting, c.FalseNorthing, c.Azimuth, c.GridAngle, c.Unit,
	}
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
		clear(s.periods)
		if s.name == "" {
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
			names[i] = name
			if wanted[choice{rank, name}] == 1 {
				break
			}
		}
	}
	return names
}

func withSuffix(name, suffix string, needed bool) string {
	if needed {
		return name + "_" + suffix
	}
	return name
}
