package settings

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/firecube/firecube/chunkmanager"
	"github.com/firecube/firecube/ingestor"
)

// Review is a run's settings, compared with those of each stored item.
type Review struct {
	run    Run
	memory Memory
	// verdicts are by an item's Settings. The empty text stands for an item of format 1, which has none.
	verdicts map[string]verdict
	// unrecorded is what such an item is taken to have been read with.
	unrecorded history
	// rereads says that such an item is read again, since it may lack some of what the run selects.
	rereads bool
}

type verdict struct {
	// own says that the item is of the run's input, and input is the name of the one that it is of.
	own   bool
	input string
	// contradicts is a setting that the run has another value for.
	contradicts *difference
	// narrows is a selection under which writing the item again would lose some of what it holds.
	narrows *difference
	// lacks says that the run asks for more than the item holds.
	lacks bool
}

// Review compares a run that has been completed with what the product remembers.
func (m Memory) Review(run Run) *Review {
	r := &Review{run: run, memory: m, verdicts: map[string]verdict{}, unrecorded: history{run.Set}}
	r.rereads = run.ByVariable && len(run.selection().only(run.Given)) > 0
	inputs := m.inputs(run)
	for _, name := range slices.Sorted(maps.Keys(m.histories)) {
		v := judge(m.histories[name].where(run.sameSource), run, inputs)
		r.verdicts[name] = v
		// Items of format 1 count as having the settings that the product has been given since.
		if _, found := r.verdicts[""]; v.own && !found {
			r.unrecorded, r.verdicts[""] = m.histories[name], verdict{lacks: v.lacks}
		}
	}
	return r
}

func judge(h history, run Run, inputs []string) (v verdict) {
	if len(h) == 0 {
		return v
	}
	for _, set := range h.inForce(run) {
		own := slices.Contains(inputs, set.Input)
		if found := set.contradiction(run.Set); found != nil && (v.contradicts == nil || own && !v.own) {
			v.contradicts, v.own, v.input = found, own, set.Input
		}
	}
	latest := h[len(h)-1]
	if v.contradicts == nil {
		v.own, v.input = slices.Contains(inputs, latest.Input), latest.Input
		// Only a selection that the user gives asks for more. One item may have needed a narrower one for good.
		asked := run.selection().only(run.Given)
		v.lacks = !slices.ContainsFunc(h, func(s Set) bool { return s.selection().only(run.Given).covers(asked) })
	}
	for _, key := range slices.Sorted(maps.Keys(run.Values)) {
		if !run.ByVariable && !selectionOf(key, run.Values[key]).covers(selectionOf(key, latest.Values[key])) {
			v.narrows = &difference{key, latest.Values[key].Value, run.Values[key].Value}
		}
	}
	return v
}

// Lacks reports whether the run asks for variables or fields that an item was not read for.
func (r *Review) Lacks(record *chunkmanager.Item) bool {
	return !record.Aged.Wholly && (r.verdicts[record.Settings].lacks || r.rereads && record.Settings == "")
}

// AsksForMore reports whether any stored item lacks something.
func (r *Review) AsksForMore() bool {
	if len(r.verdicts) == 0 {
		return r.rereads
	}
	return slices.ContainsFunc(slices.Collect(maps.Values(r.verdicts)), func(v verdict) bool { return v.lacks })
}

// Check refuses a run that would leave the product with values that were shaped in different ways.
// listed are all of the run's items, and written those that it is about to store.
func (r *Review) Check(state *chunkmanager.State, listed, written []ingestor.Item) error {
	if err := r.checkFormerPacking(state, listed, written); err != nil {
		return err
	}
	var contradicts, narrows bool
	for _, v := range r.verdicts {
		contradicts, narrows = contradicts || v.contradicts != nil, narrows || v.narrows != nil
	}
	if !contradicts && !narrows {
		return nil
	}
	isListed, isWritten := urisOf(listed), urisOf(written)
	var contradicted, narrowed, spared []*chunkmanager.Item
	for _, uri := range slices.Sorted(maps.Keys(state.Items)) {
		record := state.Items[uri]
		if record.Aged.Wholly { // no stored value has its settings
			continue
		}
		v := r.verdicts[record.Settings]
		// An item of another input concerns the run if a recipe's input has merely been renamed.
		concerned := v.own || r.run.FromRecipe && isListed[uri]
		forced := r.run.Forced && isWritten[uri]
		if v.contradicts != nil && concerned && !forced {
			contradicted = append(contradicted, record)
		}
		if v.narrows != nil && isWritten[uri] && !record.Planned {
			narrowed = append(narrowed, record)
		}
		if v.narrows != nil && v.own && !forced {
			spared = append(spared, record)
		}
	}
	switch {
	case len(contradicted) > 0:
		return r.refuseContradiction(contradicted)
	case len(narrowed) > 0 && len(spared) > 0:
		return r.refuseNarrowing(narrowed[0])
	}
	return nil
}

func urisOf(items []ingestor.Item) map[string]bool {
	uris := make(map[string]bool, len(items))
	for _, item := range items {
		uris[item.URI] = true
	}
	return uris
}

func (r *Review) refuseContradiction(records []*chunkmanager.Item) error {
	v := r.verdicts[records[0].Settings]
	subject := records[0].Name + " was"
	if len(records) > 1 {
		subject = fmt.Sprintf("%s and %d more were", records[0].Name, len(records)-1)
	}
	key := v.contradicts.key
	return fmt.Errorf("%s ingested with %s, and this run has %s. To go on as before, %s. "+
		"To change it, use another target or, if the grid and the types stay the same, "+
		"ingest all of those items again with --force-reingest. "+
		"If the new items are another series, ingest them alone and name it with --input-name",
		subject, Spell(key, v.contradicts.stored), Spell(key, v.contradicts.asked), r.wayBack(v))
}

// wayBack says how to make a run agree with an item.
func (r *Review) wayBack(v verdict) string {
	var steps []string
	switch found := v.contradicts; {
	case r.run.Forgets:
		steps = append(steps, "leave --forget-settings out")
	case !r.run.Given[found.key]:
	case found.key == TransformKey:
		steps = append(steps, "leave out the transforms and their settings")
	case found.stored == "":
		steps = append(steps, "leave "+Flag(found.key)+" out")
	default:
		steps = append(steps, "give "+Flags(found.key, found.stored))
	}
	if v.input != r.run.Input {
		steps = append(steps, "give --input-name "+cmp.Or(v.input, Unnamed))
	}
	// With nothing else to do, another run has stored such items since this one began.
	return cmp.Or(strings.Join(steps, " and "), "run it again")
}

// Unnamed is how the option input_name refers to the input that has no name.
const Unnamed = "-"

func (r *Review) refuseNarrowing(record *chunkmanager.Item) error {
	narrows := r.verdicts[record.Settings].narrows
	return fmt.Errorf("%s was ingested with %s, and %s would replace its rows with fewer columns; leave %s out, "+
		"or drop the columns from the whole table by ingesting every item again with --force-reingest",
		record.Name, Spell(narrows.key, narrows.stored), Spell(narrows.key, narrows.asked), Flag(narrows.key))
}

// Stamp records the run's settings for the items of a commit's batch.
func (r *Review) Stamp(state *chunkmanager.State, commit *chunkmanager.Commit) {
	documents, names := map[string]json.RawMessage{}, map[string]string{}
	for i := range commit.Items {
		record, before := &commit.Items[i], ""
		if commit.Batch == "" || record.Batch != commit.Batch {
			continue
		}
		if earlier := state.Items[record.URI]; earlier != nil && !earlier.Aged.Wholly {
			before = earlier.Settings
		}
		if names[before] == "" {
			names[before] = r.memory.histories[before].after(r.run).record(documents)
		}
		record.Settings = names[before]
	}
	addNew(documents, state, commit)
}

// Adopt returns the commit that gives settings to those of the items that are stored with none.
// It has no items if there is nothing to remember.
func (r *Review) Adopt(state *chunkmanager.State, items []ingestor.Item) (commit chunkmanager.Commit) {
	if !slices.ContainsFunc(r.unrecorded, func(s Set) bool { return len(s.Values) > 0 }) {
		return commit
	}
	documents := map[string]json.RawMessage{}
	name := r.unrecorded.record(documents)
	for _, item := range items {
		// An item that is read again gets its settings with its commit, and must stay due until then.
		record := state.Items[item.URI]
		if record != nil && !record.Aged.Wholly && record.Settings == "" && (record.Planned || !r.rereads) {
			adopted := *record
			adopted.Settings = name
			commit.Items = append(commit.Items, adopted)
		}
	}
	if len(commit.Items) > 0 {
		r.memory.histories[name] = r.unrecorded
		addNew(documents, state, &commit)
	}
	return commit
}

func addNew(documents map[string]json.RawMessage, state *chunkmanager.State, commit *chunkmanager.Commit) {
	for name, document := range documents {
		if state.Documents[name] != nil {
			continue
		}
		if commit.Documents == nil {
			commit.Documents = map[string]json.RawMessage{}
		}
		commit.Documents[name] = document
	}
}
