package grib

import (
	"cmp"
	_ "embed"
	"fmt"
	"strconv"
	"strings"
	"sync"
)

// names is written by testdata/names.py, which also describes its columns.
//
//go:embed names.tsv
var names string

// Parameter is a quantity, named as ecCodes and cfgrib name it.
type Parameter struct {
	// ID is ecCodes' paramId, and 0 for a parameter that is named by its numbers.
	ID                        int
	Name, ShortName, LongName string
	Units, StandardName       string
}

// clues are the keys, beside the parameter's code, that a name may depend on.
type clues struct {
	first, second, statistic int
	firstValue, secondValue  float64
}

// rows returns the table's rows for each key, without it.
var rows = sync.OnceValue(func() map[string][]string {
	byKey := map[string][]string{}
	for line := range strings.Lines(names) {
		key, rest, _ := strings.Cut(strings.TrimRight(line, "\r\n"), "\t")
		byKey[key] = append(byKey[key], rest)
	}
	return byKey
})

// found keeps what findParameter has worked out, as files repeat their fields.
var found sync.Map

type question struct {
	centre, depth int
	code          [3]int
	clues         clues
}

func findParameter(centre int, code []int, c clues) *Parameter {
	q := question{centre: centre, depth: len(code), clues: c}
	copy(q.code[:], code)
	answer, known := found.Load(q)
	if !known {
		answer, _ = found.LoadOrStore(q, lookUpParameter(centre, code, c))
	}
	return answer.(*Parameter)
}

func lookUpParameter(centre int, code []int, c clues) *Parameter {
	key := joined(code, ".")
	switch {
	case len(code) == 2 && code[0] <= 3: // the versions of WMO's table 2 agree
		key = joined([]int{1, code[1]}, ".")
	case len(code) == 3 && code[0] == 192: // ECMWF's way to carry an edition 1 parameter
		key = joined(code[1:], ".")
	}
	var best []string
	for _, row := range append(rows()[strconv.Itoa(centre)+":"+key], rows()[key]...) {
		columns := strings.Split(row, "\t")
		if c.satisfy(columns[0]) && (best == nil || strings.Count(columns[0], "=") >= strings.Count(best[0], "=")) {
			best = columns
		}
	}
	if best == nil {
		name := "param_" + joined(code, "_")
		return &Parameter{Name: name, ShortName: name, LongName: fmt.Sprintf("Parameter %s of centre %d", joined(code, "."), centre)}
	}
	id, _ := strconv.Atoi(best[1])
	return &Parameter{ID: id, Name: best[2], ShortName: cmp.Or(best[3], best[2]), Units: best[4], StandardName: best[5], LongName: best[6]}
}

func (c clues) satisfy(conditions string) bool {
	have := map[string]float64{"first": float64(c.first), "second": float64(c.second), "statistic": float64(c.statistic), "at": c.firstValue, "to": c.secondValue}
	for condition := range strings.FieldsSeq(conditions) {
		key, text, _ := strings.Cut(condition, "=")
		if want, _ := strconv.ParseFloat(text, 64); have[key] != want {
			return false
		}
	}
	return true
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
