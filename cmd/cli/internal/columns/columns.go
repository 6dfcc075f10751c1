// Package columns fits text into a terminal's width. It knows nothing of what the text says.
package columns

import (
	"slices"
	"strings"
	"unicode/utf8"
)

const (
	// Gap is the space between two columns.
	Gap = 2
	// readable is the width below which a column gives way only when all others have.
	readable = 10
)

// Fit wraps the cells of a table so that no line is wider than width, and returns a row for each line.
// A cell that would take more than mostLines ends in an ellipsis.
// Rather than break words, it leaves out the columns whose first cells are dispensable, in that order.
func Fit(rows [][]string, width, mostLines int, dispensable ...string) (lines [][]string) {
	widths, breaksWords := shareOut(rows, width)
	for _, title := range dispensable {
		if column := slices.Index(rows[0], title); column >= 0 && breaksWords {
			rows = without(rows, column)
			widths, breaksWords = shareOut(rows, width)
		}
	}
	for _, row := range rows {
		first := len(lines)
		for column, cell := range row {
			for i, text := range cut(Wrap(cell, widths[column]), widths[column], mostLines) {
				if first+i == len(lines) {
					lines = append(lines, make([]string, len(row)))
				}
				lines[first+i][column] = text
			}
		}
	}
	return lines
}

// shareOut narrows the widest columns: first those that can break between words, and then any.
func shareOut(rows [][]string, width int) (widths []int, breaksWords bool) {
	var unbroken []int
	for _, row := range rows {
		for column, cell := range row {
			if column == len(widths) {
				widths, unbroken = append(widths, 1), append(unbroken, readable)
			}
			widths[column] = max(widths[column], min(utf8.RuneCountInString(cell), width))
			for word := range strings.FieldsSeq(cell) {
				unbroken[column] = max(unbroken[column], min(utf8.RuneCountInString(word), width/3))
			}
		}
	}
	excess := Gap*(len(widths)-1) - width
	for _, w := range widths {
		excess += w
	}
	for ; excess > 0; excess-- {
		widest := widestAbove(widths, unbroken)
		if widest < 0 {
			widest, breaksWords = slices.Index(widths, slices.Max(widths)), true
		}
		widths[widest] = max(widths[widest]-1, 1)
	}
	return widths, breaksWords
}

func without(rows [][]string, column int) (narrower [][]string) {
	for _, row := range rows {
		narrower = append(narrower, slices.Concat(row[:column], row[column+1:]))
	}
	return narrower
}

// widestAbove returns the widest column that is above its floor, or -1.
func widestAbove(widths, floors []int) int {
	widest := -1
	for column, width := range widths {
		if width > floors[column] && (widest < 0 || width >= widths[widest]) {
			widest = column
		}
	}
	return widest
}

// Wrap breaks a text into lines, between words where it can.
func Wrap(text string, width int) (lines []string) {
	rest := []rune(text)
	for len(rest) > width {
		end := width
		for end > 0 && (rest[end] != ' ' || rest[end-1] == ' ') {
			end--
		}
		if end == 0 {
			end = width
		}
		lines, rest = append(lines, string(rest[:end])), rest[end:]
		for len(rest) > 0 && rest[0] == ' ' {
			rest = rest[1:]
		}
	}
	if len(rest) == 0 && len(lines) > 0 {
		return lines
	}
	return append(lines, string(rest))
}

func cut(lines []string, width, mostLines int) []string {
	if len(lines) <= mostLines {
		return lines
	}
	last := []rune(lines[mostLines-1])
	return append(lines[:mostLines-1], string(last[:min(len(last), width-1)])+"…")
}
