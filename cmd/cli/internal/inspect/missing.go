package inspect

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/firecube/firecube/templates/cube/census"
)

// How much is put in words. JSON has more.
const (
	spelledGroups = 30
	spelledNames  = 8
	spelledHoles  = 5
	spelledTimes  = 3
	spelledLabels = 6
)

// Presence says in words what a cube has of some variables that all lack the same.
type Presence struct {
	Names, Share string
	// Missing has a line for each hole.
	Missing []string
	// Profile is that of census.Variable.
	Profile []float64
}

// Presences is nil unless a cube lacks some values. The complete variables come last.
func (r *Report) Presences() []Presence {
	var groups []Presence
	var names [][]string
	var complete []string
	for _, v := range r.Variables {
		if v.Census == nil || v.Auxiliary {
			continue
		}
		if len(v.Census.Holes) == 0 {
			complete = append(complete, v.Name)
			continue
		}
		own := Presence{Share: spellShare(v.Census.Present), Missing: spellHoles(v.Census), Profile: v.Census.Profile}
		at := slices.IndexFunc(groups, own.isLike)
		if at < 0 {
			at, groups, names = len(groups), append(groups, own), append(names, nil)
		}
		names[at] = append(names[at], v.Name)
	}
	if len(groups) > spelledGroups {
		rest := slices.Concat(names[spelledGroups:]...)
		groups = append(groups[:spelledGroups], Presence{Missing: []string{"--format json lists what these lack"}})
		names = append(names[:spelledGroups], rest)
	}
	if len(groups) > 0 && len(complete) > 0 {
		groups, names = append(groups, Presence{Share: "100%"}), append(names, complete)
	}
	for i := range groups {
		listed := names[i][:min(len(names[i]), spelledNames)]
		groups[i].Names = andMore(listed, len(names[i])-len(listed))
	}
	return groups
}

func (p Presence) isLike(other Presence) bool {
	return p.Share == other.Share && slices.Equal(p.Missing, other.Missing) && slices.Equal(p.Profile, other.Profile)
}

// PresenceListing lists the Presences.
func (r *Report) PresenceListing() Listing {
	l := Listing{Header: []string{"Present", "Variables, and what they lack"}}
	for _, group := range r.Presences() {
		l.Rows = append(l.Rows, []string{group.Share, group.Names})
		for _, line := range group.Missing {
			l.Rows = append(l.Rows, []string{"", "  " + line})
		}
	}
	return l
}

// spellShare never rounds to all or nothing.
func spellShare(share float64) string {
	const perMille = 1000
	rounded := math.Round(share * perMille)
	switch {
	case rounded == perMille:
		return ">99.9%"
	case rounded == 0 && share > 0:
		return "<0.1%"
	}
	return fmt.Sprintf("%g%%", rounded/10)
}

func spellHoles(v *census.Variable) (lines []string) {
	unspelled := v.UnlistedSteps
	for i, hole := range v.Holes {
		if i < spelledHoles {
			lines = append(lines, spellHole(hole))
		} else {
			unspelled += hole.Times.Count
		}
	}
	if unspelled > 0 {
		lines = append(lines, "and other values at "+english.Plural(unspelled, "more time", ""))
	}
	return lines
}

func spellHole(hole *census.Hole) string {
	var wholly, partly, words []string
	for _, dim := range hole.Dims {
		if dim.Wholly.Count > 0 {
			wholly = append(wholly, spellLabels(dim, dim.Wholly))
		}
		if dim.Partly.Count > 0 {
			partly = append(partly, spellLabels(dim, dim.Partly))
		}
	}
	if wholly != nil {
		words = append(words, strings.Join(wholly, " and ")+" wholly missing")
	}
	if partly != nil {
		words = append(words, strings.Join(partly, " and ")+" partly missing")
	}
	text := "all missing"
	if hole.Present > 0 {
		if words == nil {
			words = []string{"every label partly missing"}
		}
		text = fmt.Sprintf("%s (%s present)", strings.Join(words, "; "), spellShare(hole.Present))
	}
	if hole.Times.Count == 0 {
		return text
	}
	latest := hole.Times.List[max(len(hole.Times.List)-spelledTimes, 0):]
	return "at " + spellSpans(latest, hole.Times.Count) + ": " + text
}

func spellLabels(dim census.Dim, spans census.Spans) string {
	listed := spans.List[:min(len(spans.List), spelledLabels)]
	if hours, whole := inHours(listed); whole && dim.Units == "seconds" {
		listed, dim.Units = hours, "hours"
	}
	text := spellSpans(listed, spans.Count)
	switch {
	case dim.ByPosition:
		return fmt.Sprintf("%s at positions %s", dim.Name, text)
	case dim.Units == "" || dim.Units == "1":
		return dim.Name + " " + text
	}
	return fmt.Sprintf("%s %s [%s]", dim.Name, text, dim.Units)
}

// inHours converts spans of seconds, since that is how people count the steps of a forecast.
func inHours(spans []census.Span) (hours []census.Span, whole bool) {
	const hour = 3600
	for _, span := range spans {
		first, isNumber := span.First.(float64)
		last, _ := span.Last.(float64)
		if !isNumber || math.Mod(first, hour) != 0 || math.Mod(last, hour) != 0 {
			return nil, false
		}
		hours = append(hours, census.Span{First: first / hour, Last: last / hour, Count: span.Count})
	}
	return hours, true
}

// spellSpans lists some of a total of labels.
func spellSpans(spans []census.Span, total int) string {
	words := make([]string, len(spans))
	for i, span := range spans {
		switch words[i] = spellLabel(span.First); {
		case span.Count == 2:
			words[i] += ", " + spellLabel(span.Last)
		case span.Count > 2:
			words[i] += " to " + spellLabel(span.Last)
		}
		total -= span.Count
	}
	return andMore(words, total)
}

func spellLabel(label any) string {
	if number, isNumber := label.(float64); isNumber {
		return strconv.FormatFloat(number, 'f', -1, 64)
	}
	return fmt.Sprint(label)
}

func andMore(words []string, more int) string {
	if more > 0 {
		return fmt.Sprintf("%s and %d more", strings.Join(words, ", "), more)
	}
	return strings.Join(words, ", ")
}
