package delimited

import (
	"bytes"
	"cmp"
	"errors"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/firecube/firecube/ingestor/pieces"
	"github.com/firecube/firecube/products/formats/delimited/internal/kernel"
)

// kind is the type of a value or a column.
type kind int

const (
	kindNull kind = iota
	kindBool
	kindInt
	// kindLong is an integer that a float would round.
	kindLong
	kindFloat
	kindDate
	// Times have no zone; instants do.
	kindTime
	kindTimeNanos
	kindInstant
	kindInstantNanos
	kindText
)

// join returns the narrowest kind that holds the values of both.
func (k kind) join(other kind) kind {
	low, high := min(k, other), max(k, other)
	switch {
	case low == high, low == kindNull,
		low == kindInt && high <= kindFloat,
		low >= kindDate && high <= kindTimeNanos,
		low >= kindInstant:
		return high
	}
	return kindText
}

// allows reports whether a column that the options give this kind, if any, may take another.
func (k kind) allows(other kind) bool {
	return k == kindNull || k == other || k == kindInt && other == kindLong || k == kindTime && other.isTime()
}

func (k kind) isTime() bool { return k >= kindDate && k < kindText }

func (k kind) hasNanos() bool { return k == kindTimeNanos || k == kindInstantNanos }

var dataTypes = [...]arrow.DataType{
	kindNull: arrow.Null, kindBool: arrow.FixedWidthTypes.Boolean, kindText: arrow.BinaryTypes.String,
	kindInt: arrow.PrimitiveTypes.Int64, kindLong: arrow.PrimitiveTypes.Int64,
	kindFloat: arrow.PrimitiveTypes.Float64, kindDate: arrow.FixedWidthTypes.Date32,
	kindTime: &arrow.TimestampType{Unit: arrow.Microsecond}, kindInstant: arrow.FixedWidthTypes.Timestamp_us,
	kindTimeNanos: &arrow.TimestampType{Unit: arrow.Nanosecond}, kindInstantNanos: arrow.FixedWidthTypes.Timestamp_ns,
}

func (k kind) dataType() arrow.DataType { return dataTypes[k] }

// value is one cell, read with no assumption.
type value struct {
	kind    kind
	integer int64
	float   float64
	time    time.Time
	form    pieces.Form
	style   style
}

func (p *columnParser) read(text []byte, row int) (value, error) {
	if text[0] > '9' || p.forced == kindBool {
		if form, isBool := truthForms[string(text)]; isBool {
			return value{kind: kindBool, integer: int64(oneIf(len(text) == len("true"))), form: form}, nil
		}
		if truth, known := forcedTruths[strings.ToLower(string(text))]; known && p.forced == kindBool {
			return value{kind: kindBool, integer: truth, form: pieces.LiteralForm(text)}, nil
		}
	}
	// A column of times is asked first, since 20240131 may be either.
	if p.kind.isTime() || p.compactDates {
		if v, err := p.readTime(string(text), row); v.kind != kindText || err != nil {
			return v, err
		}
	}
	if v, ok := p.readNumber(text); ok {
		return v, nil
	}
	return p.readTime(string(text), row)
}

var (
	truthForms = map[string]pieces.Form{
		"true": "", "false": "", "TRUE": "TRUE", "FALSE": "TRUE", "True": "True", "False": "True",
	}
	forcedTruths = map[string]int64{"1": 1, "t": 1, "y": 1, "yes": 1, "0": 0, "f": 0, "n": 0, "no": 0}
)

func (p *columnParser) readNumber(text []byte) (value, bool) {
	mark := cmp.Or(p.block.mark, '.')
	n, ok := scanNumber(text, mark, p.scratch)
	if !ok {
		infinity, ok := parseInfinity(string(text))
		return value{kind: kindFloat, float: infinity, form: pieces.LiteralForm(text)}, ok
	}
	p.scratch = n.plain
	v, ok := p.valueOf(n)
	p.spellNumber(&v, n, mark, text)
	return v, ok
}

// valueOf refuses what only looks like a number: codes such as 0035 and 12E3, telephone
// numbers, and more digits than a number type holds. A forced type overrules it.
func (p *columnParser) valueOf(n numeral) (value, bool) {
	isTelephone := n.plus && !n.hasMark && n.exponent == "" && n.whole > 7
	if p.forced == kindNull && (n.padded || isTelephone || n.mayBeCode() && !p.holdsFractions()) {
		return value{}, false
	}
	if n.hasMark || n.exponent != "" || p.forced == kindFloat {
		float, exact := n.float()
		if p.forced == kindInt && exact && float == math.Trunc(float) && math.Abs(float) < maxExact {
			return value{kind: kindInt, integer: int64(float)}, true
		}
		return value{kind: kindFloat, float: float}, exact || p.forced == kindFloat && !math.IsInf(float, 0)
	}
	integer, err := strconv.ParseInt(string(n.plain), 10, 64)
	v := value{kind: kindInt, integer: integer, float: float64(integer)}
	if integer > maxExact || integer < -maxExact {
		v.kind = kindLong
	}
	return v, err == nil
}

// isFraction reports whether a cell is plainly a float, beside which 12E3 is one too.
func (p *columnParser) isFraction(c cell) bool {
	n, ok := scanNumeral(bytes.Trim(c.In(p.block.text), " \t\""), cmp.Or(p.block.mark, '.'), nil)
	return ok && (n.hasMark || n.exponent != "" && !n.mayBeCode())
}

// spellNumber finds a form that gives text back, and prefers the one in force.
func (p *columnParser) spellNumber(v *value, n numeral, mark byte, text []byte) {
	var buffer [48]byte
	spells := func(form pieces.Form) bool {
		if p.kind != kindFloat && v.kind != kindFloat {
			return bytes.Equal(form.AppendInt(buffer[:0], v.integer), text)
		}
		return bytes.Equal(form.AppendFloat(buffer[:0], v.float), text)
	}
	if _, literal := p.run.Form.Literal(); !literal && spells(p.run.Form) {
		v.form, v.style = p.run.Form, p.style
		return
	}
	if v.kind != kindFloat && !n.plus && spells("") {
		v.style.plain = true
		return
	}
	for _, decimals := range []int{min(p.style.decimals, n.decimals), n.decimals} {
		form := "+"[:oneIf(n.plus)] + string(rune(mark)) + strconv.Itoa(decimals) + n.exponent
		v.form = pieces.Form(form)
		if spells(v.form) {
			v.style = style{mark: mark, decimals: decimals, plain: !n.plus && n.exponent == ""}
			return
		}
	}
	v.form = pieces.LiteralForm(text)
}

func (p *columnParser) readTime(text string, row int) (value, error) {
	at, layout, err := p.parseTime(text)
	if layout == "" || err != nil || at.Year() == 0 {
		return value{kind: kindText}, err
	}
	v := value{kind: kindDate, style: style{layout: layout}}
	steady := true
	switch {
	case hasZone(layout):
		v.kind = kindInstant
	case p.zone != nil && (hasClock(layout) || p.forced == kindTime):
		if at, err = p.inZone(at, p.block.firstRow+row); err != nil {
			return v, err
		}
		v.kind, steady = kindInstant, p.zone == time.UTC || p.zone.String() == ""
	case hasClock(layout) || p.forced == kindTime:
		v.kind = kindTime
	}
	v.time = at
	if at.Nanosecond()%1000 != 0 {
		v.kind++
	}
	_, offset := at.Zone()
	v.form = pieces.TimeForm(layout, offset)
	if string(v.form.AppendTime(p.scratch[:0], at, "")) != text {
		v.form = pieces.LiteralForm([]byte(text))
	} else if steady {
		stencil, found := stencils.Load(v.form)
		if !found {
			stencil, _ = stencils.LoadOrStore(v.form, kernel.NewStencil(layout, []byte(text), offset))
		}
		v.style.stencil = stencil.(*kernel.Stencil)
	}
	return v, nil
}

// parseTime returns the layout that reads text, or none.
func (p *columnParser) parseTime(text string) (time.Time, string, error) {
	for _, layout := range p.layouts {
		if at, err := parseLayout(layout, text); err == nil {
			return at, layout, nil
		}
	}
	// The parser takes decimals of a second that a layout lacks, hence the length.
	if layout := p.style.layout; layout != "" {
		at, err := time.ParseInLocation(layout, text, time.UTC)
		if err == nil && len(text) <= len(at.AppendFormat(p.scratch[:0], layout)) {
			return at, layout, nil
		}
	}
	shape := shapeOfTime(text)
	layout, other := shape.layout, shape.swapped
	if other != "" || shape.shortYear {
		order, err := p.order()
		if order == noDates || err != nil {
			return time.Time{}, "", err
		}
		if order == monthFirst && other != "" {
			layout, other = other, layout
		}
	}
	if at, err := parseLayout(layout, text); err == nil {
		return at, layout, nil
	}
	if _, err := time.Parse(other, text); err == nil {
		return time.Time{}, "", errors.New("has day and month in another order than other dates or --date-format; " +
			"mend the file, or keep the column as text with --column-types")
	}
	return time.Time{}, "", nil
}
