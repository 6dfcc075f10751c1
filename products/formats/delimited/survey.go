package delimited

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// markEvidence counts a column's values by the decimal mark under which they are numbers.
type markEvidence struct {
	point, comma, other, whole int
	// These are the first rows like 1.234 and 1,234, which are numbers under both, or -1.
	eitherPoint, eitherComma int
}

// findMark returns the decimal mark that a block's numbers show, or 0 if none has one.
func (f *file) findMark(b *block) (byte, error) {
	if !bytes.ContainsRune(b.text, '.') && !bytes.ContainsRune(b.text, rune(f.commaSign())) {
		return 0, nil
	}
	var points, commas int
	var likely byte
	var doubt error
	for _, c := range slices.Concat(f.columns, f.timeParts) {
		if c.index < 0 || c.forced != kindNull && c.forced != kindInt && c.forced != kindFloat {
			continue
		}
		seen := c.weighMarks(b)
		points += oneIf(seen.point > seen.other)
		commas += oneIf(seen.comma > seen.other)
		doubtful := seen.eitherComma
		if seen.eitherPoint >= 0 {
			// Three decimals are common, but hardly beside whole numbers where commas are spared.
			if likely = '.'; seen.whole > 0 && f.delimiter == ';' {
				doubtful = seen.eitherPoint
			}
		}
		if f.dialect == oneColumn && seen.comma > 0 && seen.whole > seen.comma {
			return 0, fmt.Errorf("column '%s': a few rows have a comma, which may mark decimals or a field too many; set decimal=comma, or delimiter=comma to find them", c.name)
		}
		if doubtful >= 0 && seen.other == 0 && doubt == nil {
			doubt = fmt.Errorf("line %d, column '%s': %q may have a mark of decimals or of thousands; set decimal=comma or decimal=point",
				b.lineOfRow(doubtful), c.name, c.peek(b, doubtful))
		}
	}
	switch {
	case commas > 0 && commas >= points && (f.delimiter != ',' || points == 0):
		return ',', nil
	case points > 0:
		return '.', nil
	}
	return likely, doubt
}

// commaSign is a byte without which a block has no comma inside a value.
func (f *file) commaSign() byte {
	if f.delimiter == ',' {
		return '"'
	}
	return ','
}

// peek returns a cell without undoing its escapes.
func (c *column) peek(b *block, row int) []byte {
	at := row*(b.width+1) + c.index
	text := b.text[b.bounds[at]+1 : b.bounds[at+1]]
	if len(text) > 0 && min(text[0], text[len(text)-1]) <= '"' {
		return bytes.Trim(text, " \t\"")
	}
	return text
}

func (c *column) weighMarks(b *block) markEvidence {
	seen := markEvidence{eitherPoint: -1, eitherComma: -1}
	for row, either := 0, 0; row < b.rows() && seen.point+seen.comma+seen.other < 8 && either < 1000; row++ {
		text := c.peek(b, row)
		hasPoint, hasComma := bytes.IndexByte(text, '.') >= 0, bytes.IndexByte(text, ',') >= 0
		if isMissing(text) || c.file.isNull(text, '.') {
			continue
		}
		if !hasPoint && !hasComma {
			seen.whole += oneIf(string(text) != "0")
			continue
		}
		switch point, comma := readsAsNumber(text, '.'), readsAsNumber(text, ','); {
		case point && comma && hasPoint:
			seen.eitherPoint, either = firstRow(seen.eitherPoint, row), either+1
		case point && comma:
			seen.eitherComma, either = firstRow(seen.eitherComma, row), either+1
		case point:
			seen.point++
		case comma && (hasComma || c.file.delimiter == ';' && bytes.Count(text, []byte{'.'}) != 3): // not an IP address
			seen.comma++
		default:
			seen.other++
		}
	}
	return seen
}

func firstRow(known, row int) int {
	if known >= 0 {
		return known
	}
	return row
}

// surveyOrder reads the column from the top until a date tells day from month.
func (c *column) surveyOrder() (dayOrder, error) {
	s, closer, err := c.file.scan()
	if err != nil {
		return 0, err
	}
	defer func() { _ = closer.Close() }()
	var doubt error
	previous := ""
	for b, err := s.next(); b != nil || err != nil; b, err = s.next() {
		if err != nil {
			return 0, fmt.Errorf("cannot be told from the rest of the column: %w", err)
		}
		for _, at := range s.unwrapAll(b.text, b.fields(c.index)) {
			text := at.in(b.text)
			if isMissing(text) || c.file.isNull(text, 0) || len(previous) > 7 && string(text[:min(len(text), 10)]) == previous {
				continue
			}
			value := string(text)
			previous = value[:min(len(value), 10)]
			shape := shapeOfTime(value)
			if shape.layout != "" && shape.swapped == "" && !shape.shortYear {
				continue
			}
			order, ambiguous := shape.evidence(value)
			if order != orderUnknown {
				return order, nil
			}
			if shape.shortYear {
				doubt = errShortYear
			} else if ambiguous && !strings.Contains(value[:3], ".") { // nobody writes the month first with dots
				doubt = errDayOrMonth
			}
		}
		blocks.Put(b)
	}
	return dayFirst, doubt
}

var (
	errDayOrMonth = errors.New("may have the day or the month first, and no date in the column tells; set date_format=dmy or date_format=mdy")
	errShortYear  = errors.New("has a year of two digits; set date_format, such as %d/%m/%y, or keep the column as text with column_types")
)
