package delimited

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
)

// timestampColumn is the name of the column that timestamp_columns makes.
const timestampColumn = "timestamp"

// nextPart has the parts of a time that a column can hold, each with the one that usually follows it.
var nextPart = map[string]string{
	"": "date", "date": "hour", "year": "month", "short_year": "month", "month": "day", "day": "hour",
	"day_of_year": "hour", "time": "second", "hour": "minute", "minute": "second", "second": "",
}

var (
	clockUnits = map[string]time.Duration{"hour": time.Hour, "minute": time.Minute, "second": time.Second}
	dayName    = pattern(`(?i)day|doy|jul|^j?d+$`)
	hourName   = pattern(`(?i)^(h|hh|hr|he|uur|hora|heure|stunde)\b|hour`)
	clockName  = pattern(`(?i)h.?mm|hour.?min`)
	clockText  = pattern(`:|^\d{3}`)
	yearText   = pattern(`^\d{1,4}([.,]0*)?$`)
	// Five digits are no time of day, since beside them 1639 could be 00:16:39.
	digitsOfClock = pattern(`^(\d{1,4}|\d{6})([^\d:].*)?$`)
)

// planTimestamp replaces the columns that timestamp_columns names by one.
func (f *file) planTimestamp() error {
	for _, name := range f.Options.TimestampColumns {
		part := name[strings.LastIndexByte(name, ':')+1:]
		if _, known := nextPart[part]; !known || part == name {
			part = ""
		}
		c, err := findColumn(f.columns, "timestamp_columns", strings.TrimSuffix(name, ":"+part))
		if err != nil {
			return err
		}
		if slices.Contains(f.timeParts, c) {
			return fmt.Errorf("timestamp_columns: '%s' is named twice", name)
		}
		c.part = part
		c.force(kindDate) // Only a date is parsed by its type.
		f.timeParts = append(f.timeParts, c)
	}
	if f.timeParts == nil {
		return nil
	}
	joined := f.newColumn(-1, timestampColumn)
	joined.zone = f.timeParts[len(f.timeParts)-1].zone
	f.columns = slices.Insert(f.columns, f.timeParts[0].index, joined)
	f.columns = slices.DeleteFunc(f.columns, func(c *column) bool { return slices.Contains(f.timeParts, c) })
	if count(f.columns, func(c *column) bool { return strings.EqualFold(c.name, timestampColumn) }) > 1 {
		return fmt.Errorf("timestamp_columns: the file already has a column '%s'", timestampColumn)
	}
	return nil
}

// findPart tells which part of a time a column holds, by the part before it, its name and its values.
func (p *columnParser) findPart(previous string, isLast bool) (string, error) {
	first := slices.IndexFunc(p.cells, func(c cell) bool { return !isMissing(c.In(p.block.text)) })
	isClock := func(c cell) bool { return c.End-c.Start > 2 && clockText().Match(c.In(p.block.text)) }
	part := nextPart[previous]
	switch {
	case p.part != "":
		return p.part, nil
	case previous == "" && first >= 0 && yearText().Match(p.cells[first].In(p.block.text)):
		return "year", nil
	case part == "":
		return "", fmt.Errorf("timestamp_columns: '%s' comes after the seconds; leave it out", p.name)
	case part == "month" && dayName().MatchString(p.name):
		return "day_of_year", nil
	case part == "hour" && (clockName().MatchString(p.name) || slices.ContainsFunc(p.cells, isClock)):
		return "time", nil // Beside 1145, a spreadsheet's 5 is five past midnight.
	case part == "hour" && isLast && first >= 0 && previous != "day" && !hourName().MatchString(p.name):
		return "", p.fault(first, fmt.Errorf("may be an hour or a time such as 0005; "+
			"write %s:hour or %[1]s:time in --timestamp-columns", p.name))
	}
	return part, nil
}

// wallTime is a time, or a part of one. The parts add up to the whole.
type wallTime struct {
	year, month, day, dayOfYear int
	clock, offset               time.Duration
	zoned, missing              bool
}

func (w *wallTime) add(part wallTime) {
	w.year, w.month, w.day = w.year+part.year, w.month+part.month, w.day+part.day
	w.dayOfYear, w.clock, w.offset = w.dayOfYear+part.dayOfYear, w.clock+part.clock, w.offset+part.offset
	w.zoned, w.missing = w.zoned || part.zoned, w.missing || part.missing
}

// joinTimestamp makes one time of the columns that hold its parts.
func (c *column) joinTimestamp(b *block) (_ arrow.Array, err error) {
	walls := make([]wallTime, b.rows())
	var p *columnParser
	var part string
	for i, source := range c.file.timeParts {
		p = newColumnParser(source, b)
		p.unwrap()
		if part, err = p.findPart(part, i+1 == len(c.file.timeParts)); err == nil && part == "date" {
			_, err = p.parse(kindDate)
		}
		if err != nil {
			return nil, err
		}
		known := map[string]wallTime{} // A part has few different values.
		for row, at := range p.cells {
			value, ok := known[string(at.In(b.text))]
			if !ok {
				if value, ok = p.readPart(part, row); !ok {
					return nil, p.fault(row, fmt.Errorf("is no %s; mend it, or correct --timestamp-columns", part))
				}
				known[string(at.In(b.text))] = value
			}
			walls[row].add(value)
		}
	}
	joined := []kind{kindTime, kindInstant}[oneIf(c.zone != nil)]
	times := array.NewTimestampBuilder(memory.DefaultAllocator, joined.dataType().(*arrow.TimestampType))
	for row, wall := range walls {
		if wall.missing {
			times.AppendNull()
		} else if at, err := wall.moment(c, b.firstRow+row); err == nil {
			times.Append(arrow.Timestamp(at.UnixMicro()))
		} else {
			return nil, p.fault(row, err)
		}
	}
	return times.NewArray(), nil
}

// readPart reports whether a cell holds such a part of a time.
func (p *columnParser) readPart(part string, row int) (w wallTime, ok bool) {
	text := strings.TrimSpace(string(p.cells[row].In(p.block.text)))
	number, err := strconv.ParseFloat(strings.Replace(text, ",", ".", 1), 64)
	switch unit, isClock := clockUnits[part]; {
	case isMissing(text):
		return wallTime{missing: true}, true
	case part == "date":
		year, month, day := time.UnixMicro(p.words[row]).UTC().Date()
		return wallTime{year: year, month: int(month), day: day}, true
	case part == "time":
		return readClock(text)
	case part == "short_year": // Years from 69 are in the 1900s, as in date_format.
		at, err := time.Parse("06", fmt.Sprintf("%02s", text))
		return wallTime{year: at.Year()}, err == nil
	case part == "month" && err != nil:
		at, err := time.Parse([]string{"Jan", "January"}[oneIf(len(text) > 3)], text)
		return wallTime{month: int(at.Month())}, err == nil
	case isClock:
		w.clock = time.Duration(number * float64(unit)).Round(time.Microsecond)
		return w, err == nil && number >= 0 && number < float64(60+oneIf(part == "second"))
	}
	fields := map[string]*int{"year": &w.year, "month": &w.month, "day": &w.day, "day_of_year": &w.dayOfYear}
	*fields[part] = int(number)
	return w, err == nil && number > 0 && number == float64(int(number))
}

// readClock reads 8:16, 08:16:39.5, 8:16 PM, 0816 or 081639, with or without a zone.
func readClock(text string) (wallTime, bool) {
	if m := digitsOfClock().FindStringSubmatch(text); m != nil {
		digits := fmt.Sprintf("%04s", m[1])
		text = strings.TrimSuffix(digits[:2]+":"+digits[2:4]+":"+digits[4:], ":") + m[2]
	}
	text = "1970-01-01 " + strings.ToUpper(text)
	layout := shapeOfTime(text).layout
	at, err := parseLayout(layout, text)
	_, seconds := at.Zone()
	offset := time.Duration(seconds) * time.Second
	w := wallTime{clock: at.Sub(time.Unix(0, 0)) + offset, offset: offset, zoned: hasZone(layout)}
	return w, err == nil && at.Nanosecond()%1000 == 0
}

// moment takes hour 24 for the end of the day.
func (w wallTime) moment(c *column, row int) (time.Time, error) {
	month, days := time.Month(max(1, w.month)), max(1, w.day, w.dayOfYear)
	day := time.Date(w.year, month, days, 0, 0, 0, 0, time.UTC)
	exists := day.Year() == w.year && (day.Month() == month || w.dayOfYear > 0)
	switch {
	case w.year < 100:
		return day, errors.New("ends a time with no century; write the year's column as NAME:short_year")
	case !exists || w.year > 9999 || w.clock > 24*time.Hour+time.Second:
		return day, fmt.Errorf("ends an impossible time, %d-%02d-%02d at %s; mend it", w.year, month, days, w.clock)
	case w.zoned && c.zone == nil:
		return day, errors.New("names a zone; set --timezone for the times that do not")
	case w.zoned || c.zone == nil || c.zone == time.UTC:
		return day.Add(w.clock - w.offset), nil
	}
	return c.inZone(day.Add(w.clock), row)
}
