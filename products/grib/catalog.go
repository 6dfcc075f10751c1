package grib

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/firecube/firecube/ingestor"
	gribfile "github.com/firecube/firecube/products/formats/grib"
	"github.com/firecube/firecube/products/formats/rawdata"
)

// catalog is the arrangement in which each file is an item, and a field's name and place depend on
// that field alone. It lists the cube's grids and variables only to refuse a field that would
// share a variable with something else.
type catalog struct {
	options *Product
	// survey is set in a cube's first run, until the catalog is finished.
	survey *survey

	mutex sync.Mutex
	catalogMemory
	geometries map[*gribfile.Grid]geometry
}

// catalogMemory is a catalog as the log keeps it.
type catalogMemory struct {
	Naming naming
	Grids  []*gribfile.Grid
	// Variables are by their paths, without the suffix of a period.
	Variables map[string]traits
	// Verticals are the fingerprints of the coefficients of model levels, by the path of their dimension.
	Verticals map[string]string `json:",omitempty"`
}

// traits are what all fields of a variable have in common.
type traits struct {
	// Level is the kind of level, with its value unless that is a dimension.
	Level      string
	Parameter  string
	StepType   string
	InEnsemble bool   `json:",omitempty"`
	Frame      string `json:",omitempty"`
}

func traitsOf(f *gribfile.Field) traits {
	level := f.Level.Kind.Name
	if !isStacked(f) {
		level = fmt.Sprintf("%s %.7g", level, f.Level.First)
	}
	if !isStacked(f) && f.Level.Kind.Layer {
		level = fmt.Sprintf("%s to %.7g", level, f.Level.Second)
	}
	e := exampleOf(f)
	e.Parameter.ID = f.LatestID()
	return traits{level, e.key().id, f.StepType, f.InEnsemble, frameOf(f.Parameter, f.Grid, f.Grid.GridRelative)}
}

// clash is a field that needs a choice which the cube's naming lacks.
type clash struct {
	difference string
	remedy     naming
	// key and value are those by which a filter leaves the field out.
	key   string
	value any
}

// clashWith compares a field's traits with those of its variable. It returns nil if no choice tells them apart.
func (t traits) clashWith(known traits, f *gribfile.Field) *clash {
	suffix := func(choice string) naming { return naming{Suffixes: []string{choice}} }
	switch {
	case t.Level != known.Level:
		return &clash{"level", suffix(byLevel), "typeOfLevel", f.StatedLevel.Kind.Name}
	case t.InEnsemble != known.InEnsemble:
		return &clash{"membership of an ensemble", suffix(byEnsemble), "inEnsemble", t.InEnsemble}
	case t.StepType != known.StepType:
		return &clash{"statistic", suffix(byStatistic), "stepType", f.StepType}
	case t.Parameter != known.Parameter:
		return &clash{"parameter", suffix(byParameter), "paramId", f.Parameter.ID}
	}
	return nil
}

func (p *Product) askedNaming() naming { return naming{}.with(naming{p.Groups, p.Suffixes, p.Periods}) }

func (p *Product) newCatalog() *catalog {
	c := &catalog{options: p, geometries: map[*gribfile.Grid]geometry{}}
	c.reset(p.askedNaming())
	if stored := p.recalled.Catalog; stored != nil {
		c.Naming, c.Grids = stored.Naming, slices.Clone(stored.Grids)
		maps.Copy(c.Variables, stored.Variables)
		maps.Copy(c.Verticals, stored.Verticals)
	} else {
		c.survey = newSurvey(p.clock())
	}
	return c
}

func (c *catalog) reset(n naming) {
	c.catalogMemory = catalogMemory{Naming: n, Variables: map[string]traits{}, Verticals: map[string]string{}}
}

// add enters fields in the order of their files, so that the same file is refused in every run.
func (c *catalog) add(fields []*gribfile.Field) string {
	for _, f := range fields {
		if c.survey != nil {
			c.survey.add(f)
		} else if _, _, err := c.enter(f); err != nil {
			break // groupsOf meets it again, where the engine reports it
		}
	}
	return "GRIB"
}

// finish gives a new cube the choices without which the files of its first run would be refused.
func (c *catalog) finish() {
	if c.survey == nil {
		return
	}
	wanted := c.Naming.with(naming{Periods: c.survey.rivalPeriods()})
	for settled := false; !settled; {
		c.reset(wanted)
		for _, f := range c.survey.examples {
			if _, found, _ := c.enter(f); found != nil {
				wanted = wanted.with(found.remedy)
				if wanted.String() != c.Naming.String() {
					break // with that choice, later fields may not clash
				}
			}
		}
		settled = wanted.String() == c.Naming.String()
	}
	c.survey = nil
}

func (c *catalog) items(files []ingestor.Item) []ingestor.Item { return files }

func (c *catalog) remember(m *memory) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	m.Catalog = &catalogMemory{c.Naming, slices.Clone(c.Grids), maps.Clone(c.Variables), maps.Clone(c.Verticals)}
}

// place is where a field belongs.
type place struct {
	group, name string
	// grid is the field's own, as the cube first saw it.
	grid *gribfile.Grid
}

// enter returns a field's place, and lists its grid and its variable if they are new.
// Where a choice of naming would mend the error, it returns that clash too.
func (c *catalog) enter(f *gribfile.Field) (place, *clash, error) {
	at := place{grid: f.Grid, name: c.Naming.name(f)}
	known := slices.IndexFunc(c.Grids, func(grid *gribfile.Grid) bool {
		same, _, _ := comparePlaces(grid, f.Grid)
		return same
	})
	if known >= 0 {
		at.grid = c.Grids[known]
	} else if len(c.Grids) > 0 && !slices.Contains(c.Naming.Groups, byGrid) {
		found := &clash{"grid", naming{Groups: []string{byGrid}}, "grid", gridName(f.Grid)}
		return at, found, c.refuse(at.name, found)
	}
	at.group = c.Naming.group(f, at.grid)

	variable, own := path.Join(at.group, at.name), traitsOf(f)
	if others, listed := c.Variables[variable]; listed && others != own {
		if found := own.clashWith(others, f); found != nil {
			return at, found, c.refuse(variable, found)
		}
		return at, nil, otherFrame(variable, own.Frame, others.Frame, c.options.Filter)
	}
	if err := c.enterVertical(at, f); err != nil {
		return at, nil, err
	}
	c.Variables[variable] = own
	if known < 0 {
		c.Grids = append(c.Grids, at.grid)
	}
	return at, nil, nil
}

func (c *catalog) refuse(name string, found *clash) error {
	return fmt.Errorf("its %s differs from the cube's other fields in its %s; ingest it into another target, "+
		"ingest all the files into a new one with `%s`, or leave it out with %s",
		name, found.difference, c.Naming.with(found.remedy), c.options.Filter.without(found.key, found.value))
}

// verticalOf returns the coefficients that give a field's level its meaning. Producers attach them to other fields too.
func verticalOf(f *gribfile.Field) []float64 {
	kind := f.Level.Kind.Name
	if isStacked(f) && (strings.HasPrefix(kind, "hybrid") || strings.HasPrefix(kind, "generalVertical")) {
		return f.Vertical
	}
	return nil
}

func (c *catalog) enterVertical(at place, f *gribfile.Field) error {
	vertical := verticalOf(f)
	if vertical == nil {
		return nil
	}
	kind := f.Level.Kind.Name
	dimension, own := path.Join(at.group, kind), fingerprint(vertical)
	if others, listed := c.Verticals[dimension]; listed && others != own {
		return fmt.Errorf("its %s levels have other coefficients than the cube's; "+
			"ingest it into another target, or leave them out with %s",
			kind, c.options.Filter.without("typeOfLevel", kind))
	}
	c.Verticals[dimension] = own
	return nil
}

func (c *catalog) groupsOf(
	ctx ingestor.Context, scratch *rawdata.Scratch, fields []field,
) ([]*ingestor.Dataset, error) {
	sheets, err := c.sort(fields)
	var groups []*ingestor.Dataset
	for name, s := range sheets {
		groups = append(groups, c.options.assemble(ctx, scratch, name, s))
	}
	return groups, err
}

// sort returns an item's fields by the names of their groups.
func (c *catalog) sort(fields []field) (map[string]*sheet, error) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	sheets := map[string]*sheet{}
	for _, f := range fields {
		at, _, err := c.enter(f.Field)
		if err != nil {
			return nil, err
		}
		if c.geometries[at.grid] == nil {
			c.geometries[at.grid] = newGeometry(at.grid)
		}
		s := sheets[at.group]
		if s == nil {
			s = &sheet{grid: at.grid, geometry: c.geometries[at.grid], byName: map[string][]field{}}
			sheets[at.group] = s
		}
		if s.grid != at.grid {
			return nil, fmt.Errorf("two of its grids are too much alike for a group each; "+
				"leave one out with %s", c.options.Filter.without("offset", f.Offset))
		}
		s.fields = append(s.fields, f)
		for _, name := range c.Naming.variables(at.name, f.Field) {
			s.byName[name] = append(s.byName[name], f)
		}
	}
	return sheets, nil
}
