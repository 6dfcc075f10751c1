package delimited

import (
	"bytes"
	"fmt"

	"github.com/firecube/firecube/ingestor"
)

// markOptions has the words in which a table's log keeps a decimal mark.
var markOptions = map[byte]string{'.': "decimal=point", ',': "decimal=comma"}

// markSurvey is what a block's numbers say of their decimal mark.
type markSurvey struct {
	// shown is certain, and likely is for numbers such as 1.234. Either may be 0.
	shown, likely byte
	doubt         error
}

// settleMark gives a block the decimal mark of its file, as far as that is known by now.
func (f *file) settleMark(b *block) (err error) {
	if f.mark == 0 || f.markAssumed && bytes.IndexByte(b.text, f.commaSign()) >= 0 {
		err = f.findMark(b)
	}
	b.mark = f.mark
	return err
}

// findMark goes by the block's own numbers, or else by the files of the series with the same delimiter.
func (f *file) findMark(b *block) error {
	own, err := f.surveyMarks(b)
	switch {
	case err != nil:
		return err
	case f.mark != 0 && own.shown != 0 && own.shown != f.mark:
		return fmt.Errorf("the numbers from line %d on need %s, which those above left open; set it", b.line, markOptions[own.shown])
	case own.shown != 0:
		f.mark = own.shown
	case f.mark != 0:
		return nil
	case own.doubt == nil:
		f.mark = own.likely
	default:
		answer := f.Series.Ask(f.markTopic(), f.markIn)
		if answer == "" {
			return own.doubt
		}
		f.mark = ".,"[oneIf(answer == markOptions[','])]
	}
	if f.markAssumed = own.shown == 0; f.mark == 0 {
		return nil
	}
	if err := f.Series.Note(f.markTopic(), markOptions[f.mark], f.markAssumed); err != nil {
		return fmt.Errorf("its numbers are in doubt: %w; set decimal, for each kind of file on its own if they differ", err)
	}
	return nil
}

func (f *file) markTopic() string {
	if f.gap > 0 {
		return "numbers between blanks"
	}
	return "numbers between " + string(rune(f.delimiter))
}

// markIn returns the decimal mark that the first block of another file shows.
func (f *file) markIn(open func() (ingestor.File, error)) string {
	other, s, err := Source{Open: open, Options: f.Options}.begin()
	if err != nil {
		return ""
	}
	defer s.close()
	if other.width == 0 || other.markTopic() != f.markTopic() {
		return ""
	}
	b, err := s.next()
	if err != nil {
		return ""
	}
	defer blocks.Put(b)
	survey, _ := other.surveyMarks(b) // it shows nothing if it fails
	return markOptions[survey.shown]
}

// markEvidence counts a column's values by the decimal mark under which they are numbers.
type markEvidence struct {
	point, comma, other, whole int
	// lists are figures joined by commas.
	lists int
	// These are the first rows like 1.234 and 1,234, which are numbers under both, or -1.
	eitherPoint, eitherComma int
}

func (f *file) surveyMarks(b *block) (survey markSurvey, err error) {
	if !bytes.ContainsRune(b.text, '.') && !bytes.ContainsRune(b.text, rune(f.commaSign())) {
		return survey, nil
	}
	var points, commas, lists int
	for _, c := range f.written() {
		if c.forced != kindNull && c.forced != kindInt && c.forced != kindFloat {
			continue
		}
		seen := c.weighMarks(b)
		points += oneIf(seen.point > seen.other)
		commas += oneIf(seen.comma > seen.other)
		lists += seen.lists
		doubtful := seen.eitherComma
		if seen.eitherPoint >= 0 {
			// Three decimals are common, but hardly beside whole numbers where commas are spared.
			if survey.likely = '.'; seen.whole > 0 && f.delimiter == ';' {
				doubtful = seen.eitherPoint
			}
		}
		if f.isOneColumn() && seen.comma > 0 && seen.whole > seen.comma {
			return markSurvey{}, fmt.Errorf("column '%s': a few rows have a comma, which may mark decimals or a field too many; set decimal=comma, or delimiter=comma to find them", c.name)
		}
		if doubtful >= 0 && seen.other == 0 && survey.doubt == nil {
			survey.doubt = fmt.Errorf("line %d, column '%s': %q may have a mark of decimals or of thousands; set decimal=comma or decimal=point",
				b.lineOfRow(doubtful), c.name, c.peek(b, doubtful))
		}
	}
	switch {
	case commas > 0 && commas >= points && (f.delimiter != ',' || points+lists == 0):
		survey.shown = ','
	case points+commas > 0:
		survey.shown = '.'
	}
	return survey, nil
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
	text := between(b.bounds[row*(b.width+1)+c.index:]).In(b.text)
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
		if isMissing(text) || c.isNull(text, '.') {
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
			seen.lists += oneIf(hasComma && isList(text))
		}
	}
	return seen
}

// isList is true of values such as 260,1,N,0046 and +0056,1, beside which 10163,1 is no fraction.
func isList(text []byte) bool {
	n, _ := scanNumeral(text, ',', nil)
	return n.padded || isDigit(text[0]) && bytes.Count(text, []byte{','}) > 2 && !bytes.ContainsRune(text, ' ')
}

func firstRow(known, row int) int {
	if known >= 0 {
		return known
	}
	return row
}
