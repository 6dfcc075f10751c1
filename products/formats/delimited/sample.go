package delimited

import (
	"bytes"
	"slices"
	"strings"
)

// sampleRows is how many lines, comments aside, decide a file's layout.
const sampleRows = 300

// record is a line of the sample, or several if quotes hold line breaks.
type record struct {
	values      []string
	start, next int
	afterBlank  bool
}

// sample is the head of a file, from start on, as one dialect reads it.
type sample struct {
	dialect
	file    *file
	text    []byte
	start   int
	records []record
	// width is the number of fields that explains the head best, and score says how well.
	width, score int
	// typed marks the columns that mostly hold numbers, times or truth values.
	typed   []bool
	tooWide bool
}

func (f *file) sample(d dialect, text []byte, start int) *sample {
	m, buffer := &sample{file: f, dialect: d, text: text, start: start}, make([]int32, 0, 256)
	for afterBlank := false; start < len(text) && len(m.records) < sampleRows && !m.tooWide; {
		line, next := lineAt(text, start)
		if blank := d.isBlank(line); blank || d.isCommented(line) {
			afterBlank = afterBlank || blank
		} else if bounds, end := d.split(text, start, buffer); len(bounds) > MaxColumns+1 {
			m.tooWide = true
		} else if end >= 0 {
			m.records = append(m.records, record{d.values(text, bounds), start, end, afterBlank})
			next, afterBlank = end, false
		}
		start = next
	}
	m.findWidth()
	m.findTyped()
	return m
}

// findWidth favours the lines that hold numbers, above all those that have as many words above them.
func (m *sample) findWidth() {
	scores, wordsAbove := map[int]int{}, 0
	for _, r := range m.records {
		width, typed := len(r.values), count(r.values, looksTyped)
		scores[width] += 1 + typed
		if typed > 0 && width == wordsAbove {
			scores[width] += width
		}
		wordsAbove = width * oneIf(typed == 0)
	}
	for width, score := range scores {
		if (width > 1 || m.isOneColumn()) && (score > m.score || score == m.score && width > m.width) {
			m.width, m.score = width, score
		}
	}
}

// findTyped looks at the later rows, which are the least likely to be headings.
func (m *sample) findTyped() {
	rows := slices.DeleteFunc(slices.Clone(m.records), func(r record) bool { return len(r.values) != m.width })
	rows = rows[len(rows)/2:]
	rows = rows[max(0, slices.IndexFunc(rows, func(r record) bool { return anyTyped(r.values) })):]
	m.typed = make([]bool, m.width)
	for column := range m.typed {
		typed, words := 0, map[string]bool{} // A word that recurs is a flag, and counts once.
		for _, r := range rows {
			if value := r.values[column]; looksTyped(value) {
				typed++
			} else if !isMissing(value) {
				words[value] = true
			}
		}
		m.typed[column] = typed > len(words)
	}
}

// commentsAbove returns the comments between a record and the one before it, without their marks.
func (m *sample) commentsAbove(row int) (comments []record) {
	start := m.start
	if row > 0 {
		start = m.records[row-1].next
	}
	for start < m.records[row].start {
		line, next := lineAt(m.text, start)
		if bare := bytes.TrimLeft(line, " \t#%"); m.isCommented(line) && !m.isBlank(bare) {
			comments = append(comments, record{values: m.splitLine(string(bare)), start: start, next: next})
		}
		start = next
	}
	return comments
}

func (m *sample) lineOf(row int) int { return 1 + countLines(m.text[:m.records[row].start]) }

func (m *sample) textOf(r record) string {
	return string(bytes.TrimRight(m.text[r.start:r.next], "\r\n"))
}

// fits reports whether a record has the table's width. Either it or the data may end in a spare separator.
func (m *sample) fits(r record) bool {
	switch len(r.values) - m.width {
	case 1:
		return r.values[m.width] == "" && m.gap == 0
	case -1:
		fillsLast := func(row record) bool { return len(row.values) == m.width && row.values[m.width-1] != "" }
		return m.width > 2 && !slices.ContainsFunc(m.records, fillsLast)
	}
	return len(r.values) == m.width
}

// recurs reports whether a later row of data has the same value in that column.
func (m *sample) recurs(row, column int) bool {
	return slices.ContainsFunc(m.records[row+1:], func(r record) bool {
		return column < len(r.values) && r.values[column] == m.records[row].values[column] && anyTyped(r.values)
	})
}

// tally counts a row's typed values and its words, in the typed columns.
func tally(values []string, isTyped []bool) (typed, words int) {
	for column, value := range values[:min(len(values), len(isTyped))] {
		if isTyped[column] {
			typed, words = typed+oneIf(looksTyped(value)), words+oneIf(isWord(value))
		}
	}
	return typed, words
}

func count[T any](values []T, test func(T) bool) (n int) {
	for _, value := range values {
		n += oneIf(test(value))
	}
	return n
}

func isDigit(c byte) bool           { return c-'0' <= 9 }
func hasDigit(value string) bool    { return strings.ContainsAny(value, "0123456789") }
func hasUpper(value string) bool    { return value != strings.ToLower(value) }
func isWord(value string) bool      { return !looksTyped(value) && !isMissing(value) }
func anyTyped(values []string) bool { return slices.ContainsFunc(values, looksTyped) }

// looksTyped is a quick guess at whether a value is a number, a time or a truth
// value. It serves to find the table only, and never types a column.
func looksTyped(value string) bool {
	digits, letters := 0, 0
	for _, c := range []byte(value) {
		if c == ';' || c == '|' || c == '\t' || c == '_' || c == '(' {
			return false
		}
		digits, letters = digits+oneIf(isDigit(c)), letters+oneIf(c|0x20 >= 'a' && c|0x20 <= 'z')
	}
	switch {
	case digits == 0:
		_, infinite := parseInfinity(value)
		return infinite || strings.EqualFold(value, "true") || strings.EqualFold(value, "false")
	case letters == 0 || strings.HasSuffix(value, ","):
		return !strings.HasSuffix(value, ",")
	case letters == 1 && digits > 1 && strings.ContainsAny(value[1:len(value)-1], "eE"):
		return value[0] <= '9'
	}
	likeTimestamp := digits >= 5 && letters <= 6 && isDigit(value[0]) && isDigit(value[min(len(value)-1, 9)])
	return likeTimestamp || digits >= 3 && letters >= 3 && len(value) <= longestTime && hasMonthName(value)
}
