package settings

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/firecube/firecube/ingestor/host"
)

// Completion is what a run takes from a product's memory.
type Completion struct {
	// Input is the name of the input that the run continues.
	Input string
	// Values are the settings that the run left out, and the selections that it must widen.
	Values map[string]Setting
}

// Spell lists the settings for which keep is true, as they would be typed.
func (c Completion) Spell(keep func(host.Shapes) bool) string {
	var words []string
	for _, key := range slices.Sorted(maps.Keys(c.Values)) {
		if keep(c.Values[key].Shapes) {
			words = append(words, Spell(key, c.Values[key].Value))
		}
	}
	return strings.Join(words, " ")
}

// completing is a run that is gaining settings.
type completing struct {
	Run
	added map[string]Setting
}

// Complete returns the remembered settings that a run does not repeat. It refuses to choose
// where the items that the run concerns were shaped in different ways.
func (m Memory) Complete(run Run) (Completion, error) {
	inputs := m.inputs(run)
	c := completing{Run: run, added: map[string]Setting{}}
	c.Values = map[string]Setting{}
	maps.Copy(c.Values, run.Values)
	done := Completion{Input: run.Input, Values: c.added}
	if len(inputs) == 1 {
		done.Input = inputs[0]
	}
	if run.Forgets {
		return done, nil
	}
	err := c.takeAll(m, inputs)
	if err != nil && len(inputs) > 1 {
		err = fmt.Errorf("the product's inputs %s have different settings; say with --input-name "+
			"which of them this run continues, or give a new name for a new one", strings.Join(inputs, ", "))
	}
	return done, err
}

func (c *completing) takeAll(m Memory, inputs []string) error {
	ofInput := func(s Set) bool { return s.Product == c.Product && slices.Contains(inputs, s.Input) }
	c.takeNames(m.setsWhere(func(h history) history { return h.where(ofInput) }))

	isOwn := func(s Set) bool { return ofInput(s) && c.sameSource(s) }
	own := m.setsWhere(func(h history) history { return h.where(isOwn) })
	if err := c.takeSelections(own); err != nil {
		return err
	}
	inForce := m.setsWhere(func(h history) history { return h.where(isOwn).inForce(c.Run) })
	if len(inForce) > 0 {
		return c.takeValues(inForce)
	}
	// The run is for other variables than any before it. They get the same settings, unless it brings its own.
	if len(own) > 0 && !c.Given[TransformKey] {
		return c.takeValues(own)
	}
	return nil
}

func (c *completing) take(key string, setting Setting) {
	if setting.Value != c.Values[key].Value {
		c.Values[key], c.added[key] = setting, setting
	}
	if setting.Value == "" {
		delete(c.Values, key)
	}
}

// keysOf returns how each key of some sets shapes values. It leaves out the settings
// of a transform that the run does without.
func (c *completing) keysOf(sets []Set) map[string]host.Shapes {
	keys := map[string]host.Shapes{}
	listed := elements(parse(c.Values[TransformKey].Value))
	for _, set := range sets {
		for key, setting := range set.Values {
			step, _, ofTransform := strings.Cut(key, ".")
			if !ofTransform || !c.Given[TransformKey] || slices.Contains(listed, step) {
				keys[key] = setting.Shapes
			}
		}
	}
	return keys
}

// dissent returns a set that has another value for a key than the first, or nil.
func dissent(sets []Set, key string) *Set {
	for i := range sets {
		if !equal(sets[i].Values[key].Value, sets[0].Values[key].Value) {
			return &sets[i]
		}
	}
	return nil
}

func (c *completing) takeNames(sets []Set) {
	for key, shapes := range c.keysOf(sets) {
		if shapes == host.ShapesName && !c.Given[key] && dissent(sets, key) == nil {
			c.take(key, sets[0].Values[key])
		}
	}
}

// takeSelections gives the run all that any of the sets selected.
func (c *completing) takeSelections(sets []Set) error {
	keys := c.keysOf(sets)
	for _, key := range slices.Sorted(maps.Keys(keys)) {
		if !Selects(keys[key]) {
			continue
		}
		all, err := unionOf(sets, key)
		if !c.Given[key] {
			if err != nil {
				return err
			}
			c.take(key, Setting{keys[key], all.spell()})
			continue
		}
		// An item's rows are replaced whole, so a table gains columns only by reading the old ones too.
		asked := selectionOf(key, c.Values[key])
		if err != nil || c.ByVariable || c.Forced || all.covers(asked) || asked.covers(all) {
			continue
		}
		if both, exact := all.union(asked); exact {
			c.take(key, Setting{keys[key], both.spell()})
		}
	}
	return nil
}

func unionOf(sets []Set, key string) (selection, error) {
	all := selectionOf(key, sets[0].Values[key])
	for _, set := range sets {
		both, exact := all.union(selectionOf(key, set.Values[key]))
		if !exact {
			return nil, undecided(key, all.spell(), set.Values[key].Value)
		}
		all = both
	}
	return all, nil
}

func (c *completing) takeValues(sets []Set) error {
	keys := c.keysOf(sets)
	// The list of transforms comes first, since it explains any difference in their settings.
	for _, key := range append([]string{TransformKey}, slices.Sorted(maps.Keys(keys))...) {
		shapes, other := keys[key], dissent(sets, key)
		switch {
		case c.Given[key] || shapes == "" || Selects(shapes) || shapes == host.ShapesName:
		case other == nil:
			c.take(key, sets[0].Values[key])
		case shapes == host.ShapesHint:
		case (shapes == host.ShapesReading || shapes == host.ShapesOnce) && fullest(sets, key) != nil:
			c.take(key, *fullest(sets, key))
		default:
			return undecided(key, sets[0].Values[key].Value, other.Values[key].Value)
		}
	}
	return nil
}

// fullest returns the setting that extends those of all sets, or nil.
func fullest(sets []Set, key string) *Setting {
	for _, candidate := range sets {
		setting := candidate.Values[key]
		if !slices.ContainsFunc(sets, func(s Set) bool { return !extends(setting.Value, s.Values[key].Value) }) {
			return &setting
		}
	}
	return nil
}

func undecided(key, one, other string) error {
	return fmt.Errorf("the product holds data that was read with %s, and data that was read with %s; "+
		"repeat the command that stored what you are adding to, with all of its options and --forget-settings",
		Spell(key, one), Spell(key, other))
}
