package plan

import (
	"slices"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/templates/cube/intake"
	"github.com/firecube/firecube/templates/cube/meaning"
	"github.com/firecube/firecube/templates/cube/model"
)

// checkGroupDecoding refuses the items whose groups decode values otherwise than the cube's do.
// A group keeps one item's attributes, and a reader takes them for those of every step.
func (p *planner) checkGroupDecoding() error {
	if len(p.axes) == 0 {
		return nil
	}
	stated := p.storedDecoding()
	for _, e := range p.entries {
		if err := p.skip(p.agreeOnGroups(e, stated)); err != nil {
			return err
		}
	}
	return nil
}

// storedDecoding returns what the stored groups state, unless the run replaces all that it is stated of.
func (p *planner) storedDecoding() map[string]meaning.Group {
	stated := map[string]meaning.Group{}
	remains := func(a *model.Array) bool { return a.Role == intake.Data && !a.Foreign && p.outlivesRun(a.Path) }
	if slices.ContainsFunc(p.base.Arrays, remains) {
		for path, attrs := range p.base.Groups {
			stated[path] = meaning.OfGroup(ingestor.Attrs(attrs))
		}
	}
	return stated
}

// agreeOnGroups checks an item's groups, and adds those that are new to stated.
func (p *planner) agreeOnGroups(e *entry, stated map[string]meaning.Group) error {
	for _, path := range e.Groups {
		own := e.Decoding[path]
		theirs, known := stated[path]
		if !known {
			stated[path] = own
			continue
		}
		if !slices.Equal(own, theirs) && !p.isOfOneSeries(e) {
			own, theirs = own.SharedWith(theirs), theirs.SharedWith(own)
		}
		if err := theirs.Check(own); err != nil {
			return e.refuse("%w", err)
		}
	}
	return nil
}

// isOfOneSeries reports whether an item has all of the cube's data. Otherwise the cube joins
// several sources, and an attribute that only one of them has is about that one's variables.
func (p *planner) isOfOneSeries(e *entry) bool {
	return !slices.ContainsFunc(p.paths, func(path string) bool {
		s := p.specs[path]
		return s.role == intake.Data && !s.foreign && (p.isAdopted(s) || !e.footprint.Has(path))
	})
}
