package grib

import (
	"errors"
	"fmt"
	"slices"
)

const ecmwf, ncep = 98, 7

// edition1 reads a message's one field. Its sections have no numbers; flags say which are there.
func (s *scanner) edition1(start, length int64) (end int64, err error) {
	const hasGrid, hasBitmap = 0x80, 0x40
	f := &Field{Offset: start, Edition: 1}
	at := start + 8
	// next reads at most limit bytes of a section, and passes it.
	next := func(limit int64) (body section, whole span) {
		if err == nil {
			body, err = s.read(at, 3)
		}
		whole = span{at, int64(body.uint(1, 3))}
		if err == nil {
			body, err = s.read(at, min(limit, max(whole.length, 12)))
		}
		at += whole.length
		return body, whole
	}
	product, _ := next(maxHeader)
	var definition, bitmap section
	if product.uint(8, 1)&hasGrid != 0 {
		definition, _ = next(maxHeader)
	}
	if product.uint(8, 1)&hasBitmap != 0 {
		bitmap, f.bitmap = next(6)
		f.bitmap = span{f.bitmap.offset + 6, f.bitmap.length - 6}
	}
	header, data := next(12)
	if err != nil {
		return 0, err
	}
	// ECMWF counts messages of over 8 MB in units of 120 bytes, less the data section's stated length.
	if large := int64(1 << 23); length&large != 0 && data.length < 120 {
		length = (length-large)*120 - data.length + 4
		data.length = start + length - 4 - data.offset
	}
	end = start + length
	switch {
	case end > s.size:
		return 0, errTruncated
	case data.length < 11 || f.bitmap.length < 0 || data.offset+data.length > end-4:
		return 0, errors.New("its sections do not fit in it; the file is corrupt")
	case bitmap.uint(5, 2) != 0:
		f.refuse("the predefined bitmap %d", bitmap.uint(5, 2))
	}
	f.data = span{data.offset + 11, data.length - 11}
	f.readPacking1(header, product.int(27, 2))
	if err := f.readProduct1(product); err != nil {
		return 0, err
	}
	s.fields = append(s.fields, f)
	if definition == nil {
		f.Grid = &Grid{Kind: "predefined", Nx: 1, Ny: 1}
		f.refuse("the predefined grid %d, with no grid description section,", product.uint(7, 1))
		return end, nil
	}
	if level := product.uint(10, 1); level == 109 || level == 110 {
		for i := range definition.uint(4, 1) {
			f.Vertical = append(f.Vertical, definition.ibm(max(1, definition.uint(5, 1))+4*i))
		}
	}
	f.Grid, err = s.grid(definition, parseGrid1)
	return end, err
}

func (f *Field) readPacking1(header section, decimalScale int) {
	f.packing = packing{
		name: "grid_simple", unpack: unpackSimple, count: -1,
		reference: header.ibm(7), binaryScale: header.int(5, 2), decimalScale: decimalScale, bits: header.uint(11, 1),
	}
	switch flags := header.uint(4, 1); {
	case flags&0x80 != 0:
		f.packing.name = "spectral"
		f.refuse("spectral packing")
	case flags&0x40 != 0:
		f.packing.name = "grid_second_order"
		f.refuse("second-order packing in edition 1")
	case flags&0x30 == 0x30 && f.data.length > 0: // ECMWF's sign for floats, which follow an octet of their precision
		f.packing = packing{name: "grid_ieee", unpack: unpackIEEE, count: -1, bits: 16 << min(header.uint(12, 1), 3)}
		f.data = span{f.data.offset + 1, f.data.length - 1}
	case flags&0x10 != 0:
		f.packing.name = "grid_simple_matrix"
		f.refuse("matrix packing in edition 1")
	}
}

func (f *Field) readProduct1(s section) (err error) {
	if err := s.need(28, "product"); err != nil {
		return err
	}
	f.Centre, f.Code = s.uint(5, 1), []int{s.uint(4, 1), s.uint(9, 1)}
	year := (s.uint(25, 1)-1)*100 + s.uint(13, 1)
	if f.Reference, err = date(year, s.uint(14, 1), s.uint(15, 1), s.uint(16, 1), s.uint(17, 1), 0); err != nil {
		return err
	}
	tables := f.Centre
	if s.uint(26, 1) == ecmwf { // a member state that writes with ECMWF's tables
		tables = ecmwf
	}
	f.Level = level1(s)
	f.findParameter(tables, clues{first: s.uint(10, 1), firstValue: f.Level.First})
	f.readStep1(s)
	switch {
	case len(s) >= 51 && tables == ecmwf:
		f.readLocalECMWF(s)
	case len(s) >= 45 && f.Centre == ncep && s.uint(41, 1) == 1:
		f.readLocalNCEP(s)
	}
	return nil
}

// readStep1 follows code table 5.
func (f *Field) readStep1(s section) {
	unit, indicator := s.uint(18, 1), s.uint(21, 1)
	f.Step, f.StepType = f.advance(0, s.uint(19, 1), unit), "instant"
	switch indicator {
	case 0, 1:
	case 10:
		f.Step = f.advance(0, s.uint(19, 2), unit)
	case 2, 3, 4, 5:
		end := f.advance(0, s.uint(20, 1), unit)
		f.Step, f.Period, f.StepType = end, end-f.Step, []string{"range", "avg", "accum", "diff"}[indicator-2]
	default: // statistics of many forecasts or analyses, P2 apart
		f.StepType, f.Period = fmt.Sprintf("stat%d", indicator), f.advance(0, s.uint(20, 1)*s.uint(22, 2), unit)
	}
}

func (f *Field) readLocalECMWF(s section) {
	const control, ensembleMean, ensembleStdev, laggedSeasonal, waveSpectra = 10, 17, 18, 12, 13
	definition, kind := s.uint(41, 1), s.uint(43, 1)
	switch {
	case kind == ensembleMean:
		f.addVariant("mean")
	case kind == ensembleStdev:
		f.addVariant("stdev")
	case slices.Contains([]int{15, 16, 23}, definition):
		f.Member, f.InEnsemble = s.uint(50, 2), true
	case slices.Contains([]int{1, waveSpectra, 18, 26, 30, 36}, definition):
		f.Member, f.InEnsemble = s.uint(50, 1), s.uint(50, 2) != 0 || kind == control
	case definition == laggedSeasonal:
		f.Member, f.InEnsemble, f.former.alone = s.uint(50, 2), true, true
	case slices.Contains([]int{14, 27, 28, 31, 37, 40, 49, 50}, definition):
		f.Member, f.InEnsemble, f.former.alone = s.uint(50, 1), s.uint(50, 2) != 0, true
	}
	if definition == waveSpectra {
		f.addVariant("direction%d_frequency%d", s.uint(52, 1), s.uint(53, 1))
	}
}

func (f *Field) readLocalNCEP(s section) {
	switch kind := s.uint(42, 1); kind {
	case 1:
		f.InEnsemble = true
	case 2, 3:
		f.Member, f.InEnsemble = s.uint(43, 1), true
		if kind == 2 {
			f.addVariant("negative")
		}
	default:
		f.addRespelled(fmt.Sprintf("type%x", s.octets(42, 3)), "type%d_%d_%d", kind, s.uint(43, 1), s.uint(44, 1))
	}
}

// level1 follows code table 3, in the units that edition 2 gives the same kind of level.
func level1(s section) Level {
	code := s.uint(10, 1)
	layers := []int{101, 104, 106, 108, 110, 112, 114, 116, 120, 121, 128, 141}
	kind := LevelKind{Name: levelName(0, code), Layer: slices.Contains(layers, code)}
	times, over := 1.0, 1.0
	switch code {
	case 100:
		kind.Units = "hPa"
	case 101:
		kind.Units, times = "hPa", 10
	case 210:
		kind.Name, kind.Units, over = "isobaricInhPa", "hPa", 100
	case 103, 105, 160:
		kind.Units = "m"
	case 104, 106:
		kind.Units, times = "m", 100
	case 111, 112, 125:
		kind.Units, over = "m", 100
	case 107:
		over = 10_000
	case 108:
		over = 100
	case 113:
		kind.Units = "K"
	case 115, 116:
		kind.Units, times = "Pa", 100
	case 117:
		kind.Units, over = "K m2 kg-1 s-1", 1e9
	}
	first, second := s.uint(11, 2), s.uint(11, 2)
	if kind.Layer {
		first, second = s.uint(11, 1), s.uint(12, 1)
	}
	return Level{kind, float64(first) * times / over, float64(second) * times / over}
}
