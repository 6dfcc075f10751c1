package settings

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/firecube/firecube/ingestor/host"
)

// selection says which variables or fields a run reads: those that meet all of its conditions.
// With no condition, it reads them all.
type selection map[subject][]string

// subject is what a condition's values are compared with.
type subject struct {
	// key is the option, and property the part of it that one condition of several is about.
	key, property string
	// except turns "is one of the values" into "is none of them".
	except bool
}

// Selects reports whether an option chooses among an item's variables or fields.
func Selects(shapes host.Shapes) bool {
	return shapes == host.ShapesSelection || shapes == host.ShapesExclusion || shapes == host.ShapesConditions
}

func (s Set) selection() selection {
	all := selection{}
	for key, setting := range s.Values {
		maps.Copy(all, selectionOf(key, setting))
	}
	return all
}

func selectionOf(key string, setting Setting) selection {
	switch setting.Shapes {
	case host.ShapesSelection, host.ShapesExclusion:
		return selection{{key: key, except: setting.Shapes == host.ShapesExclusion}: elements(parse(setting.Value))}
	case host.ShapesConditions:
		return conditionsOf(key, setting.Value)
	}
	return selection{}
}

// conditionsOf reads PROPERTY=A/B,PROPERTY!=C, or a JSON object of values and lists.
func conditionsOf(key, text string) selection {
	conditions := selection{}
	if object, isObject := parse(text).(map[string]any); isObject {
		for property, values := range object {
			conditions[subject{key: key, property: property}] = elements(values)
		}
		return conditions
	}
	for term := range strings.SplitSeq(text, ",") {
		property, values, _ := strings.Cut(term, "=")
		property, except := strings.CutSuffix(property, "!")
		about := subject{key, strings.TrimSpace(property), except}
		listed := strings.Split(values, "/")
		if earlier, repeated := conditions[about]; repeated {
			listed = combine(earlier, listed, except)
		}
		conditions[about] = listed
	}
	return conditions
}

// spell is the reverse of selectionOf, for the conditions of one option.
func (s selection) spell() string {
	var terms []string
	for about, values := range s {
		if about.property == "" {
			list, _ := json.Marshal(values) // cannot fail on text
			return string(list)
		}
		operator := "="
		if about.except {
			operator = "!="
		}
		terms = append(terms, about.property+operator+strings.Join(values, "/"))
	}
	slices.Sort(terms)
	return strings.Join(terms, ",")
}

// only returns the conditions of some options.
func (s selection) only(keys map[string]bool) selection {
	kept := maps.Clone(s)
	maps.DeleteFunc(kept, func(about subject, _ []string) bool { return !keys[about.key] })
	return kept
}

// allows reports whether the condition on one subject lets through all that the other's does.
func (s selection) allows(other selection, about subject) bool {
	own, limited := s[about]
	others, otherIsLimited := other[about]
	if about.except {
		return containsAll(others, own)
	}
	return !limited || otherIsLimited && containsAll(own, others)
}

// covers reports whether s reads all that the other does.
func (s selection) covers(other selection) bool {
	for about := range s {
		if !s.allows(other, about) {
			return false
		}
	}
	return true
}

// meets reports whether two selections may read the same thing.
func (s selection) meets(other selection) bool {
	for about, own := range s {
		// A name may be a path, and a group stands for all that is in it.
		others, limited := other[about]
		if limited && !about.except && len(combine(pathElements(own), pathElements(others), false)) == 0 {
			return false
		}
	}
	return true
}

func pathElements(names []string) []string {
	return strings.FieldsFunc(strings.Join(names, "/"), func(r rune) bool { return r == '/' })
}

// union returns the selection that reads just what either does, or false if no selection can say that.
func (s selection) union(other selection) (selection, bool) {
	switch {
	case s.covers(other):
		return s, true
	case other.covers(s):
		return other, true
	}
	both := maps.Clone(s)
	maps.Copy(both, other)
	differing := slices.DeleteFunc(slices.Collect(maps.Keys(both)), func(about subject) bool {
		return s.allows(other, about) && other.allows(s, about)
	})
	if len(differing) != 1 {
		return nil, false
	}
	about := differing[0]
	if both[about] = combine(s[about], other[about], !about.except); len(both[about]) == 0 {
		delete(both, about)
	}
	return both, true
}

// combine returns the values of either list, or else those of both.
func combine(a, b []string, either bool) []string {
	inA := func(value string) bool { return slices.Contains(a, value) }
	if either {
		return slices.Concat(a, slices.DeleteFunc(slices.Clone(b), inA))
	}
	return slices.DeleteFunc(slices.Clone(b), func(value string) bool { return !inA(value) })
}
