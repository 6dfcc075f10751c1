package grib

import (
	"errors"
	"fmt"
	"slices"
	"time"
)

// edition2 walks a message's sections, of which 2 to 7 may repeat; each data section ends a field.
func (s *scanner) edition2(start int64, indicator section) (end int64, err error) {
	length := int64(indicator.uint(9, 8))
	if length < 0 || length > s.size-start {
		return 0, errTruncated
	}
	end = start + length
	var sections [7]section
	var bitmap, lastBitmap span
	at, previous := start+16, 0
	for at < end-4 {
		head, err := s.read(at, 6)
		if err != nil {
			return 0, err
		}
		size, number := int64(head.uint(1, 4)), head.uint(5, 1)
		follows := number == previous+1 || previous == 1 && number == 3 || previous == 7 && number >= 2 && number <= 4
		if size < 5 || at+size > end-4 || !follows || number > 7 || number == 6 && size < 6 {
			return 0, fmt.Errorf("the section at byte %d is out of place; the file is corrupt", at)
		}
		switch indicated := head.uint(6, 1); {
		case number == 7:
			f := &Field{Offset: start, Edition: 2, bitmap: bitmap, data: span{at + 5, size - 5}}
			err = s.addField2(f, indicator.uint(7, 1), &sections)
		case number == 6 && indicated == 0:
			bitmap = span{at + 6, size - 6}
			lastBitmap = bitmap
		case number == 6 && indicated == 254 && lastBitmap != span{}:
			bitmap = lastBitmap
		case number == 6 && indicated == 255:
			bitmap = span{}
		case number == 6:
			err = fmt.Errorf("the predefined bitmap %d is not supported", indicated)
		case number != 2:
			sections[number], err = s.read(at, size)
		}
		if err != nil {
			return 0, err
		}
		at, previous = at+size, number
	}
	if previous != 7 {
		return 0, errors.New("it has no data section; the file is corrupt")
	}
	return end, nil
}

func (s *scanner) addField2(f *Field, discipline int, sections *[7]section) (err error) {
	id := sections[1]
	err = errors.Join(id.need(21, "identification"), sections[3].need(14, "grid"), sections[4].need(11, "product"))
	if err != nil {
		return err
	}
	f.Centre = id.uint(6, 2)
	if f.Reference, err = id.date(13); err != nil {
		return err
	}
	if f.Grid, err = s.grid(sections[3], parseGrid2); err != nil {
		return err
	}
	if err := f.readProduct(discipline, id, sections[4]); err != nil {
		return err
	}
	s.fields = append(s.fields, f)
	return f.readRepresentation(sections[5])
}

func (f *Field) readProduct(discipline int, id, s section) error {
	const lastEarlyTables = 33
	f.Template, f.StepType = s.uint(8, 2), "instant"
	f.Code = []int{discipline, s.uint(10, 1), s.uint(11, 1)}
	clues := clues{first: 255, second: 255, statistic: 255, inner: 255, local: id.uint(11, 1)}
	clues.early = f.Centre == ecmwf && id.uint(10, 1) <= lastEarlyTables
	t, known := productTemplates[f.Template]
	if !known {
		f.refuse("product definition template 4.%d", f.Template)
	} else if err := s.need(t.end-1, "product"); err != nil {
		return err
	}
	if t.statistics != 0 && t.ensemble > t.statistics {
		t.ensemble = afterStatistics(s, t.statistics)
	}
	if known {
		clues.process = s.uint(t.process, 1)
	}
	if t.level != 0 || f.Template == 32 {
		f.Step = f.advance(0, s.int(t.process+7, 4), s.uint(t.process+6, 1))
	}
	if t.level != 0 {
		clues.first, clues.firstValue = s.uint(t.level, 1), s.scaled(t.level+1)
		clues.second, clues.secondValue = s.uint(t.level+6, 1), s.scaled(t.level+7)
	}
	f.InEnsemble = t.ensemble != 0
	if f.Template == 117 || f.Template == 118 { // large ensembles
		f.Member = s.uint(t.ensemble+1, 4)
	} else if f.InEnsemble {
		f.Member = s.uint(t.ensemble+1, 1)
	}
	if t.statistics != 0 {
		clues.statistic = s.uint(t.statistics+12, 1)
		if s.uint(t.statistics+7, 1) > 1 {
			clues.inner = s.uint(t.statistics+24, 1)
		}
		f.readStatistics(s, t.statistics)
	}
	f.Level = level2(f.Centre, clues)
	f.findParameter(f.Centre, clues)
	if known {
		f.readVariant(s, t)
	}
	isHybrid := slices.Contains([]int{105, 118, 119}, clues.first)
	if count := s.uint(6, 2); isHybrid && len(s)-4*count >= t.end-1 {
		for i := range count {
			f.Vertical = append(f.Vertical, s.ieee(len(s)-4*(count-i)+1))
		}
	}
	return nil
}

var statistics = []string{"avg", "accum", "max", "min", "diff", "rms", "sd", "cov", "sdiff", "ratio", "stdanom", "sum"}

// readStatistics reads the time ranges, of which the outermost comes first.
func (f *Field) readStatistics(s section, at int) {
	const acrossForecasts = 1 // code table 4.11: the reference time advances, and the step does not
	switch process := s.uint(at+12, 1); {
	case process < len(statistics):
		f.StepType = statistics[process]
	default:
		f.StepType = fmt.Sprintf("stat%d", process)
	}
	start := f.Step
	for i := range max(1, s.uint(at+7, 1)) {
		timeRange := at + 12 + 12*i
		end := f.advance(start, s.uint(timeRange+3, 4), s.uint(timeRange+2, 1))
		if i == 0 {
			f.Period = end - start
		} else if inner := s.uint(timeRange, 1); inner < len(statistics) {
			f.addVariant("of_%s", statistics[inner])
		}
		if s.uint(timeRange+1, 1) != acrossForecasts && f.Step == start {
			f.Step = end
		}
	}
	if s.uint(at+13, 1) != acrossForecasts {
		f.takeStatedEnd(s, at, start)
	}
}

// takeStatedEnd prefers the end that a message states to its forecast time plus the period,
// as ecCodes does. The NDFD, for one, gives the end as the forecast time.
func (f *Field) takeStatedEnd(s section, at int, start time.Duration) {
	end, err := s.date(at)
	stated := end.Sub(f.Reference)
	isLastMoment := stated < f.Step && stated >= f.Step-time.Minute // such as 23:59 for a day
	isPossible := err == nil && stated >= start && stated < maxStep // tools that edit a message may leave an old end
	if isPossible && !isLastMoment && stated != f.Step {
		f.Step, f.former.misdated = stated, true
	}
}

// afterStatistics returns the octet that follows the time ranges.
func afterStatistics(s section, at int) int { return at + 12 + 12*max(1, s.uint(at+7, 1)) }

func level2(centre int, c clues) Level {
	kind := LevelKind{Name: levelName(centre, c.first, c.second), Layer: c.second != 255}
	switch c.first {
	case 100, 108:
		kind.Units = "Pa"
	case 102, 103, 106, 160, 161:
		kind.Units = "m"
	case 20, 107:
		kind.Units = "K"
	case 109:
		kind.Units = "K m2 kg-1 s-1"
	}
	level := Level{kind, c.firstValue, c.secondValue}
	if c.first == 100 && (c.second == 100 || !kind.Layer) {
		level.Kind.Units, level.First, level.Second = "hPa", level.First/100, level.Second/100
	}
	if !kind.Layer {
		level.Second = level.First
	}
	return level
}

func (f *Field) readRepresentation(s section) error {
	template := s.uint(10, 2)
	p := &f.packing
	*p = packing{
		count: s.uint(6, 4), bits: s.uint(20, 1),
		reference: s.ieee(12), binaryScale: s.int(16, 2), decimalScale: s.int(18, 2),
	}
	length := 21
	switch template {
	case 0:
		p.name, p.unpack = "grid_simple", unpackSimple
	case 2:
		p.name, p.unpack, length = "grid_complex", unpackComplex, 47
	case 3:
		p.name, p.unpack, length = "grid_complex_spatial_differencing", unpackComplex, 49
	case 4:
		*p = packing{name: "grid_ieee", unpack: unpackIEEE, count: p.count, bits: 16 << min(s.uint(12, 1), 3)}
		length = 12
	case 40, 40000:
		p.name, p.unpack = "grid_jpeg", unpackJPEG2000
	case 41, 40010:
		p.name, p.unpack = "grid_png", unpackPNG
	case 42:
		p.name, p.unpack, length = "grid_ccsds", unpackCCSDS, 25
	case 200:
		*p = packing{name: "grid_run_length", unpack: unpackRunLength, count: p.count, bits: s.uint(12, 1)}
		length = 17
	case secondOrderTemplate, secondOrderWithFlags:
		p.name, p.unpack, length = "grid_second_order", unpackSecondOrder, 32
		if template == secondOrderWithFlags && s.uint(32, 1)&0x80 != 0 {
			f.refuse("second-order packing in boustrophedonic order")
		}
	case 50, 51:
		p.name = "spectral"
		f.refuse("spectral packing (template 5.%d)", template)
	default:
		p.name, length = fmt.Sprintf("template_%d", template), 11
		f.refuse("data representation template 5.%d", template)
	}
	if template != 0 {
		p.template = slices.Clone(s)
	}
	return s.need(length, "data representation")
}
