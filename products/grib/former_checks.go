package grib

import (
	"fmt"

	gribfile "github.com/firecube/firecube/products/formats/grib"
)

// formerSeries returns the series in which the first release would have stored a field, if it stored any there.
func (l *layout) formerSeries(f *gribfile.Field) (*series, gribfile.Former) {
	was := f.Former()
	g := l.groupOn(was.Grid, f)
	if g == nil {
		return nil, was
	}
	e := exampleOf(f)
	e.Parameter.Name, e.Parameter.ID, e.Variant, e.InEnsemble = was.Name, was.ID, was.Variant, was.InEnsemble
	if s := g.series[e.key()]; s != nil && s.former {
		return s, was
	}
	return nil, was
}

// readAsFormerly gives a field the level, the grid and the name under which the first release stored its like.
// checkStored refuses the field if that was wrong.
func (l *layout) readAsFormerly(f *gribfile.Field) {
	f.Level = f.StatedLevel
	s, was := l.formerSeries(f)
	if l.groupOn(was.Grid, f) != nil && was.Wrong == "" {
		f.Grid = was.Grid
	}
	if s != nil {
		f.Parameter, f.Variant, f.InEnsemble = &s.example.Parameter, was.Variant, was.InEnsemble
	}
}

// checkStored refuses a file that does not fit the stored layout, so that it
// does not change the layout of the run's other files.
func (l *layout) checkStored(fields []*gribfile.Field, filter Filter) error {
	for _, f := range fields {
		if err := l.checkFormer(f, filter); err != nil {
			return err
		}
		if err := l.checkRoom(f, filter); err != nil {
			return err
		}
	}
	return nil
}

func (l *layout) checkFormer(f *gribfile.Field, filter Filter) error {
	if !l.hasFormer {
		return nil
	}
	s, was := l.formerSeries(f)
	if s == nil || was.Wrong == "" {
		return nil
	}
	return fmt.Errorf("an earlier release of firecube stored %s with wrong %s; ingest all the files into a new cube "+
		"with `-t NEW.zarr`, or leave it out with %s", s.name, was.Wrong, filter.without("cfVarName", f.Parameter.Name))
}

func (l *layout) checkRoom(f *gribfile.Field, filter Filter) error {
	refuse := func(name, key string, value any) error {
		return fmt.Errorf("the cube has no room for its %s %v, as an earlier release began it and only its time axis "+
			"can grow; ingest all the files into a new cube with `-t NEW.zarr`, or leave it out with %s",
			name, value, filter.without(key, value))
	}
	switch g := l.groupOf(f); {
	case g == nil:
	case !g.steps.has(l.step(f)):
		return refuse("step", "step", spell(f.Step))
	case !g.levels.has(f.Level):
		return refuse(g.kind.Name, "level", f.Level.First)
	case f.InEnsemble && len(g.members.index) > 0 && !g.members.has(f.Member):
		return refuse("ensemble member", "number", f.Member)
	}
	return nil
}

// checkFrames refuses a vector component that is measured along other axes than the rest of its variable.
func (l *layout) checkFrames(fields []field, filter Filter) error {
	for _, f := range fields {
		s := l.groupOf(f.Field).series[keyOf(f.Field)]
		first := s.example
		if f.Grid.GridRelative == first.GridRelative {
			continue
		}
		if frame := frameOf(f.Parameter, f.Grid, f.Grid.GridRelative); frame != "" {
			return f.blame(otherFrame(s.name, frame, frameOf(f.Parameter, f.Grid, first.GridRelative), filter))
		}
	}
	return nil
}
