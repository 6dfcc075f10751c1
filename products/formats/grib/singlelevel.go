package grib

import (
	"strconv"
	"strings"
	"sync"
)

// ECMWF's tables of edition 1 put every single level at the surface, and leave it to the parameter
// to say 10 m or mean sea level. Edition 2 states that level, so its rules tell where such a field lies.

// edition2Questions holds, by paramId, a question that names the parameter in a message of ECMWF's in edition 2.
var edition2Questions = sync.OnceValue(func() map[int]question {
	questions := map[int]question{}
	for line := range strings.Lines(names) {
		key, rest, _ := strings.Cut(line, "\t")
		key, isEarly := strings.CutPrefix(key, "early:")
		key = strings.TrimPrefix(key, "98:")
		if !isCode(key, 3) {
			continue
		}
		columns := strings.Split(rest, "\t")
		id, _ := strconv.Atoi(columns[1])
		if _, known := questions[id]; !known {
			q := question{ecmwf, key, cluesMeeting(columns[0])}
			q.clues.early = isEarly
			questions[id] = q
		}
	}
	return questions
})

// isCode reports whether a key is so many numbers and nothing else.
func isCode(key string, numbers int) bool {
	return strings.TrimLeft(key, ".0123456789") == "" && strings.Count(key, ".") == numbers-1
}

// cluesMeeting returns the clues of a field that meets a rule's conditions and states nothing else.
func cluesMeeting(conditions string) clues {
	const missing = 255
	want := map[string]float64{"first": missing, "second": missing, "statistic": missing, "inner": missing}
	for condition := range strings.FieldsSeq(conditions) {
		key, text, _ := strings.Cut(condition, "=")
		want[key], _ = strconv.ParseFloat(text, 64)
	}
	return clues{
		first: int(want["first"]), second: int(want["second"]), firstValue: want["at"], secondValue: want["to"],
		statistic: int(want["statistic"]), inner: int(want["inner"]),
		process: int(want["process"]), local: int(want["local"]),
	}
}

// settleLevel gives a field of ECMWF's tables of edition 1 the level that its parameter has in edition 2.
func (f *Field) settleLevel() {
	f.StatedLevel = f.Level
	isOfEdition1 := isCode(f.question.key, 2) // edition 2 can carry such a code too
	if f.question.centre != ecmwf || !isOfEdition1 {
		return
	}
	q, known := edition2Questions()[f.Parameter.ID]
	if !known {
		return
	}
	implied, level := impliedBy(q), level2(ecmwf, q.clues)
	const hybrid = 105 // the rule for lnsp does not say which model level it is on
	if !implied.LevelKind || q.clues.first == hybrid {
		return
	}
	if f.Level.Kind.Name == "surface" || f.Level == level {
		f.Level, f.inEdition2 = level, &q
	}
}

// LatestID is the paramId that the field would have under the latest tables, if they keep its name.
// They have no number of its own for the wind at 100 m, for example.
func (f *Field) LatestID() int {
	q := f.namingQuestion()
	q.clues.early = false
	if latest := parameterFor(q); latest != nil && latest.Name == f.Parameter.Name {
		return latest.ID
	}
	return f.Parameter.ID
}

// namingQuestion is the question that goes with the field's Level.
func (f *Field) namingQuestion() question {
	if f.inEdition2 != nil {
		return *f.inEdition2
	}
	return f.question
}
