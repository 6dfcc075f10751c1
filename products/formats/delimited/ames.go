package delimited

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
)

// A NASA Ames file, of which ICARTT is a kind, begins with the length of its header and the index of its format.
var amesStart = pattern(`^\s*(\d{2,6})[\s,]+(1001|1010|1020|2010|2110|2160|2310|3010|4010)\s*(?:,.*)?$`)

var errAmesHeader = errors.New("its NASA Ames header lacks a scale, a missing value or a name for some variable; " +
	"mend the header")

// readAmes reads a NASA Ames header, and returns an empty block for any other file.
func readAmes(text []byte) (metadata, error) {
	const shortestHeader = 15
	// Some archives put a line of their own above the header.
	lines := firstLines(text, 4)
	first := slices.IndexFunc(lines, func(line string) bool { return len(line) < 60 && amesStart().MatchString(line) })
	if first < 0 || first+2 >= len(lines) || slices.ContainsFunc(splitWords(lines[first+1]), looksTyped) {
		return metadata{}, nil
	}
	start := amesStart().FindStringSubmatch(lines[first])
	length, _ := strconv.Atoi(start[1])
	if length < shortestHeader {
		return metadata{}, nil
	}
	if start[2] != "1001" {
		return metadata{}, fmt.Errorf("NASA Ames format %s is not one table; convert the file to format 1001", start[2])
	}
	block := metadata{length: first + length}
	block.lines = firstLines(text, block.length)
	return block, block.readAmesVariables(block.lines[first:])
}

// readAmesVariables reads the header of format 1001. Line 9 describes the first column, and line 10 counts the
// others. Their scales, missing values and descriptions follow, and then two counted lists of comments.
func (m *metadata) readAmesVariables(lines []string) error {
	if len(lines) < 10 {
		return errAmesHeader
	}
	variables, rest := countIn(lines[9]), lines[10:]
	for _, name := range []string{"scale_factor", "missing_value"} {
		var values []string
		for ; len(values) < variables && len(rest) > 0; rest = rest[1:] { // A list may run over several lines.
			values = append(values, splitWords(rest[0])...)
		}
		if len(values) != variables || len(rest) < variables {
			return errAmesHeader
		}
		for i, value := range values {
			m.attributes = append(m.attributes, attribute{i + 1, name, value})
		}
	}
	for column, line := range slices.Concat(lines[8:9], rest[:variables]) {
		name, units := splitDescription(line)
		m.names, m.attributes = append(m.names, name), append(m.attributes, attribute{column, "units", units})
	}
	comments := rest[variables:]
	for range 2 {
		if len(comments) == 0 || uint(countIn(comments[0])) >= uint(len(comments)) {
			comments = lines
			break
		}
		comments = comments[1+countIn(comments[0]):]
	}
	if len(comments) > 0 {
		m.doubt = errors.New("the counts of lines in its NASA Ames header disagree; mend them, or set header_row")
	}
	// The last comment usually has short names for the columns.
	last := lines[len(lines)-1]
	if short := splitWords(last); len(short) == len(m.names) && !looksTyped(short[0]) {
		m.names = short
	} else if short = commas.splitLine(last); len(short) == len(m.names) {
		m.names = short
	}
	return nil
}

// countIn returns the number that begins a line, or -1.
func countIn(line string) int {
	count := -1
	_, _ = fmt.Sscanf(line, "%d", &count)
	return count
}

var unitsInBrackets = pattern(`^([^,]*?)\s*[(\[]([^()\[\]]+)[)\]][^,(\[]*$`)

// splitDescription reads "Ozone (ppbv)" and "O3, ppbv, more text".
func splitDescription(line string) (name, units string) {
	if match := unitsInBrackets().FindStringSubmatch(line); match != nil {
		return match[1], match[2]
	}
	fields := append(commas.splitLine(line), "")
	return fields[0], fields[1]
}
