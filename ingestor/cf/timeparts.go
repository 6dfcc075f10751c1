package cf

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/firecube/firecube/ingestor"
)

// timePart is a variable, a column of one or an attribute that holds some fields of each time.
type timePart struct {
	name string
	// pattern says which fields it holds. It is empty until that is worked out.
	pattern string
	// texts has one value for all times, or one for each along dim.
	texts    []string
	dim      string
	calendar Calendar
	// whole is set in place of texts where the part is a time by itself.
	whole []Time
}

// fieldNames are the usual names of the fields of a time, in lower case and without underscores.
var fieldNames = map[string]string{
	"year": "%Y", "yr": "%Y", "yyyy": "%Y", "month": "%m", "mon": "%m", "mo": "%m",
	"day": "%d", "dy": "%d", "dayofmonth": "%d",
	"doy": "%j", "dayofyear": "%j", "yday": "%j", "jday": "%j", "julianday": "%j",
	"hour": "%H", "hr": "%H", "minute": "%M", "min": "%M", "second": "%S", "sec": "%S", "datesec": "%S",
}

// fieldNamed returns the field that a name or a unit such as Years stands for, or "".
func fieldNamed(name string) string {
	name = strings.ToLower(name[strings.LastIndex(name, "/")+1:])
	return fieldNames[strings.TrimSuffix(strings.ReplaceAll(name, "_", ""), "s")]
}

func (p timePart) isOneField() bool { return fieldNamed(p.name) != "" }

// counts are the fields that a part may give as any number, such as 6.5 hours or 86399 seconds.
var counts = map[string]time.Duration{"%H": time.Hour, "%M": time.Minute, "%S": time.Second}

var (
	packedUnits = regexp.MustCompile(`\b(YYYY(MM(DD(HH(MM(SS)?)?)?)?|DDD|JJJ)|HHMM(SS)?)\b`)
	unpackUnits = strings.NewReplacer(
		"YYYY", "%Y", "DDD", "%j", "JJJ", "%j", "HHMM", "%H%M", "MM", "%m", "DD", "%d", "HH", "%H", "SS", "%S")
	fieldWidths = strings.NewReplacer("%Y", "YYYY", "%j", "jjj", "%s", "ssssssssss")
)

// statedPatterns reads units such as YYYYMMDD or <YYYYDDD,HHMMSS>, or else a long name that spells one.
func statedPatterns(v *ingestor.Variable) []string {
	for _, key := range []string{"units", "long_name"} {
		var patterns []string
		for _, packed := range packedUnits.FindAllString(strings.ToUpper(v.Attrs.Text(key)), -1) {
			patterns = append(patterns, unpackUnits.Replace(packed))
		}
		if patterns != nil {
			return patterns
		}
	}
	return nil
}

// isPacked reports whether a variable holds times as numbers in a form that needs a pattern.
func isPacked(v *ingestor.Variable) bool {
	if v.Type == ingestor.String || IsTime(v) {
		return false
	}
	if len(v.Dims) > 1 {
		return true
	}
	values, _ := readTexts(v) // axisOf reports what goes wrong
	if len(values) > 0 && (len(values[0]) == len("YYYYDDD") || len(values[0]) == len("YYMMDD")) {
		return !strings.Contains(values[0], ".")
	}
	return slices.ContainsFunc(statedPatterns(v), func(pattern string) bool {
		return !strings.HasPrefix(pattern, "%Y%m%d")
	})
}

// partsOf reads a variable as one part, or as one for each column of its last dimension.
func partsOf(v *ingestor.Variable, pattern string) ([]timePart, error) {
	part := timePart{name: v.Name, pattern: pattern}
	if len(v.Dims) > 0 {
		part.dim = v.Dims[0]
	}
	if IsTime(v) && pattern == "" {
		axis, err := axisOf(v)
		if err != nil {
			return nil, err
		}
		part.whole, part.calendar = axis.Times, axis.Calendar
		return []timePart{part}, nil
	}
	var err error
	if part.calendar, err = ParseCalendar(v.Attrs.Text("calendar")); err != nil {
		return nil, fmt.Errorf("%s: %w", v.Name, err)
	}
	patterns := statedPatterns(v)
	if len(v.Dims) > 1 {
		return part.columns(v, patterns)
	}
	if len(patterns) == 1 {
		part.pattern = cmp.Or(part.pattern, patterns[0])
	}
	if unit := fieldNamed(v.Attrs.Text("units")); counts[unit] != 0 {
		part.pattern = cmp.Or(part.pattern, unit)
	}
	part.texts, err = readTexts(v)
	return []timePart{part}, err
}

// columns splits a table of times: by its units, or else into year, month, day, hour, minute and second.
// CMAQ's TFLAG repeats its columns for each variable of the file, and the first of those are taken.
func (p timePart) columns(v *ingestor.Variable, patterns []string) ([]timePart, error) {
	fields, width := []string{"%Y", "%m", "%d", "%H", "%M", "%S"}, v.Shape[len(v.Shape)-1]
	if patterns == nil && len(v.Dims) == 2 && width >= 3 && width <= len(fields) {
		patterns = fields[:width]
	}
	if len(patterns) != width || width == 0 || p.pattern != "" || v.Type == ingestor.String {
		return nil, fmt.Errorf("%s has %d dimensions, and a time axis has one", v.Name, len(v.Dims))
	}
	texts, err := readTexts(v)
	if err != nil {
		return nil, err
	}
	parts := make([]timePart, width)
	for column := range parts {
		parts[column] = p
		parts[column].pattern = patterns[column]
		for at := column; at < len(texts); at += len(texts) / v.Shape[0] {
			parts[column].texts = append(parts[column].texts, texts[at])
		}
	}
	return parts, nil
}

func readTexts(v *ingestor.Variable) ([]string, error) {
	if len(v.Dims) > 0 && v.Shape[0] > MaxTimes {
		return nil, fmt.Errorf("%s has %d times, and the limit is %d", v.Name, v.Shape[0], MaxTimes)
	}
	if v.Type == ingestor.String {
		return ReadText(v)
	}
	values, err := ReadFloats(v)
	texts := make([]string, len(values))
	for i, value := range values {
		if math.IsNaN(value) {
			return nil, fmt.Errorf("%s: %w, at index %d", v.Name, ErrMissingTime, i)
		}
		texts[i] = strconv.FormatFloat(value, 'f', -1, 64)
	}
	return texts, err
}

// joinParts puts times together from their parts, of which the first holds the year.
func joinParts(parts []timePart) (*Axis, error) {
	axis, length, known := &Axis{Calendar: cmp.Or(parts[0].calendar, Standard)}, 1, ""
	for i := range parts {
		part := &parts[i]
		if err := part.settle(known); err != nil {
			return nil, err
		}
		known += part.pattern
		if part.dim == "" {
			continue
		}
		count := max(len(part.texts), len(part.whole))
		if axis.Dim != "" && (part.dim != axis.Dim || count != length) {
			return nil, fmt.Errorf("%s lies along %s, and the parts before it along %s", part.name, part.dim, axis.Dim)
		}
		axis.Dim, length = part.dim, count
	}
	axis.Times = make([]Time, length)
	for i := range axis.Times {
		var err error
		if axis.Times[i], err = timeOfParts(parts, i, axis.Calendar); err != nil {
			return nil, err
		}
	}
	return axis, nil
}

// dateOfDigits leaves out six digits, which may be YYYYMM or YYMMDD.
var dateOfDigits = map[int]string{4: "%Y", 7: "%Y%j", 8: "%Y%m%d", 10: "%Y%m%d%H", 12: "%Y%m%d%H%M", 14: "%Y%m%d%H%M%S"}

// wholeDate stands for the fields of a part that is a time by itself.
const wholeDate = "%Y%m%d"

// settle works out which fields a part holds. known is the patterns of the parts before it.
func (p *timePart) settle(known string) error {
	isNumber := !slices.ContainsFunc(p.texts, func(text string) bool { return strings.Trim(text, "0123456789.") != "" })
	digits := 0
	for _, text := range p.texts {
		digits = max(digits, len(text))
	}
	switch {
	case p.whole != nil:
		p.pattern = wholeDate
	case p.pattern != "":
	case known == "" && !isNumber:
		if err := p.parseWhole(); err != nil {
			return err
		}
	case fieldNamed(p.name) == "%d" && !strings.Contains(known, "%m"):
		p.pattern = "%j"
	case p.isOneField():
		p.pattern = fieldNamed(p.name)
	case known == "":
		p.pattern = dateOfDigits[digits]
	case !strings.ContainsAny(known, "dj"):
	case !isNumber:
		p.pattern = clockText
	case digits > len("HHMM") || !slices.ContainsFunc(p.texts, isNotZero):
		p.pattern = "%H%M%S"
	}
	return p.check(known)
}

// clockText stands for a time of day as people write it, such as 6:30.
const clockText = "%T"

func isNotZero(text string) bool { return strings.Trim(text, "0") != "" }

func (p *timePart) check(known string) error {
	switch {
	case p.pattern == "" && strings.ContainsAny(known, "dj"):
		return fmt.Errorf("%s may hold hours, HHMM or HHMMSS; "+
			"say which as %[1]s=%%H, %[1]s=%%H%%M or %[1]s=%%H%%M%%S", p.name)
	case p.pattern == "":
		return fmt.Errorf("it is not clear which fields of a time %s holds; "+
			"say so as in %[1]s=%%Y%%m or %[1]s=%%d", p.name)
	case p.whole != nil && known != "":
		return fmt.Errorf("%s is a time by itself, so it has to come first", p.name)
	case p.pattern == clockText:
		return nil
	}
	return CheckTimePattern(strings.ReplaceAll(known, clockText, "") + p.pattern)
}

func (p *timePart) parseWhole() error {
	p.pattern, p.whole = wholeDate, make([]Time, len(p.texts))
	for i, text := range p.texts {
		var err error
		if p.whole[i], err = cmp.Or(p.calendar, Standard).Parse(text); err != nil {
			return fmt.Errorf("%s: %w", p.name, err)
		}
	}
	return nil
}

// timeOfParts returns the time at an index.
func timeOfParts(parts []timePart, index int, calendar Calendar) (Time, error) {
	m := newMatch("", calendar)
	var later time.Duration
	for _, part := range parts {
		if part.whole != nil {
			m.date = calendar.Date(part.whole[min(index, len(part.whole)-1)])
			continue
		}
		text := strings.Trim(part.texts[min(index, len(part.texts)-1)], padding)
		added, ok := m.takePart(text, part.pattern)
		if later += added; !ok {
			return Time{}, fmt.Errorf("%s holds %q, which as %s gives no time of the %s calendar",
				part.name, text, part.pattern, calendar)
		}
	}
	t, _ := m.time()
	return t.Add(later), nil
}

// takePart reads all of a text into the match, or returns the time that it adds.
func (m *match) takePart(text, pattern string) (added time.Duration, ok bool) {
	if unit := counts[pattern]; unit != 0 {
		const limit = 100 * 365 * Day
		count, err := strconv.ParseFloat(text, 64)
		nanos := count * float64(unit)
		return time.Duration(nanos).Round(time.Microsecond), err == nil && nanos >= 0 && nanos < float64(limit)
	}
	if pattern == clockText {
		t, err := Standard.Parse("1970-01-01 " + text)
		return t.Go().Sub(time.Unix(0, 0)), err == nil
	}
	if pattern == "%m" && !isDigit((text + " ")[0]) {
		pattern = "%b"
	}
	if strings.Trim(text, "0123456789") == "" && text != "" { // a number has lost its leading zeros
		text = strings.Repeat("0", max(0, len(fieldWidths.Replace(pattern))-len(text))) + text
	}
	m.rest = text
	return 0, m.consume(pattern) && m.rest == ""
}
