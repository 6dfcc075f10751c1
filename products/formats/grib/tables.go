package grib

import (
	_ "embed"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"
)

// names is written by testdata/names.py, which also describes its columns.
//
//go:embed names.tsv
var names string

// Parameter is a quantity, named as ecCodes and cfgrib name it, or else as WMO does.
type Parameter struct {
	// ID is ecCodes' paramId, and 0 for a parameter that ecCodes does not know.
	ID                        int
	Name, ShortName, LongName string
	Units, StandardName       string
}

// clues are the keys, beside the parameter's code, that a name may depend on.
type clues struct {
	first, second           int
	firstValue, secondValue float64
	// statistic is that of the outermost time range, and inner that of the next.
	statistic, inner int
	// process is the type of generating process, and local the version of the centre's tables.
	process, local int
	// early marks a message of ECMWF from before it moved many parameters to other codes.
	early bool
}

// question is all that a parameter's name depends on.
type question struct {
	centre int
	// key is the parameter's code as the tables spell it.
	key   string
	clues clues
}

func newQuestion(centre int, code []int, c clues) question {
	const lastWMOTable, ecmwfDiscipline = 3, 192
	switch {
	case len(code) == 2 && code[0] <= lastWMOTable: // the versions of WMO's table 2 agree
		code = []int{1, code[1]}
	case len(code) == 3 && code[0] == ecmwfDiscipline: // ECMWF's way to carry an edition 1 parameter
		code = code[1:]
	}
	return question{centre, joined(code, "."), c}
}

// table holds the rows of each key, without it.
type table map[string][]string

func readTable(text string) table {
	byKey := table{}
	for line := range strings.Lines(text) {
		key, rest, _ := strings.Cut(strings.TrimRight(line, "\r\n"), "\t")
		byKey[key] = append(byKey[key], rest)
	}
	return byKey
}

var rows = sync.OnceValue(func() table { return readTable(names) })

// rule returns the columns of the row that fits with the most conditions, or nil.
// As in ecCodes, a tie goes to the general row and not to the centre's own.
func (t table) rule(source string, q question) []string {
	var best []string
	most := 0
	for _, row := range slices.Concat(t[source+strconv.Itoa(q.centre)+":"+q.key], t[source+q.key]) {
		conditions, columns, _ := strings.Cut(row, "\t")
		if count := q.clues.weigh(conditions); count >= most {
			best, most = strings.Split(columns, "\t"), count
		}
	}
	return best
}

// weigh counts some conditions, and returns -1 if one fails.
func (c clues) weigh(conditions string) (count int) {
	have := map[string]float64{
		"first": float64(c.first), "second": float64(c.second), "at": c.firstValue, "to": c.secondValue,
		"statistic": float64(c.statistic), "inner": float64(c.inner),
		"process": float64(c.process), "local": float64(c.local),
	}
	for condition := range strings.FieldsSeq(conditions) {
		key, text, _ := strings.Cut(condition, "=")
		want, _ := strconv.ParseFloat(text, 64)
		if key == "keys" { // it comes last
			return int(want)
		}
		if have[key] != want {
			return -1
		}
		count++
	}
	return count
}

// found keeps what parameterFor has worked out, as files repeat their fields.
var found sync.Map

// parameterFor returns nil if no table has the parameter.
func parameterFor(q question) *Parameter {
	answer, known := found.Load(q)
	if !known {
		answer, _ = found.LoadOrStore(q, lookUpParameter(q))
	}
	return answer.(*Parameter)
}

// findParameter names a field whose Code and Level are set.
func (f *Field) findParameter(centre int, c clues) {
	f.question = newQuestion(centre, f.Code, c)
	f.Parameter = parameterFor(f.question)
	if f.Parameter == nil {
		name := numberedName(f.Code)
		longName := fmt.Sprintf("Parameter %s of centre %d", joined(f.Code, "."), centre)
		f.Parameter = &Parameter{Name: name, ShortName: name, LongName: longName}
	}
	f.settleLevel()
}

func numberedName(code []int) string { return "param_" + joined(code, "_") }

func lookUpParameter(q question) *Parameter {
	sources := []string{"", "legacy:", "wmo:"}
	if q.clues.early && (rows()["early:"+q.key] != nil || rows()["early:98:"+q.key] != nil) {
		sources = []string{"early:", "legacy:", "", "wmo:"}
	}
	for _, source := range sources {
		row := rows().rule(source, q)
		if row == nil {
			continue
		}
		p := parameterOf(row)
		if renamed := rows().rule("name:", q); renamed != nil {
			p.Name = renamed[0]
		}
		return p
	}
	return nil
}

// parameterOf reads the columns that follow a row's conditions.
func parameterOf(row []string) *Parameter {
	p := &Parameter{Name: row[1], ShortName: row[1], Units: row[2], StandardName: row[3], LongName: row[4]}
	p.ID, _ = strconv.Atoi(row[0])
	if p.ID != 0 && unicode.IsDigit(rune(p.Name[0])) {
		p.Name = "p" + row[0]
	}
	return p
}

// levelName takes the two surface types of edition 2, or the one of edition 1.
func levelName(centre int, types ...int) string {
	key := "level." + joined(types, ".")
	for _, key := range []string{key, strconv.Itoa(centre) + ":" + key} {
		if row := rows()[key]; row != nil {
			return row[0]
		}
	}
	return "level_" + strings.TrimSuffix(joined(types, "_"), "_255")
}

func joined(numbers []int, separator string) string {
	var text []byte
	for _, n := range numbers {
		text = strconv.AppendInt(append(text, separator...), int64(n), 10)
	}
	return string(text[len(separator):])
}
