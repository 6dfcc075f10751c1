package plan

import (
	"maps"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/engine/contract"
	"github.com/firecube/firecube/templates/cube/intake"
	"github.com/firecube/firecube/templates/cube/meaning"
	"github.com/firecube/firecube/templates/cube/model"
	"github.com/firecube/firecube/templates/cube/view"
)

// renewMeanings lets the items alone say what an array means, where none of its stored values will
// be left. That is how a user corrects an attribute, or brings back one that was dropped.
func (p *planner) renewMeanings() error {
	if p.Preallocate || !p.Force && p.OnOverlap != contract.OverlapReplace {
		return nil
	}
	seen := map[string]bool{}
	for _, h := range p.Headers {
		variables, _ := p.withOutputs(h) // a fault is found again when the item is entered
		for _, v := range variables {
			if seen[v.Path] {
				continue
			}
			seen[v.Path] = true
			s := p.specs[v.Path]
			if s == nil || s.foreign || s.meaning.Equal(v.Meaning) || p.outlivesRun(v.Path) {
				continue
			}
			// No commit may state the new meaning of values that had the old one.
			_, conflict := s.meaning.Join(v.Meaning, v.Path)
			p.atomic = p.atomic || conflict != nil || s.meaning.Ranges != v.Meaning.Ranges
			edited := p.edit(v.Path)
			edited.meaning, edited.renewed = v.Meaning, true
		}
	}
	return nil
}

// isAdopted reports whether an array was in a cube that `zarr adopt` took in. Its attributes are its owner's work.
func (p *planner) isAdopted(s *spec) bool {
	return s.origin == nil && !s.renewed && p.Records.State.Items[model.AdoptedURI] != nil
}

// meaningOf returns what an item's variable says of an array. An adopted array loses only the descriptions
// that an item contradicts, and not those that it lacks.
func (p *planner) meaningOf(v *intake.Variable, s *spec) meaning.Meaning {
	if p.isAdopted(s) {
		return v.Meaning.WithNotesOf(s.meaning)
	}
	return v.Meaning
}

// shareNotes keeps, of what describes a time coordinate, only what an item's says too.
func (p *planner) shareNotes(s *spec, v *intake.Variable) {
	if shared := s.meaning.WithNotesSharedBy(p.meaningOf(v, s)); !shared.Equal(s.meaning) {
		p.edit(s.path).meaning = shared
	}
}

// stateFor returns an array's attributes as they hold for all items. A coordinate keeps its
// standard_name, by which readers find it, since all items agree on what its values are.
func stateFor(role intake.Role, means meaning.Meaning, form view.Form, attrs ingestor.Attrs) ingestor.Attrs {
	stated := means.State(form, attrs)
	name := attrs["standard_name"]
	if name != nil && stated["standard_name"] == nil && (role == intake.Time || role.IsGrid()) {
		stated = maps.Clone(stated)
		stated["standard_name"] = name
	}
	return stated
}
