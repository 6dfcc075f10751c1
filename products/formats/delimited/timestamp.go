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
	"date": "hour", "year": "month", "month": "day", "day": "hour", "day_of_year": "hour",
	"time": "second", "hour": "minute", "minute": "second", "second": "",
}

var (
	dayName   = pattern(`(?i)day|doy|jul|^j?d+$`)
	hourName  = pattern(`(?i)^(h|hh|hr|he|uur|hora|heure|stunde)\b|hour`)
	clockName = pattern(`(?i)h.?mm|hour.?min`)
	clockText = pattern(`:|^\d{3,6}\b`)
)

// planTimestamp replaces the columns that timestamp_columns names by one.
func (f *file) planTimestamp() error {
	for i, name := range f.Options.TimestampColumns {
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
		if c.part = part; part == "date" || part == "" && i == 0 {
			c.force(kindDate)
		} else {
			c.force(kindText)
		}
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
	anyValue := func(test func([]byte) bool) bool {
		return slices.ContainsFunc(p.cells, func(c cell) bool { return test(c.In(p.block.text)) })
	}
	part := nextPart[previous]
	switch {
	case p.part != "":
		return p.part, nil
	case previous == "" && anyValue(func(value []byte) bool { return len(value) > len("2024.0") && !isMissing(value) }):
		return "date", nil
	case previous == "":
		return "year", nil
	case part == "":
		return "", fmt.Errorf("timestamp_columns: '%s' comes after the seconds; leave it out", p.name)
	case part == "month" && dayName().MatchString(p.name):
		return "day_of_year", nil
	case part == "hour" && (clockName().MatchString(p.name) || anyValue(clockText().Match)):
		return "time", nil
	case part == "hour" && isLast && previous != "day" && !hourName().MatchString(p.name):
		// Beside 1145, a spreadsheet's 5 is five past midnight. With no such value, it may be either.
		if row := slices.IndexFunc(p.cells, func(c cell) bool { return !isMissing(c.In(p.block.text)) }); row >= 0 {
			return "", p.fault(row, fmt.Errorf("may be an hour or a time such as 0005; "+
				"write %s:hour or %[1]s:time in timestamp_columns", p.name))
		}
	}
	return part, nil
}

// joinTimestamp makes one time of the columns that hold its parts.
func (c *column) joinTimestamp(b *block) (arrow.Array, error) {
	walls := slices.Repeat([]wallTime{{month: 1, day: 1}}, b.rows())
	var p *columnParser
	var part string
	for i, source := range c.file.timeParts {
		var err error
		p = newColumnParser(source, b)
		p.unwrap()
		if part, err = p.findPart(part, i+1 == len(c.file.timeParts)); err == nil && part == "date" {
			_, err = p.parse(kindDate)
		}
		if err != nil {
			return nil, err
		}
		for row, at := range p.cells {
			if text := strings.TrimSpace(string(at.In(b.text))); isMissing(text) {
				walls[row].missing = true
			} else if part == "date" {
				walls[row].year, walls[row].month, walls[row].day = time.UnixMicro(p.words[row]).UTC().Date()
			} else if !walls[row].add(part, text) {
				return nil, p.fault(row, fmt.Errorf("is no %s; mend it, or name the column's part of the time as in %s:%s",
					part, p.name, "day_of_year"))
			}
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

// wallTime is a time as its parts give it.
type wallTime struct {
	year, day, dayOfYear int
	month                time.Month
	clock, offset        time.Duration
	zoned, missing       bool
}

// add reports whether text is such a part of a time.
func (w *wallTime) add(part, text string) bool {
	if part == "time" {
		return w.addClock(text)
	}
	number, err := strconv.ParseFloat(strings.Replace(text, ",", ".", 1), 64)
	whole := int(number)
	addUnits := func(unit time.Duration, limit float64) bool {
		w.clock += time.Duration(number * float64(unit)).Round(time.Microsecond)
		return err == nil && number >= 0 && number < limit
	}
	switch part {
	case "hour":
		return addUnits(time.Hour, 25)
	case "minute":
		return addUnits(time.Minute, 60)
	case "second":
		return addUnits(time.Second, 61)
	case "year":
		w.year = whole
	case "month":
		w.month = time.Month(whole)
	case "day":
		w.day = whole
	default:
		w.dayOfYear = whole
	}
	return err == nil && whole > 0 && float64(whole) == number
}

var clockPattern = pattern(`^(?:(\d\d?):(\d\d)(?::(\d\d(?:[.,]\d{1,6}0*)?))?|(\d{0,2}?)(\d\d?)|(\d\d)(\d\d)(\d\d))` +
	` ?([AaPp][Mm])? ?(Z|UTC|[-+]\d\d:?\d\d)?$`)

// addClock reads 8:16, 08:16:39.5, 8:16 PM, 0816 or 081639, with or without a zone.
func (w *wallTime) addClock(text string) bool {
	m := clockPattern().FindStringSubmatch(text)
	if m == nil || m[9] != "" && m[1]+m[4]+m[6] == "" {
		return false
	}
	hour, _ := strconv.Atoi(m[1] + m[4] + m[6])
	if half := strings.ToUpper(m[9]); half != "" && hour <= 12 {
		hour = hour%12 + 12*oneIf(half == "PM")
	}
	if w.zoned = m[10] != ""; len(m[10]) > len("UTC") {
		zone, err := time.Parse("-0700", strings.Replace(m[10], ":", "", 1))
		_, seconds := zone.Zone()
		if w.offset = time.Duration(seconds) * time.Second; err != nil {
			return false
		}
	}
	w.clock += time.Duration(hour) * time.Hour
	return hour <= 24 && w.add("minute", m[2]+m[5]+m[7]) && w.add("second", "0"+m[3]+m[8])
}

// moment takes hour 24 for the end of the day.
func (w wallTime) moment(c *column, row int) (time.Time, error) {
	day := time.Date(w.year, w.month, max(w.day, w.dayOfYear), 0, 0, 0, 0, time.UTC)
	exists := day.Year() == w.year && (w.dayOfYear > 0 || day.Month() == w.month)
	switch {
	case !exists || w.year < 100 || w.year > 9999 || w.clock > 24*time.Hour+time.Second:
		return day, fmt.Errorf("ends an impossible time, %d-%02d-%02d at %s; mend the row",
			w.year, w.month, max(w.day, w.dayOfYear), w.clock)
	case w.zoned && c.zone == nil:
		return day, errors.New("names a zone; set timezone for the times that do not")
	case w.zoned || c.zone == nil || c.zone == time.UTC:
		return day.Add(w.clock - w.offset), nil
	}
	return c.inZone(day.Add(w.clock), row)
}
