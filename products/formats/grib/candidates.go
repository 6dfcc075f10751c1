package grib

import (
	_ "embed"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// abbreviations is written by testdata/abbreviations.py.
//
//go:embed abbreviations.tsv
var abbreviations string

// candidateTable says what a field may be called when only an index describes it. An index
// lacks most of the clues, so the table gives every name that the missing ones could lead to.
type candidateTable struct {
	rules                                 map[string][]candidate
	codesByAbbreviation, codesByShortName table
	// names are all that a Parameter can have.
	names map[string]bool
}

type candidate struct {
	conditions string
	parameter  *Parameter
}

var candidates = sync.OnceValue(func() *candidateTable {
	t := &candidateTable{
		rules: map[string][]candidate{}, names: map[string]bool{},
		codesByAbbreviation: readTable(abbreviations), codesByShortName: table{},
	}
	for key, texts := range rows() {
		code := key[strings.LastIndexByte(key, ':')+1:]
		for _, text := range texts {
			t.add(code, strings.Split(text, "\t"))
		}
	}
	return t
})

// add takes a row of the table of names. One that renames a parameter has two columns, and a level's has one.
func (t *candidateTable) add(code string, columns []string) {
	const parameterColumns = 6
	var p *Parameter
	switch len(columns) {
	case 2:
		p = &Parameter{Name: columns[1]}
	case parameterColumns:
		p = parameterOf(columns[1:])
		t.codesByShortName[p.ShortName] = append(t.codesByShortName[p.ShortName], code)
	default:
		return
	}
	t.names[p.Name] = true
	t.rules[code] = append(t.rules[code], candidate{columns[0], p})
}

// surface is what an index tells of a field's first fixed surface. Its kind is 0 if that is unknown.
type surface struct {
	kind  int
	value *float64
}

func (s surface) contradicts(conditions string) bool {
	for condition := range strings.FieldsSeq(conditions) {
		key, text, _ := strings.Cut(condition, "=")
		want, _ := strconv.ParseFloat(text, 64)
		otherKind := key == "first" && s.kind != 0 && want != float64(s.kind)
		otherValue := key == "at" && s.value != nil && want != *s.value
		if otherKind || otherValue {
			return true
		}
	}
	return false
}

// parametersOf returns nil if the tables have none of the codes.
func (t *candidateTable) parametersOf(codes []string, where surface) (parameters []*Parameter) {
	for _, code := range slices.Compact(slices.Sorted(slices.Values(codes))) {
		for _, rule := range t.rules[code] {
			if !where.contradicts(rule.conditions) {
				parameters = append(parameters, rule.parameter)
			}
		}
	}
	return parameters
}

// setAbbreviation takes NCEP's name for a parameter. Where ecCodes has the same name for another code, both count.
func (l *Line) setAbbreviation(name string, where surface) {
	t := candidates()
	codes := t.codesByAbbreviation[name]
	if codes == nil {
		return
	}
	codes = slices.Concat(codes, t.codesByShortName[strings.ToLower(name)])
	l.Parameters = t.parametersOf(codes, where)
	for _, code := range codes {
		var numbers []int
		for text := range strings.SplitSeq(code, ".") {
			number, _ := strconv.Atoi(text)
			numbers = append(numbers, number)
		}
		if len(numbers) == 3 {
			l.Codes = append(l.Codes, numbers)
		}
	}
}

// IsParameterName reports whether the tables give any parameter that Name.
func IsParameterName(name string) bool { return candidates().names[name] }
