package labels

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// hole marks a field of a drafted pattern that has no name yet. No path holds it.
const hole = "\x00"

// draft is a pattern that may tell the rivals apart.
type draft struct {
	text       string
	difference string
}

const (
	inFolder = "a folder"
	inName   = "a part of the name"
	// unnamedBands is what a GeoTIFF's variable is called, which says nothing of what it holds.
	unnamedBands = "band_data"
)

// byPath returns the pattern that suits all items and tells the most rivals apart, and how many.
func (q *inquiry) byPath() (best Advice, most int) {
	drafts := q.extensions()
	if q.given.pattern == nil {
		drafts = q.freshDrafts()
	}
	for _, d := range drafts {
		if text, apart := q.try(d); apart > most && q.suitsAll(text) {
			best, most = Advice{patternKey, text, d.difference}, apart
		}
	}
	return best, most
}

// try names the holes of a draft, and scores it.
func (q *inquiry) try(d draft) (text string, score int) {
	var unnamed []string
	text, free := d.text, q.newNames()
	for strings.Contains(text, hole) {
		unnamed = append(unnamed, free.take())
		text = strings.Replace(text, hole, "{"+unnamed[len(unnamed)-1]+"}", 1)
	}
	p, err := parsePattern(text)
	if err != nil {
		return "", 0
	}
	text, free = d.text, q.newNames()
	apart := make(classes, len(q.rivals))
	for _, name := range unnamed {
		at := slices.IndexFunc(p.fields, func(f token) bool { return f.name == name })
		facet := q.facet(func(r rival) string {
			if texts, err := p.match(r.path); err == nil {
				return texts[at]
			}
			return ""
		})
		if !apart.split(facet) {
			return "", 0
		}
		before, after, _ := strings.Cut(text, hole)
		if q.namesBands() && !strings.ContainsAny(after, "/"+hole) {
			text = before + "{" + variableField + "}" + after
		} else {
			text = before + "{" + free.take(q.namesFor(facet)...) + "}" + after
		}
	}
	return text, apart.score()
}

func (q *inquiry) namesBands() bool { return q.Variable == unnamedBands }

var memberLabel = regexp.MustCompile(`^(r\d+i\d+|(m|mem|member|ens)[-_]?\d+$)`)

// namesFor offers the names of the traits that have a facet's values.
func (q *inquiry) namesFor(facet []string) (wishes []string) {
	for _, source := range q.sourcesByWorth() {
		if slices.Equal(facet, q.facet(func(r rival) string { return r.traits[source] })) {
			_, name, _ := strings.Cut(source, ":")
			wishes = append(wishes, knownDimensions[source], name)
		}
	}
	if slices.ContainsFunc(facet, memberLabel.MatchString) {
		wishes = append(wishes, "member")
	}
	return wishes
}

// suitsAll reports whether a pattern matches each item of the run, and in one way.
func (q *inquiry) suitsAll(text string) bool {
	o := Options{PathPattern: text}
	if o.Validate() != nil {
		return false
	}
	for item := range q.All {
		if _, err := o.ofURI(item.URI); err != nil {
			return false
		}
	}
	return true
}

// extensions are the user's pattern with one more field: in the place of a *, or for a folder above it.
func (q *inquiry) extensions() (drafts []draft) {
	const mostLevels = 8
	given := strings.TrimPrefix(q.given.PathPattern, "./")
	if given == "" {
		return nil
	}
	for levels := range mostLevels {
		drafts = append(drafts, draft{hole + "/" + strings.Repeat("*/", levels) + given, inFolder})
	}
	for i := range len(given) {
		difference := inName
		if strings.Contains(given[i:], "/") {
			difference = inFolder
		}
		if given[i] == '*' {
			before, after := given[:i], given[i+1:]
			for _, field := range []string{hole, hole + "_*", "*_" + hole, "*_" + hole + "_*"} {
				drafts = append(drafts, draft{before + field + after, difference})
			}
		}
	}
	return drafts
}

// freshDrafts are patterns for the folders and the parts of the names in which the rivals differ.
func (q *inquiry) freshDrafts() []draft {
	apart := make(classes, len(q.rivals))
	folders := q.draftFolders(&apart)
	var drafts []draft
	difference := inName
	if folders != "" {
		drafts, difference = []draft{{folders + "*", inFolder}}, inFolder+" and "+inName
	}
	// Names of models and places hold hyphens, so those part a name only if nothing else will do.
	for _, separators := range []string{"_.", "_.-"} {
		names := q.splitNames(separators)
		ways := []string{draftParts(names, apart), draftStretch(names)}
		if q.namesBands() { // SR_B4 is one name
			slices.Reverse(ways)
		}
		for _, name := range ways {
			drafts = append(drafts, draft{folders + name, difference})
		}
	}
	return drafts
}

// draftFolders returns the start of a pattern, with a hole for each folder that tells rivals apart.
func (q *inquiry) draftFolders(apart *classes) string {
	folders := make([][]string, len(q.rivals))
	for i, r := range q.rivals {
		folders[i] = strings.Split(path.Dir(r.path), "/")
	}
	common, fewest := commonStart(folders), len(slices.MinFunc(folders, byLength))
	var text string
	for level := common; level < fewest; level++ {
		if apart.split(column(folders, level)) {
			text += hole + "/"
		} else {
			text += "*/"
		}
	}
	switch {
	case !strings.Contains(text, hole):
		return ""
	case fewest == len(slices.MaxFunc(folders, byLength)) || common == 0:
		return text[strings.Index(text, hole):]
	}
	// The files lie at different depths, so the levels are counted from the folder that holds them all.
	return escape(folders[0][common-1]) + "/" + text + "**/"
}

func byLength(a, b []string) int { return len(a) - len(b) }

func column(rows [][]string, at int) []string {
	values := make([]string, len(rows))
	for i, row := range rows {
		values[i] = row[at]
	}
	return values
}

// commonStart counts the parts with which all rows start.
func commonStart(rows [][]string) (count int) {
	for count < len(slices.MinFunc(rows, byLength)) && len(slices.Compact(column(rows, count))) == 1 {
		count++
	}
	return count
}

// splitNames cuts each rival's name into words, with a separator between any two of them.
func (q *inquiry) splitNames(separators string) [][]string {
	names := make([][]string, len(q.rivals))
	for i, r := range q.rivals {
		rest := path.Base(r.path)
		for at := strings.IndexAny(rest, separators); at >= 0; at = strings.IndexAny(rest, separators) {
			names[i], rest = append(names[i], rest[:at], rest[at:at+1]), rest[at+1:]
		}
		names[i] = append(names[i], rest)
	}
	return names
}

// draftParts has a hole for each word that tells rivals apart, if all names have as many words.
func draftParts(names [][]string, apart classes) (text string) {
	length := len(names[0])
	if slices.ContainsFunc(names, func(name []string) bool { return len(name) != length }) {
		return "*"
	}
	for at, part := range names[0] {
		isSeparator, isExtension := at%2 == 1, at > 0 && at == length-1
		switch {
		case isSeparator:
			text += part
		case apart.split(column(names, at)):
			text += hole
		case isExtension:
			text += escape(part)
		default:
			text += "*"
		}
	}
	return text
}

// draftStretch has one hole for all words from the first that differs to the last, between its neighbours.
func draftStretch(names [][]string) string {
	start := commonStart(names) / 2 * 2
	backwards := make([][]string, len(names))
	for i, name := range names {
		backwards[i] = slices.Clone(name[min(start+1, len(name)):])
		slices.Reverse(backwards[i])
	}
	name := names[0]
	before, after := name[:start], name[len(name)-commonStart(backwards)/2*2:]

	// The word next to the hole anchors it. Those beyond may differ in other items, as a date does.
	const neighbour = 3
	var text string
	if len(before) > neighbour {
		before, text = before[len(before)-neighbour:], "*"
	}
	text += spellAnchor(before) + hole
	if len(after) > neighbour+1 {
		return text + spellAnchor(after[:neighbour]) + "*"
	}
	return text + spellAnchor(after)
}

func spellAnchor(parts []string) (text string) {
	for _, part := range parts {
		if holdsDate(part) {
			text += strings.Repeat("?", len(part))
		} else {
			text += escape(part)
		}
	}
	return text
}
