package cf

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/firecube/firecube/ingestor"
)

// SuggestTimeFrom returns the time_from value that most likely dates a dataset
// with no time axis, or "" if nothing in it or in the item's name looks like a time.
func SuggestTimeFrom(group *ingestor.Dataset, name string) string {
	for _, paths := range variableSuggestions(group) {
		axis, err := variablesAxis([]*ingestor.Dataset{group}, paths)
		if err == nil && len(axis.Times) > 0 && increasing(axis.Times) && plausible(axis.Times[0]) {
			return "variable:" + paths
		}
	}
	named := TimesInName(name)
	best, bestScore := "", 0
	for _, key := range attributeSuggestions(group.Attrs) {
		t, err := attributeTime([]*ingestor.Dataset{group}, key)
		if err != nil || !plausible(t) {
			continue
		}
		score := 1
		if datesTheStart.MatchString(key) {
			score++
		}
		if len(named) > 0 && named[0].Time == t {
			score += 2
		}
		if score > bestScore {
			best, bestScore = "attribute:"+key, score
		}
	}
	if bestScore < 2 && len(named) > 0 && (best == "" || !named[0].IsYear()) {
		return "filename:" + named[0].Pattern
	}
	return best
}

var (
	datesTheStart = regexp.MustCompile(`(?i)start|begin|nominal`)
	dateToTime    = strings.NewReplacer("date", "time", "Date", "Time", "DATE", "TIME")
)

// variableSuggestions lists the variables that may hold the times, those that say the most first.
func variableSuggestions(group *ingestor.Dataset) []string {
	var joined, single, names []string
	for _, v := range group.Variables {
		if len(v.Dims) <= 1 {
			names = append(names, v.Name)
		}
	}
	var clocks string
	for _, v := range group.Variables {
		isTable := len(v.Dims) == 2 && !IsTime(v)
		isNamed := namesTime(v.Name) && (len(v.Dims) <= 1 || isTable)
		isStated := statedPatterns(v) != nil && !aboutTheFile(strings.ToLower(v.Name))
		if !isNamed && !isStated {
			continue
		}
		if finer := finerParts(v.Name, names); finer != "" && !IsTime(v) {
			joined, clocks = append(joined, v.Name+finer), clocks+finer
		} else {
			single = append(single, v.Name)
		}
	}
	// A time of day such as 2000 would pass for a year.
	single = slices.DeleteFunc(single, func(name string) bool {
		return slices.Contains(strings.Split(clocks, "+"), name) && !IsTime(group.Variable(name))
	})
	return slices.Concat(joined, single, yearAndFiner(names))
}

// attributeSuggestions lists the attributes that may hold the time.
func attributeSuggestions(attrs ingestor.Attrs) []string {
	var found []string
	keys := slices.Sorted(maps.Keys(attrs))
	for _, key := range keys {
		if clock := dateToTime.Replace(key); clock != key && attrs[clock] != nil && namesTime(key) {
			found = append(found, key+"+"+clock) // a start_date is often completed by a start_time
		} else if namesTime(key) && !isShortNumber(attrs, key) {
			found = append(found, key)
		}
	}
	return append(found, yearAndFiner(keys)...)
}

// isShortNumber is true of a time of day such as 2000, which would pass for a year.
func isShortNumber(attrs ingestor.Attrs, key string) bool {
	text, _ := attributeText([]*ingestor.Dataset{{Attrs: attrs}}, key)
	return len(text) <= len("2000")
}

// finerParts returns "+NAME" for each of some names that gives the time of day to a date.
func finerParts(date string, names []string) string {
	for _, clock := range []string{date + "sec", dateToTime.Replace(date)} {
		if clock != date && slices.Contains(names, clock) {
			return "+" + clock
		}
	}
	return namedFields(names, "%H", "%M", "%S")
}

// yearAndFiner joins a year with the other fields of a time among some names, if there is a year.
func yearAndFiner(names []string) []string {
	year, day := namedFields(names, "%Y"), namedFields(names, "%m", "%d")
	if year == "" {
		return nil
	}
	if strings.Count(day, "+") < 2 {
		day = cmp.Or(namedFields(names, "%j"), day, namedFields(names, "%d"))
	}
	return []string{year[1:] + day + namedFields(names, "%H", "%M", "%S")}
}

// namedFields returns "+NAME" for each field that one of some names stands for, up to the first that none does.
func namedFields(names []string, fields ...string) string {
	joined := ""
	for _, field := range fields {
		i := slices.IndexFunc(names, func(name string) bool { return fieldNamed(name) == field })
		if i < 0 {
			break
		}
		joined += "+" + names[i]
	}
	return joined
}

// namesTime reports whether a name may stand for the time of the data. TIFF's own tag tells when the file was written.
func namesTime(name string) bool {
	name = strings.ToLower(name)
	isTime := strings.Contains(name, "time") || strings.Contains(name, "date")
	return isTime && !aboutTheFile(name) && name != "tifftag_datetime"
}

// plausible tells a date from a count that happens to parse as one.
func plausible(t Time) bool {
	year := t.Go().Year()
	return year >= 1850 && year < 2200
}
