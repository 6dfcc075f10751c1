package delimited

import (
	"slices"
	"strconv"
	"strings"
)

// A first row passes for the header if it has no number where the other rows have one, as in Rome,trace.
// So a line that looks like the header is also compared with the values below it.

var (
	// flagWord matches what stands for a number that was not measured, and a number with a flag behind it.
	flagWord = pattern(`(?i)^(missing|trace|tr\.|error|err|fail(ed)?|invalid|unknown|absent|calm|nil|none|` +
		`n[./]d\.?|no[ _]?data|[-+<>~]?\d*[.,]\d+ ?\D|[-+<>~]?\d+ ?[*?!])$`)
	// mayBeFlag matches the words that are as often a flag as a name.
	mayBeFlag = pattern(`^(M|MM|T|ND|BDL?|\d+\D)$`)
	// numberedWord matches names such as col1 and md5, and codes such as st_7.
	numberedWord = pattern(`^\pL+[_ ]?\d{1,3}$`)
	// numberWithLetter matches names such as 10m and 1Q, and numbers with a flag.
	numberWithLetter = pattern(`^\d+\pL$`)
	fourDigits       = pattern(`^\d{4}$`)
)

// rowsOfContrast is how many rows must all be unlike a line, for that alone to make it the header.
const rowsOfContrast = 5

// evidence counts the values of a line by what they say about it.
type evidence struct {
	// names are words in columns of numbers, and doubtful those of them that may be flags.
	names, doubtful int
	// flags are the other words in columns of numbers, and alike the other values that are like those below them.
	flags, alike int
	// hasUsualName is set if a value is a usual name of a column, and is nowhere below.
	hasUsualName bool
}

// judgeHeader takes a record for the header, unless it may as well be a row.
func (m *sample) judgeHeader(row int) (top, error) {
	values := m.records[row].values
	if m.file.hasColumns(values, nil) {
		return top{row: row, isHeader: true}, nil
	}
	e := m.evidenceOf(row)
	sureNames := e.names - e.doubtful
	isLikeARow := e.flags > 0 && sureNames == 0 || e.alike > 0 && e.names <= 1
	// A spreadsheet pads a title with empty cells.
	isTitle := m.width > 2 && strings.Join(values[1:], "") == ""
	hasNames := sureNames > 0 && !anyTyped(values) && !isTitle || m.hasIndex(row) || areSteadyYears(values)
	isProven := hasNames && !isLikeARow || e.hasUsualName
	isLikely := !isLikeARow && m.differsInEveryNumber(row)
	if !isProven && !isLikely || m.tableHasNoNames(values) {
		return top{}, m.headerOrRow(row)
	}
	return top{row: row, isHeader: true, weak: isLikeARow || !isProven}, nil
}

func (m *sample) evidenceOf(row int) (e evidence) {
	values := m.records[row].values
	for column, value := range values[:min(len(values), m.width)] {
		below := m.columnBelow(row, column)
		recurs := slices.Contains(below, value)
		if m.width == 1 && !mayBeFlag().MatchString(value) {
			recurs = false // The header comes again where files were joined.
		}
		e.hasUsualName = e.hasUsualName || usualName().MatchString(value) && !recurs
		switch {
		case isMissing(value):
			e.alike += oneIf(recurs && column == 0 && m.typed[0] && !anyWord(values, m.typed))
		case !m.typed[column]:
			e.alike += oneIf(recurs || isCodeLike(value, below))
		case !isWord(value):
		case recurs || flagWord().MatchString(value) || isCode(value) && slices.ContainsFunc(below, isCode):
			e.flags++
		default:
			e.names++
			e.doubtful += oneIf(mayBeFlag().MatchString(value))
		}
	}
	return e
}

func isCode(value string) bool { return isWord(value) && hasDigit(value) }

// isCodeLike reports whether a value is a code like those below it. A numbered word must share its letters with one.
func isCodeLike(value string, below []string) bool {
	if !isCode(value) || len(below) == 0 || count(below, hasDigit) < len(below) {
		return false
	}
	const digits = "0123456789"
	hasSameLetters := func(other string) bool {
		return strings.TrimRight(other, digits) == strings.TrimRight(value, digits)
	}
	return !numberedWord().MatchString(value) || slices.ContainsFunc(below, hasSameLetters)
}

// differsInEveryNumber reports whether a line has a year, or a name such as 10m, above each of
// several columns of numbers, none of which has such a value below.
func (m *sample) differsInEveryNumber(row int) bool {
	values := m.records[row].values
	form := numberWithLetter()
	if isYears(values) {
		form = fourDigits()
	}
	columns := 0
	for column, value := range values[:min(len(values), m.width)] {
		if !m.typed[column] {
			continue
		}
		below := m.columnBelow(row, column)
		if !form.MatchString(value) || len(below) < rowsOfContrast || slices.ContainsFunc(below, form.MatchString) {
			return false
		}
		columns++
	}
	return columns > 1
}

// anyWord reports whether a line has a word in a column of numbers.
func anyWord(values []string, isTyped []bool) bool {
	_, words := tally(values, isTyped)
	return words > 0
}

// columnBelow returns a column's values below a record. Lines that repeat a record of several values are left out.
func (m *sample) columnBelow(row, column int) (values []string) {
	for _, r := range m.records[row+1:] {
		isRepeat := m.width > 1 && strings.TrimPrefix(m.textOf(r), byteOrderMark) == m.textOf(m.records[row])
		if len(r.values) == m.width && !isRepeat {
			values = append(values, r.values[column])
		}
	}
	return values
}

// hasIndex reports whether the first column has no name, and counts or dates the rows as an index of pandas or R does.
func (m *sample) hasIndex(row int) bool {
	below := m.columnBelow(row, 0)
	if m.records[row].values[0] != "" || len(below) == 0 {
		return false
	}
	isTime := func(value string) bool { return shapeOfTime(value).layout != "" }
	if count(below, isTime) == len(below) {
		return true
	}
	first := oneIf(below[0] == "1")
	for i, value := range below {
		if value != strconv.Itoa(first+i) {
			return false
		}
	}
	return true
}

// areSteadyYears reports whether a line ends in two successive years, or in three at equal steps.
func areSteadyYears(values []string) bool {
	if len(values) < 3 || !isYears(values) {
		return false
	}
	last := values[len(values)-3:]
	step := countIn(last[2]) - countIn(last[1])
	return step == 1 || step > 0 && step == countIn(last[1])-countIn(last[0])
}

// tableHasNoNames reports whether the file is added to a table of files with no header, which knows none of the names.
func (m *sample) tableHasNoNames(names []string) bool {
	isKnown := func(name string) bool { return m.file.hasColumns([]string{name}, nil) }
	return isKnown(numberedName(0)) && isKnown(numberedName(m.width-1)) && !slices.ContainsFunc(names, isKnown)
}
