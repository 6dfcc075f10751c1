package settings

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/firecube/firecube/chunkmanager"
	"github.com/firecube/firecube/ingestor/host"
)

// history is the sets that shaped an item, the latest last. Where two select
// the same variable, the later one holds.
type history []Set

// Memory is what a product remembers.
type Memory struct {
	// histories are by the text that an item's record has as its Settings.
	histories map[string]history
}

// Recall reads the sets that a product's items name.
func Recall(state *chunkmanager.State) (Memory, error) {
	m := Memory{histories: map[string]history{}}
	for _, item := range state.Items {
		if item.Settings == "" || item.Aged.Wholly || m.histories[item.Settings] != nil {
			continue
		}
		for id := range strings.FieldsSeq(item.Settings) {
			var set Set
			if err := json.Unmarshal(state.Documents[documentPrefix+id], &set); err != nil {
				return m, fmt.Errorf("the log's record of the settings of %s is damaged (%w); "+
					"restore the log from a copy, or ingest into another target", item.Name, err)
			}
			m.histories[item.Settings] = append(m.histories[item.Settings], set)
		}
	}
	return m, nil
}

// setsWhere returns sets of all histories, in an order that does not change from run to run.
func (m Memory) setsWhere(choose func(history) history) (sets []Set) {
	for _, name := range slices.Sorted(maps.Keys(m.histories)) {
		sets = append(sets, choose(m.histories[name])...)
	}
	return sets
}

func (h history) where(keep func(Set) bool) history {
	return slices.DeleteFunc(slices.Clone(h), func(s Set) bool { return !keep(s) })
}

// sameSource reports whether a set is of the run's product, and stored under the same names.
func (r Run) sameSource(s Set) bool {
	for _, values := range []map[string]Setting{s.Values, r.Values} {
		for key, setting := range values {
			if setting.Shapes == host.ShapesName && s.Values[key].Value != r.Values[key].Value {
				return false
			}
		}
	}
	return s.Product == r.Product
}

// inputs returns the names of the remembered inputs that a run continues.
func (m Memory) inputs(run Run) []string {
	var known []string
	for _, set := range m.setsWhere(func(h history) history { return h }) {
		if set.Product == run.Product && !slices.Contains(known, set.Input) {
			known = append(known, set.Input)
		}
	}
	switch {
	case len(known) == 0 || slices.Contains(known, run.Input):
		return []string{run.Input}
	case run.Input == "": // the command line goes on with what recipes began
		return known
	case run.FromRecipe && run.Sole && slices.Contains(known, ""): // and the other way round
		return []string{""}
	}
	return []string{run.Input}
}

// inForce returns those of an item's sets that still hold for something that a run reads.
func (h history) inForce(run Run) (sets history) {
	wanted := run.selection()
	for _, set := range slices.Backward(h) {
		if run.ByVariable && !set.selection().meets(wanted) {
			continue
		}
		if sets = append(sets, set); set.selection().covers(wanted) {
			break
		}
	}
	return sets
}

// after returns an item's history once a run has written it, without the sets that no longer hold for anything.
func (h history) after(run Run) history {
	kept := history{run.Set}
	if !run.ByVariable {
		return kept
	}
	replaced := run.selection()
	for _, set := range slices.Backward(h) {
		if replaced.covers(set.selection()) {
			continue
		}
		kept = append(kept, set)
		if both, exact := replaced.union(set.selection()); exact {
			replaced = both
		}
	}
	slices.Reverse(kept)
	return kept
}

// record returns a history as an item's record names it, and adds its sets to the documents.
func (h history) record(documents map[string]json.RawMessage) string {
	ids := make([]string, len(h))
	for i, set := range h {
		var document json.RawMessage
		ids[i], document = set.document()
		documents[documentPrefix+ids[i]] = document
	}
	return strings.Join(ids, " ")
}
