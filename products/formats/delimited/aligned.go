package delimited

import (
	"bytes"
	"slices"
)

// findSpans returns the stretch of a line that each column's values cover, or nil
// unless the rows from start on are lined up so that the stretches lie apart.
func (m *sample) findSpans(start int) []cell {
	var spans []cell
	rows, padded := 0, false
	for _, r := range m.records {
		if m.gap == 0 || r.start < start || len(r.values) != m.width {
			continue
		}
		line := m.text[r.start:r.next]
		words := m.words(line)
		if rows++; len(words) != m.width || bytes.ContainsAny(line, "\t\"") {
			return nil
		}
		if padded = padded || bytes.Contains(line, []byte("  ")); spans == nil {
			spans = words
		}
		for i, word := range words {
			spans[i] = cell{Start: min(spans[i].Start, word.Start), End: max(spans[i].End, word.End)}
		}
	}
	for i := 1; i < len(spans); i++ {
		if spans[i].Start <= spans[i-1].End {
			return nil
		}
	}
	if rows < 2 || !padded {
		return nil
	}
	return spans
}

// words returns where the values of a line lie. The line has its end.
func (d dialect) words(line []byte) []cell {
	bounds, _ := d.split(line, 0, nil)
	words := make([]cell, len(bounds)-1)
	for i := range words {
		words[i] = cell{Start: int32(d.skipPadding(line, int(bounds[i])+1)), End: bounds[i+1]}
	}
	return words
}

// realign cuts a row of too many or too few words by their places, for a blank
// cell or a value with a blank in it. It returns nil unless every place is clear.
func (l *layout) realign(text []byte, start int) []int32 {
	line, next := lineAt(text, start)
	if l.spans == nil || bytes.ContainsAny(line, "\t\"") {
		return nil
	}
	ends, previous := make([]int32, l.width), -1
	for _, word := range l.words(text[start:next]) {
		touches := func(span cell) bool { return word.Start < span.End && span.Start < word.End }
		column := slices.IndexFunc(l.spans, touches)
		if column < 0 {
			column = previous
		}
		if column < 0 || count(l.spans, touches) > 1 || column == previous && looksTyped(string(word.In(line))) {
			return nil
		}
		ends[column], previous = word.End, column
	}
	bounds := []int32{int32(start - 1)}
	for column, end := range ends {
		// A blank cell needs a blank of its own, which a row that was cut short lacks.
		blank := bounds[column] + 1
		if end > 0 {
			bounds = append(bounds, int32(start)+end)
		} else if int(l.spans[column].Start) < len(line) && text[blank] == ' ' {
			bounds = append(bounds, blank)
		} else {
			return nil
		}
	}
	return bounds
}
