package delimited

import (
	"bytes"
	"fmt"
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
		return fmt.Errorf("the numbers from line %d on need %s, which those above left open; set it",
			b.line, markOptions[own.shown])
	case own.shown != 0:
		f.mark = own.shown
	case f.mark != 0:
		return nil
	case own.doubt == nil:
		f.mark = own.likely
	default:
		answer := f.askSeries(f.markTopic(), f.markIn)
		if answer == "" {
			return own.doubt
		}
		f.mark = ".,"[oneIf(answer == markOptions[','])]
	}
	if f.markAssumed = own.shown == 0; f.mark == 0 {
		return nil
	}
	if err := f.Series.Note(f.markTopic(), markOptions[f.mark], f.markAssumed); err != nil {
		return fmt.Errorf("its numbers are in doubt: %w; ingest each kind of file on its own, with its decimal", err)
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
func (f *file) markIn(other *file, s *scanner) string {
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
	// lists are figures joined by commas, such as 260,1,N,0046. Pairs such as 10132,5 may be a value and its flag.
	lists, pairs int
	// These are the first rows like 1.234 and 1,234, which are numbers under both marks, or -1.
	eitherPoint, eitherComma int
}

func (f *file) surveyMarks(b *block) (survey markSurvey, err error) {
	if !bytes.ContainsRune(b.text, '.') && !bytes.ContainsRune(b.text, rune(f.commaSign())) {
		return survey, nil
	}
	var pointColumns, commaColumns, lists int
	for _, c := range f.written() {
		if c.forced != kindNull && c.forced != kindInt && c.forced != kindFloat {
			continue
		}
		seen := c.weighMarks(b)
		pointColumns += oneIf(seen.point > seen.other)
		commaColumns += oneIf(seen.comma > seen.other)
		lists += seen.lists
		if seen.eitherPoint >= 0 || seen.pairs > 0 {
			survey.likely = '.'
		}
		// Three decimals are common, but hardly beside whole numbers where commas are spared.
		doubtful := seen.eitherComma
		if seen.eitherPoint >= 0 && seen.whole > 0 && f.delimiter == ';' {
			doubtful = seen.eitherPoint
		}
		if f.isOneColumn() && seen.comma > 0 && seen.whole > seen.comma {
			return markSurvey{}, fmt.Errorf("column '%s': a few rows have a comma, which may mark decimals or a field "+
				"too many; set decimal=comma, or mend those rows", c.name)
		}
		if doubtful >= 0 && seen.other == 0 && survey.doubt == nil {
			survey.doubt = fmt.Errorf("line %d, column '%s': %q may have a mark of decimals or of thousands; "+
				"set decimal=comma or decimal=point", b.lineOfRow(doubtful), c.name, c.peek(b, doubtful))
		}
	}
	switch {
	case commaColumns > 0 && commaColumns >= pointColumns && (f.delimiter != ',' || pointColumns+lists == 0):
		survey.shown = ','
	case pointColumns+commaColumns > 0:
		survey.shown = '.'
	}
	return survey, nil
}

// commaSign is a byte without which a block has no comma inside a value.
func (f *file) commaSign() byte { return `,"`[oneIf(f.delimiter == ',')] }

// peek returns a cell without undoing its escapes.
func (c *column) peek(b *block, row int) []byte {
	text := between(b.bounds[row*(b.width+1)+c.index:]).In(b.text)
	if len(text) > 0 && min(text[0], text[len(text)-1]) <= '"' {
		return bytes.Trim(text, " \t\"")
	}
	return text
}

var (
	figureList   = pattern(`^[-+]?0\d+,\d+$|^\d[^ ,]*(,[^ ,]*){3,}$`)
	valueAndFlag = pattern(`^[-+]?\d{3,},\d$`)
)

func (c *column) weighMarks(b *block) markEvidence {
	const enoughTelling, enoughOpen = 8, 1000
	seen := markEvidence{eitherPoint: -1, eitherComma: -1}
	for row, open := 0, 0; row < b.rows() && seen.point+seen.comma+seen.other < enoughTelling && open < enoughOpen; row++ {
		text := c.peek(b, row)
		if isMissing(text) || c.isNull(text, '.') {
			continue
		}
		hasPoint, hasComma := bytes.IndexByte(text, '.') >= 0, bytes.IndexByte(text, ',') >= 0
		if !hasPoint && !hasComma {
			seen.whole += oneIf(string(text) != "0")
			continue
		}
		switch point, comma := readsAsNumber(text, '.'), readsAsNumber(text, ','); {
		case point && comma:
			if open++; hasPoint && seen.eitherPoint < 0 {
				seen.eitherPoint = row
			} else if !hasPoint && seen.eitherComma < 0 {
				seen.eitherComma = row
			}
		case point:
			seen.point++
		case comma && c.file.delimiter == ',' && valueAndFlag().Match(text):
			seen.pairs, open = seen.pairs+1, open+1
		case comma && (hasComma || c.file.delimiter == ';' && bytes.Count(text, []byte{'.'}) != 3): // It is no IP address.
			seen.comma++
		default:
			seen.other++
			seen.lists += oneIf(hasComma && figureList().Match(text))
		}
	}
	return seen
}
