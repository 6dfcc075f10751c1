package delimited

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/firecube/firecube/ingestor/pieces"
	"github.com/firecube/firecube/products/formats/delimited/internal/kernel"
)

var errNotText = errors.New("is not valid text in this encoding; name its encoding, such as --encoding windows-1252")

// columnParser turns one column of one block into an array. A fast path takes
// the values that are spelled like the one before; read takes any other.
type columnParser struct {
	*column
	block *block
	cells []cell
	// unwrapped stays false while no cell has padding or quotes, which no fast path takes.
	unwrapped bool

	kind     kind
	words    []int64
	valid    []byte
	nulls    int
	spelling pieces.Spelling
	// run is the spelling in force, and style what the fast paths know of it.
	run     pieces.SpellingRun
	style   style
	scratch []byte
	// holdsFractions looks through the cells once, when a value such as 12E3 first asks.
	holdsFractions func() bool
}

// style is a form, as far as a fast path can follow it.
type style struct {
	mark     byte
	decimals int
	plain    bool
	layout   string
	stencil  *kernel.Stencil
}

func newColumnParser(c *column, b *block) *columnParser {
	p := &columnParser{column: c, block: b, cells: b.fields(max(c.index, 0))}
	p.holdsFractions = sync.OnceValue(func() bool { return slices.ContainsFunc(p.cells, p.isFraction) })
	if len(c.nullValues) > 0 && c.index >= 0 {
		p.unwrap()
		for row, at := range p.cells {
			if c.isNull(at.In(b.text), b.mark) {
				p.cells[row].End = at.Start
			}
		}
	}
	return p
}

// unwrap leaves only values in the cells. It changes the text, so it is done once.
func (p *columnParser) unwrap() {
	if p.unwrapped {
		return
	}
	p.unwrapped = true
	text, cells := p.block.text, p.cells
	for row, c := range cells {
		if isWrapped(text, c) {
			cells[row] = p.file.unwrap(text, c)
		}
	}
}

// parse finds the narrowest kind, from floor up, that holds every cell.
func (p *columnParser) parse(floor kind) (arrow.Array, error) {
	if p.index < 0 {
		return p.joinTimestamp(p.block)
	}
	if p.forced != kindTime { // A time's values tell whether it has a zone.
		floor = floor.join(p.forced)
	}
	for p.kind = floor; p.kind != kindText; {
		wider, err := p.parseAsKind()
		if err != nil {
			return nil, err
		}
		if wider == p.kind {
			p.warnOfCodes()
			return p.array(), nil
		}
		p.kind = wider
	}
	return p.text()
}

// parseAsKind stops at the first value that needs a wider kind, and returns that.
func (p *columnParser) parseAsKind() (kind, error) {
	p.valid, p.nulls, p.spelling, p.run, p.style = nil, 0, nil, pieces.SpellingRun{}, style{plain: true}
	if p.words == nil && p.kind != kindNull {
		p.words = make([]int64, len(p.cells))
	}
	for row := p.fast(0); row < len(p.cells); row = p.fast(row + 1) {
		if isWrapped(p.block.text, p.cells[row]) {
			p.unwrap()
		}
		text := p.cells[row].In(p.block.text)
		bare := bytes.Trim(text, " ") // quotes may hold padding
		if isMissing(bare) {
			p.setNull(row, text)
			continue
		}
		v, err := p.read(bare, row)
		if len(bare) < len(text) {
			v.form, v.style = pieces.LiteralForm(text), style{}
		}
		wider := p.kind.join(v.kind)
		if wider.hasNanos() && !kernel.FitsNanos(v.time) {
			wider = kindText
		}
		if err == nil && !p.forced.allows(wider) {
			err = fmt.Errorf("is no %s; mend it, or make it missing with --null-values", p.forced.dataType().Name())
		}
		if err != nil {
			return 0, p.fault(row, err)
		}
		if wider == kindText {
			if err := p.file.checkNoHeader(p.block, row, string(bare)); err != nil {
				return 0, err
			}
			p.warnOfText(row)
		}
		if wider != p.kind {
			return wider, nil
		}
		p.store(row, v)
	}
	return p.kind, nil
}

var (
	// codeOfDigits is text by rule, as 0035 is, and needs no warning.
	codeOfDigits = pattern(`^[-+]?\d+([eE]\d+)?$`)
	// figure is a number as people write it too, such as 02.245, (3.03), 1.5- or <0.5.
	figure   = pattern(`^[-+(<>]?\p{Nd}*[.,．]?\p{Nd}+[-)]?$`)
	fraction = pattern(`^[-+]?\d*([.,])\d+$`)
)

// warnOfText tells of a value that makes text of a column, if half of its first values are numbers or times.
func (p *columnParser) warnOfText(row int) {
	mark, filled, typed := cmp.Or(p.block.mark, '.'), 0, 0
	for i := 0; i < len(p.cells) && filled < 16; i++ {
		if text := p.peek(p.block, i); !isMissing(text) && !p.isNull(text, mark) {
			isNumber := readsAsNumber(text, mark) || figure().Match(text)
			filled, typed = filled+1, typed+oneIf(isNumber || shapeOfTime(string(text)).layout != "")
		}
	}
	value := bytes.TrimSpace(p.cells[row].In(p.block.text))
	advice := "mend it, or if it means no value, name it in --null-values"
	if number := fraction().FindSubmatch(value); number != nil && (number[1][0] == mark || p.block.markAssumed) {
		_, name, _ := strings.Cut(markSettings[number[1][0]], "=")
		advice = fmt.Sprintf("if it is a number, add --decimal %s --column-types '%s=float'", name, p.name)
	} else if number != nil && p.kind == kindNull {
		return // The file's numbers have another mark, so these are figures and their flags.
	}
	if 2*typed >= filled && !codeOfDigits().Match(value) && !p.warned.Swap(true) {
		p.file.notice(p.fault(row, errors.New("makes the column text; "+advice)).Error())
	}
}

// warnOfCodes tells of a column of nothing but NA, which may be a code such as Namibia's.
func (p *columnParser) warnOfCodes() {
	if p.kind == kindNull && p.run.Missing == "NA" && !p.warned.Swap(true) {
		p.file.notice(fmt.Sprintf(`column '%s' has no value but NA, which is missing unless other rows bring text; `+
			`--column-types '%[1]s=text' keeps it`, p.name))
	}
}

func (p *columnParser) fault(row int, err error) error {
	value := p.cells[row].In(p.block.text)
	return fmt.Errorf("line %d, column '%s': %.40q %w", p.block.lineOfRow(row), p.name, value, err)
}

// fast returns the first row, from row on, that no fast path takes.
func (p *columnParser) fast(row int) int {
	text := p.block.text[:len(p.block.text)+kernel.Slack]
	switch {
	case (p.kind == kindInt || p.kind == kindLong) && p.run.Form == "":
		limit := []int64{maxExact, math.MaxInt64}[oneIf(p.kind == kindLong)]
		return kernel.Ints(text, p.cells, p.words, row, limit)
	case p.kind == kindFloat && p.style.plain:
		mark := p.style.mark
		if p.run.Form == "" && p.block.mark == '.' {
			mark = '.'
		}
		floats := arrow.GetData[float64](arrow.GetBytes(p.words))
		return kernel.Floats(text, p.cells, floats, row, mark, p.style.decimals)
	case p.style.stencil != nil:
		unit := []time.Duration{time.Microsecond, time.Nanosecond}[oneIf(p.kind.hasNanos())]
		return p.style.stencil.Fill(text, p.cells, p.words, row, unit)
	}
	return row
}

func (p *columnParser) setNull(row int, word []byte) {
	if p.valid == nil {
		p.valid = slices.Repeat([]byte{0xff}, (len(p.cells)+7)/8)
	}
	bitutil.ClearBit(p.valid, row)
	p.nulls++
	if p.words != nil {
		p.words[row] = 0
	}
	p.spell(row, p.run.Form, string(word))
}

// spell starts a run of rows if the form, or the word for a missing value, changes.
func (p *columnParser) spell(row int, form pieces.Form, missing string) {
	if form != p.run.Form || missing != p.run.Missing {
		p.run = pieces.SpellingRun{Row: row, Form: form, Missing: missing}
		p.spelling = append(p.spelling, p.run)
	}
}

func (p *columnParser) store(row int, v value) {
	switch {
	case p.kind == kindFloat:
		p.words[row] = int64(math.Float64bits(v.float))
	case p.kind.hasNanos():
		p.words[row] = v.time.UnixNano()
	case p.kind.isTime():
		p.words[row] = v.time.UnixMicro()
	default:
		p.words[row] = v.integer
	}
	p.spell(row, v.form, p.run.Missing)
	p.style = v.style
}

func (p *columnParser) array() arrow.Array {
	values := arrow.GetBytes(p.words)
	switch p.kind {
	case kindNull:
		return array.NewNull(len(p.cells))
	case kindBool:
		values = make([]byte, (len(p.cells)+7)/8)
		for row, word := range p.words {
			bitutil.SetBitTo(values, row, word != 0)
		}
	case kindFloat:
		p.applyScale(arrow.GetData[float64](values))
	case kindDate:
		days := make([]int32, len(p.cells))
		for row, micros := range p.words {
			days[row] = int32(micros / 86400e6)
		}
		values = arrow.GetBytes(days)
	}
	return p.wrap(values)
}

func (p *columnParser) wrap(contents ...[]byte) arrow.Array {
	buffers := []*memory.Buffer{nil}
	if p.nulls > 0 {
		buffers[0] = memory.NewBufferBytes(p.valid)
	}
	for _, content := range contents {
		buffers = append(buffers, memory.NewBufferBytes(content))
	}
	return array.MakeFromData(array.NewData(p.kind.dataType(), len(p.cells), buffers, nil, p.nulls, 0))
}

// text keeps every cell as it is written. Only an empty one is null.
func (p *columnParser) text() (arrow.Array, error) {
	p.unwrap()
	p.valid, p.nulls, p.words, p.spelling, p.run = nil, 0, nil, nil, pieces.SpellingRun{}
	offsets, size := make([]int32, len(p.cells)+1), int32(0)
	for row, c := range p.cells {
		size += c.End - c.Start
		offsets[row+1] = size
	}
	text, data := p.block.text[:len(p.block.text)+kernel.Slack], make([]byte, size+16)
	firsts := byte(0)
	for row, c := range p.cells {
		switch length := c.End - c.Start; {
		case length == 0:
			p.setNull(row, nil)
			continue
		case length <= 16: // a copy of fixed size needs no call
			*(*[16]byte)(data[offsets[row]:]) = [16]byte(text[c.Start:])
		default:
			copy(data[offsets[row]:], c.In(text))
		}
		firsts |= text[c.Start]
	}
	// Halves of a character in neighbouring cells would pass as one.
	if firsts >= utf8.RuneSelf || !p.file.isText(data[:size]) {
		for row, c := range p.cells {
			if !p.file.isText(c.In(text)) {
				return nil, p.fault(row, errNotText)
			}
		}
	}
	return p.wrap(arrow.GetBytes(offsets), data[:size]), nil
}
