package delimited

import (
	"bytes"
	"slices"
	"strings"
)

// sampleRows is how many lines, comments aside, decide a file's layout.
const sampleRows = 300

// record is a row of the sample.
type record struct {
	values      []string
	start, next int
	comment     bool
	afterBlank  bool
}

// sample is the head of a file as one dialect reads it.
type sample struct {
	dialect
	text    []byte
	records []record
	// width is the number of fields that explains the head best, and score how well.
	width, score int
	// typed marks the columns that mostly hold numbers, times or truth values.
	typed   []bool
	tooWide bool
}

func newSample(d dialect, text []byte, start int) *sample {
	s := &sample{dialect: d, text: text}
	scores := map[int]int{}
	var bounds []int32
	afterBlank, namesAbove := false, 0
	for rows := 0; start < len(text) && rows < sampleRows; {
		line, next := lineAt(text, start)
		switch {
		case d.isBlank(line):
			afterBlank = true
		case d.isCommented(line) && rows == 0 && len(bytes.Trim(line, "#% \t")) > 0:
			// Only the last comments can be a header, so the others are not kept.
			s.records = append(slices.Delete(s.records, 0, max(0, len(s.records)-2)), record{start: start, next: next, comment: true})
		case !d.isCommented(line):
			var end int
			if bounds, end = d.split(text, start, bounds[:0]); end < 0 {
				break
			}
			if next = end; len(bounds) > MaxColumns+1 {
				s.tooWide, rows = true, rows+1
				break
			}
			values := d.values(text, bounds)
			s.records = append(s.records, record{values: values, start: start, next: end, afterBlank: afterBlank})
			typed := count(values, looksTyped)
			if scores[len(values)] += 1 + typed; typed > 0 && len(values) == namesAbove {
				scores[len(values)] += len(values) // a header with a row below it
			}
			rows, afterBlank, namesAbove = rows+1, false, len(values)*oneIf(typed == 0)
		}
		start = next
	}
	s.splitComments()
	for width, score := range scores {
		if (width > 1 || s.isOneColumn()) && (score > s.score || score == s.score && width > s.width) {
			s.width, s.score = width, score
		}
	}
	s.findTyped()
	s.nameRowNames()
	return s
}

func (s *sample) splitComments() {
	for i := 0; i < len(s.records) && s.records[i].comment; i++ {
		r := &s.records[i]
		line := bytes.TrimLeft(s.text[r.start:r.next], " #%")
		if bounds, end := s.split(line, 0, nil); end >= 0 {
			r.values = s.values(line, bounds)
		}
	}
}

// findTyped looks at the later rows, which are the least likely to be headings.
func (s *sample) findTyped() {
	rows := slices.DeleteFunc(slices.Clone(s.records), func(r record) bool { return r.comment || len(r.values) != s.width })
	rows = rows[len(rows)/2:]
	rows = rows[max(0, slices.IndexFunc(rows, func(r record) bool { return slices.ContainsFunc(r.values, looksTyped) })):]
	s.typed = make([]bool, s.width)
	for column := range s.typed {
		balance := 0
		for _, row := range rows {
			balance += vote(row.values[column])
		}
		s.typed[column] = balance > 0
	}
}

// vote is 1 for a typed value, -1 for text and 0 for a missing one.
func vote(value string) int {
	switch {
	case looksTyped(value):
		return 1
	case isMissing(value):
		return 0
	}
	return -1
}

// tally counts a row's typed values and its text, in the typed columns.
func (s *sample) tally(r record) (typed, text int) { return tally(r.values, s.typed) }

func tally(values []string, isTyped []bool) (typed, text int) {
	for column, value := range values[:min(len(values), len(isTyped))] {
		if isTyped[column] {
			v := vote(value)
			typed, text = typed+max(v, 0), text+max(-v, 0)
		}
	}
	return typed, text
}

// fits reports whether a row could name the columns. Either it or the data may end in a spare separator.
func (s *sample) fits(r record) bool {
	switch len(r.values) - s.width {
	case 0:
		return true
	case 1:
		return r.values[s.width] == "" && s.gap == 0
	case -1:
		return s.width > 2 && !slices.ContainsFunc(s.records, func(row record) bool {
			return len(row.values) == s.width && row.values[s.width-1] != ""
		})
	}
	return false
}

func count[T any](values []T, test func(T) bool) int {
	n := 0
	for _, value := range values {
		if test(value) {
			n++
		}
	}
	return n
}

// looksTyped is a quick guess at whether a value is a number, a time or a truth
// value. It serves to find the table only, and never types a column.
func looksTyped(value string) bool {
	digits, letters := 0, 0
	for _, c := range []byte(value) {
		switch {
		case isDigit(c):
			digits++
		case c == ';' || c == '|' || c == '\t' || c == '_' || c == '(':
			return false
		case c|0x20 >= 'a' && c|0x20 <= 'z':
			letters++
		}
	}
	switch {
	case digits == 0:
		return strings.EqualFold(value, "true") || strings.EqualFold(value, "false")
	case strings.HasSuffix(value, ","):
		return false
	case letters == 0:
		return true
	case letters == 1 && digits > 1 && strings.ContainsAny(value[1:len(value)-1], "eE"):
		return value[0] <= '9'
	}
	return digits >= 5 && isDigit(value[0]) && letters <= 6 && isDigit(value[min(len(value)-1, 9)]) || digits >= 3 && letters >= 3 && hasMonthName(value)
}

func isDigit(c byte) bool { return c-'0' <= 9 }

// isMissing reports whether a value is one of the usual words for no value. They
// count as such in typed columns only: among names, NA is Namibia.
func isMissing[T string | []byte](value T) bool {
	switch string(value) {
	case "", "NA", "N/A", "n/a", "na", "N.A.", "n.a.", "<NA>", "NaN", "nan", "NAN", "-nan", "-NaN", "NaT", "null", "NULL", "Null", "None", `\N`,
		"-", "--", "---", "–", "—", ".", "#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!",
		"#NV", "#WERT!", "#BEZUG!", "#ZAHL!", "#VALEUR!", "#NOMBRE!", "#N/D", "#¡DIV/0!", "#¡VALOR!", "#VALOR!", "#VALORE!", "#N/B", "#WAARDE!", "#DEEL/0!":
		return true
	}
	return false
}
