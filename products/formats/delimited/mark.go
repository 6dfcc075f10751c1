package delimited

import (
	"bytes"
	"fmt"
	"strings"
)

var (
	markSettings = map[byte]string{'.': "decimal=point", ',': "decimal=comma"}
	// Beside figures such as 260,1,N,0046 or +0056,1, a comma between digits is no decimal mark.
	figureList = pattern(`^[-+]?0\d+,\d+$|^\d[^ ,]*(,[^ ,]*){3,}$`)
	// Between commas, 10132,5 is as likely a value and its flag as a number. So is 50,1 if every field has quotes.
	valueAndFlag = pattern(`^[-+]?\d+,\d$`)
)

// settleMark gives a block the decimal mark of its file, as far as that is known by now.
func (f *file) settleMark(b *block) error {
	defer func() { b.mark, b.markAssumed = f.mark, f.markAssumed }()
	if f.mark != 0 && (!f.markAssumed || !f.mayHaveComma(b)) {
		return nil
	}
	own := f.surveyMarks(b)
	if f.mark != 0 && own.shown == "" {
		return nil
	} else if f.mark != 0 && own.shown != markSettings[f.mark] {
		return fmt.Errorf("the numbers from line %d on need %s, which those above left open; set it", b.line, own.shown)
	}
	setting, err := f.settle(own, func(other *scanner) finding {
		if first, err := other.next(); err == nil && other.width > 0 {
			return other.surveyMarks(first)
		}
		return finding{}
	})
	f.mark, f.markAssumed = namedMarks[strings.TrimPrefix(setting, "decimal=")], own.shown == ""
	return err
}

// mayHaveComma reports whether a value of the block can hold a comma. Between commas, that needs quotes.
func (f *file) mayHaveComma(b *block) bool {
	return bytes.ContainsRune(b.text, ',') && (f.delimiter != ',' || bytes.ContainsRune(b.text, '"'))
}

// surveyMarks lets each column of numbers vote.
func (f *file) surveyMarks(b *block) finding {
	found := finding{topic: "numbers between " + string(rune(f.delimiter))}
	if f.gap > 0 {
		found.topic = "numbers between blanks"
	}
	if !bytes.ContainsRune(b.text, '.') && !f.mayHaveComma(b) {
		return found
	}
	var forPoint, forComma, lists int
	for _, c := range f.written() {
		if c.forced != kindNull && c.forced != kindInt && c.forced != kindFloat {
			continue
		}
		seen, lastRow := c.countMarks(b)
		others := seen[noNumber] + seen[list]
		forPoint, forComma = forPoint+oneIf(seen[needsPoint] > others), forComma+oneIf(seen[needsComma] > others)
		lists += seen[list]
		if seen[openPoint]+seen[flagged] > 0 {
			found.likely = markSettings['.']
		}
		// Three decimals are common, but hardly beside whole numbers where commas are spared.
		open := openComma
		if seen[openPoint] > 0 && seen[noMark] > 0 && f.delimiter == ';' {
			open = openPoint
		}
		if f.isOneColumn() && seen[needsComma] > 0 && seen[noMark] > seen[needsComma] {
			return finding{doubt: fmt.Errorf("line %d: the comma may mark decimals or a field too many; "+
				"add --decimal comma, or mend the row", b.lineOfRow(lastRow[needsComma]))}
		}
		if seen[open] > 0 && others == 0 && found.doubt == nil {
			found.doubt = fmt.Errorf("line %d, column '%s': %q may have a mark of decimals or of thousands; "+
				"add --decimal comma or --decimal point", b.lineOfRow(lastRow[open]), c.name, c.peek(b, lastRow[open]))
		}
	}
	if forComma > 0 && forComma >= forPoint && (f.delimiter != ',' || forPoint+lists == 0) {
		found.shown = markSettings[',']
	} else if forPoint+forComma > 0 {
		found.shown = markSettings['.']
	}
	return found
}

// A value is one of these, by what it says of the decimal mark.
const (
	noMark     = iota // 12
	needsPoint        // 1.5
	needsComma        // 1,5
	openPoint         // 1.234
	openComma         // 1,234
	flagged           // 10132,5
	list              // 260,1,N,0046
	noNumber
)

// countMarks counts a column's first values of each sort, and notes a row of each.
func (c *column) countMarks(b *block) (seen, lastRow [noNumber + 1]int) {
	const enoughTelling, enoughOpen = 8, 1000
	for row := range b.rows() {
		if text := c.peek(b, row); !isMissing(text) && string(text) != "0" && !c.isNull(text, '.') {
			sort := c.file.sortByMark(text)
			seen[sort], lastRow[sort] = seen[sort]+1, row
		}
		if seen[needsPoint]+seen[needsComma]+seen[list]+seen[noNumber] == enoughTelling ||
			seen[openPoint]+seen[openComma]+seen[flagged] == enoughOpen {
			break
		}
	}
	return seen, lastRow
}

func (l *layout) sortByMark(text []byte) int {
	hasPoint, hasComma := bytes.IndexByte(text, '.') >= 0, bytes.IndexByte(text, ',') >= 0
	if !hasPoint && !hasComma {
		return noMark
	}
	switch point, comma := readsAsNumber(text, '.'), readsAsNumber(text, ','); {
	case point && comma:
		return openPoint + oneIf(hasComma)
	case point:
		return needsPoint
	case comma && l.delimiter == ',' && valueAndFlag().Match(text) &&
		(len(text) > len("50,1") && text[0] != '-' || strings.Count(l.headerText, `"`) >= 2*l.width):
		return flagged
	case comma && (hasComma || l.delimiter == ';' && bytes.Count(text, []byte{'.'}) != 3): // It is no IP address.
		return needsComma
	case hasComma && figureList().Match(text):
		return list
	}
	return noNumber
}

// peek returns a cell without undoing its escapes.
func (c *column) peek(b *block, row int) []byte {
	at := between(b.bounds[row*(b.width+1)+c.index:])
	if isWrapped(b.text, at) {
		return bytes.Trim(at.In(b.text), " \t\"")
	}
	return at.In(b.text)
}
