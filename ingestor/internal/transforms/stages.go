package transforms

import (
	"fmt"
	"slices"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/ingestor/geo"
	"github.com/firecube/firecube/ingestor/internal/seen"
	"github.com/firecube/firecube/ingestor/regrid"
)

// Stage is a transform whose settings are also plain options of every run. It runs if any of them is given.
type Stage struct {
	Name, Summary string
	New           func() any
	// Takes are options of earlier stages that this one has too. They alone do not ask
	// for it, and while it runs the earlier stages do not get them.
	Takes []string
	// Borrows are options of the cube that this stage has too. They shape values only while it runs.
	Borrows []string
}

// Stages are in the order in which they apply, after the transforms that a run names.
var Stages = []Stage{
	{Name: "longitudes", Summary: "Makes longitudes start at -180 or at 0", New: newOf[roller]},
	{Name: "bbox", Summary: "Keeps what lies in a box of longitudes and latitudes", New: newOf[cropper]},
	{Name: "derive", Summary: "Works out new variables or columns", New: newOf[deriver]},
	{Name: "where", Summary: "Masks the cells or drops the rows for which a condition is false", New: newOf[masker]},
	{Name: "units", Summary: "Converts variables or columns to other units", New: newOf[converter]},
	{
		Name: "regrid", Summary: "Puts grids, swaths and points on one grid", New: newOf[regrid.Stage],
		Takes: []string{"bbox", "longitudes"}, Borrows: []string{"grid_bounds"},
	},
	{Name: "deaccumulate", Summary: "Turns running totals into the amount of each step", New: newOf[deaccumulator]},
	{Name: "precision", Summary: "Stores floats in another type, or rounded", New: newOf[rounder]},
}

func newOf[T any]() any { return new(T) }

func init() {
	for _, s := range Stages {
		ingestor.Register(ingestor.Plugin{Name: s.Name, Kind: ingestor.KindTransform, Summary: s.Summary, New: s.New})
	}
}

// decoding is what a stage that reads physical values has to know of its run.
type decoding struct{ validRange cf.RangeChoice }

func (d *decoding) Start(ctx ingestor.Context) error {
	d.validRange = cf.RangeChoiceOf(ctx)
	return nil
}

// sightings are the variables and columns that a stage has met.
type sightings struct{ seen seen.Names }

// seeAll notes each variable by its name and by its path.
func (s *sightings) seeAll(groups []geo.Group) {
	for _, group := range groups {
		for _, v := range group.Variables {
			s.seen.Add(v.Name, group.PathOf(v.Name))
		}
	}
}

func (s *sightings) check(option string, names []string) error {
	known := s.seen.Sorted()
	for _, name := range names {
		if len(known) > 0 && !slices.Contains(known, name) {
			return fmt.Errorf("%s: %w", option, noSuch("variable or column", name, known))
		}
	}
	return nil
}
