package delimited

import (
	"errors"
	"fmt"
	"slices"
)

var (
	// A NASA Ames file, of which ICARTT is a kind, begins with the length of its header and the index of its format.
	amesStart       = pattern(`^\s*(1[5-9]|[2-9]\d|\d{3,6})[\s,]+(1001|1020|2160|2[13]10|[1-4]010)\s*(,.*)?$`)
	unitsInBrackets = pattern(`^([^,]*?)\s*[(\[]([^()\[\]]+)[)\]][^,(\[]*$`)
	errAmesHeader   = errors.New("its NASA Ames header lacks a scale, a missing value or a name; mend the header")
)

// readAmes reads a NASA Ames header, and returns an empty block for any other file.
func readAmes(text []byte) (metadata, error) {
	// Some archives put a line of their own above the header.
	lines := firstLines(text, 4)
	first := slices.IndexFunc(lines, func(line string) bool { return len(line) < 60 && amesStart().MatchString(line) })
	if first < 0 || first+2 >= len(lines) || slices.ContainsFunc(splitWords(lines[first+1]), looksTyped) {
		return metadata{}, nil
	}
	start := amesStart().FindStringSubmatch(lines[first])
	if start[2] != "1001" {
		return metadata{}, fmt.Errorf("NASA Ames format %s is not one table; convert the file to format 1001", start[2])
	}
	block := metadata{length: first + countIn(start[1])}
	block.lines = firstLines(text, block.length)
	err := block.readAmesVariables(block.lines[first:])
	return block, err
}

// readAmesVariables reads the header of format 1001. Line 9 describes the first column, and line 10 counts the
// others. Their scales, missing values and descriptions follow, and then two counted lists of comments.
func (m *metadata) readAmesVariables(lines []string) error {
	if len(lines) < 10 || countIn(lines[9]) < 1 {
		return errAmesHeader
	}
	variables, rest := countIn(lines[9]), lines[10:]
	m.lists = map[string][]string{"scale_factor": {"1"}, "missing_value": {""}}
	for _, name := range []string{"scale_factor", "missing_value"} {
		for ; len(m.lists[name]) <= variables && len(rest) > 0; rest = rest[1:] { // A list may run over several lines.
			m.lists[name] = append(m.lists[name], splitWords(rest[0])...)
		}
		if len(m.lists[name]) != 1+variables || len(rest) < variables {
			return errAmesHeader
		}
	}
	for _, line := range slices.Concat(lines[8:9], rest[:variables]) {
		description := append(commas.splitLine(line), "") // It reads "O3, ppbv, more text" or "Ozone (ppbv)".
		if match := unitsInBrackets().FindStringSubmatch(line); match != nil {
			description = match[1:]
		}
		m.names, m.lists["units"] = append(m.names, description[0]), append(m.lists["units"], description[1])
	}
	comments, end := rest[variables:], 0
	for range 2 {
		if end < len(comments) {
			end += max(0, countIn(comments[end]))
		}
		end++
	}
	if end != len(comments) {
		m.doubt = errors.New("the counts of lines in its NASA Ames header disagree; mend them, or set --header-row")
	}
	// The last comment usually has short names for the columns.
	for _, short := range [][]string{splitWords(lines[len(lines)-1]), commas.splitLine(lines[len(lines)-1])} {
		if len(short) == len(m.names) && !looksTyped(short[0]) {
			m.names = short
		}
	}
	return nil
}

// countIn returns the number that begins a line, or 0.
func countIn(line string) (count int) {
	_, _ = fmt.Sscanf(line, "%d", &count)
	return count
}
