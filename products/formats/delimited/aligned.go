package delimited

import (
	"bytes"
	"slices"
)

// findSpans returns the stretch of a line that each column's values cover, or nil
// unless the rows are lined up so that the stretches lie apart.
func (m *sample) findSpans(l *layout) []cell {
	var covered []byte
	rows, padded := 0, false
	for _, r := range m.records {
		if line := m.text[r.start:r.next]; m.gap > 0 && r.start >= l.start && len(r.values) == l.width {
			covered = append(covered, bytes.Repeat([]byte{' '}, max(0, len(line)-len(covered)))...)
			for i, c := range line {
				covered[i] = max(covered[i], ' '+byte(oneIf(c > ' ')))
			}
			rows, padded = rows+1, padded || bytes.Contains(line, []byte("  "))
		}
	}
	if spans := m.words(append(covered, '\n')); rows > 1 && padded && len(spans) == l.width {
		return spans
	}
	return nil
}

// words returns where the values of a line lie. The line has its end.
func (d dialect) words(line []byte) (words []cell) {
	bounds, _ := d.split(line, 0, nil)
	for i, end := range bounds[1:] {
		words = append(words, cell{Start: int32(d.skipPadding(line, int(bounds[i])+1)), End: end})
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
		} else if max(int(l.spans[column].Start), int(blank)-start) < len(line) && text[blank] == ' ' {
			bounds = append(bounds, blank)
		} else {
			return nil
		}
	}
	return bounds
}
