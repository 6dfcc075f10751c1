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
			err = s.addField2(&Field{Offset: start, Edition: 2, bitmap: bitmap, data: span{at + 5, size - 5}}, indicator.uint(7, 1), &sections)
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
	if err := errors.Join(id.need(21, "identification"), sections[3].need(14, "grid"), sections[4].need(11, "product")); err != nil {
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

// productTemplate gives the first octet of each part of a product definition, or 0 if it has none.
type productTemplate struct {
	process, level, ensemble, statistics, end int
}

func productTemplateOf(number int) (productTemplate, bool) {
	for _, row := range productTemplates {
		if row[0] == number {
			return productTemplate{row[1], row[2], row[3], row[4], row[5]}, true
		}
	}
	return productTemplate{}, false
}

// productTemplates hold a number and a productTemplate, whose end is the first octet after its fixed part.
var productTemplates = [][6]int{
	{0, 12, 23, 0, 0, 35}, {1, 12, 23, 35, 0, 38}, {2, 12, 23, 0, 0, 37}, {5, 12, 23, 0, 0, 48}, {6, 12, 23, 0, 0, 36}, {7, 12, 23, 0, 0, 35},
	{8, 12, 23, 0, 35, 59}, {9, 12, 23, 0, 48, 72}, {10, 12, 23, 0, 36, 60}, {11, 12, 23, 35, 38, 62}, {12, 12, 23, 0, 37, 61}, {15, 12, 23, 0, 0, 38},
	{30, 12, 0, 0, 0, 15}, {31, 12, 0, 0, 0, 15}, {32, 12, 0, 0, 0, 24},
	{40, 14, 25, 0, 0, 37}, {41, 14, 25, 37, 0, 40}, {42, 14, 25, 0, 37, 61}, {43, 14, 25, 37, 40, 64},
	{45, 25, 36, 48, 0, 51}, {46, 25, 36, 0, 48, 72}, {48, 36, 47, 0, 0, 59}, {49, 36, 47, 59, 0, 62}, {50, 25, 36, 0, 0, 48},
	{55, 18, 29, 0, 0, 41}, {59, 18, 29, 41, 0, 44}, {60, 12, 23, 35, 0, 45}, {61, 12, 23, 35, 45, 69}, {62, 18, 29, 0, 41, 65}, {63, 18, 29, 41, 44, 68},
	{70, 17, 28, 0, 0, 40}, {71, 17, 28, 40, 0, 43}, {72, 17, 28, 0, 40, 64}, {73, 17, 28, 40, 43, 67},
	{76, 15, 26, 0, 0, 38}, {77, 15, 26, 38, 0, 41}, {78, 15, 26, 0, 38, 62}, {79, 15, 26, 38, 41, 65},
	{85, 25, 36, 48, 51, 75}, {86, 12, 23, 0, 0, 39}, {87, 12, 23, 0, 39, 63}, {103, 23, 34, 0, 0, 46}, {104, 23, 34, 46, 0, 49},
	{80, 37, 48, 0, 0, 60}, {81, 37, 48, 60, 0, 63}, {84, 26, 37, 49, 52, 76},
	{108, 23, 34, 0, 0, 46}, {109, 23, 34, 46, 0, 49}, {110, 23, 34, 0, 46, 70}, {111, 23, 34, 46, 49, 73},
	{105, 12, 23, 0, 35, 74}, {106, 12, 23, 59, 35, 77}, {107, 12, 23, 0, 35, 76}, {112, 12, 23, 0, 35, 87},
	{117, 12, 23, 35, 0, 44}, {118, 12, 23, 35, 44, 68},
}

func (f *Field) readProduct(discipline int, id, s section) error {
	const lastEarlyTables = 33
	f.Template, f.StepType = s.uint(8, 2), "instant"
	f.Code = []int{discipline, s.uint(10, 1), s.uint(11, 1)}
	clues := clues{first: 255, second: 255, statistic: 255, inner: 255, local: id.uint(11, 1)}
	clues.early = f.Centre == ecmwf && id.uint(10, 1) <= lastEarlyTables
	t, known := productTemplateOf(f.Template)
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
	if f.InEnsemble = t.ensemble != 0; f.Template == 117 || f.Template == 118 { // large ensembles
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
	if count := s.uint(6, 2); slices.Contains([]int{105, 118, 119}, clues.first) && len(s)-4*count >= t.end-1 {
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
	*p = packing{count: s.uint(6, 4), reference: s.ieee(12), binaryScale: s.int(16, 2), decimalScale: s.int(18, 2), bits: s.uint(20, 1)}
	length := 21
	switch template {
	case 0:
		p.name, p.unpack = "grid_simple", unpackSimple
	case 2:
		p.name, p.unpack, length = "grid_complex", unpackComplex, 47
	case 3:
		p.name, p.unpack, length = "grid_complex_spatial_differencing", unpackComplex, 49
	case 4:
		*p, length = packing{name: "grid_ieee", unpack: unpackIEEE, count: p.count, bits: 16 << min(s.uint(12, 1), 3)}, 12
	case 40, 40000:
		p.name, p.unpack = "grid_jpeg", unpackJPEG2000
	case 41, 40010:
		p.name, p.unpack = "grid_png", unpackPNG
	case 42:
		p.name, p.unpack, length = "grid_ccsds", unpackCCSDS, 25
	case 200:
		*p, length = packing{name: "grid_run_length", unpack: unpackRunLength, count: p.count, bits: s.uint(12, 1)}, 17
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
