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
	clockText = pattern(`:|^\d{3}`)
	yearText  = pattern(`^\d{1,4}([.,]0*)?$`)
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
	anyValue := func(test func([]byte) bool) bool {
		return slices.ContainsFunc(p.cells, func(c cell) bool { return test(c.In(p.block.text)) })
	}
	part := nextPart[previous]
	switch {
	case p.part != "":
		return p.part, nil
	case previous == "" && anyValue(func(value []byte) bool { return !yearText().Match(value) && !isMissing(value) }):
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
	walls := slices.Repeat([]wallTime{{date: [4]int{0, 1, 1}}}, b.rows())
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
				year, month, day := time.UnixMicro(p.words[row]).UTC().Date()
				walls[row].date = [4]int{year, int(month), day}
			} else if !walls[row].add(part, text) {
				return nil, p.fault(row, fmt.Errorf("is no %s; mend it, or correct timestamp_columns", part))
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
	date           [4]int // These are the dateParts.
	clock, offset  time.Duration
	zoned, missing bool
}

var dateParts = []string{"year", "month", "day", "day_of_year"}

var clockUnits = map[string]struct {
	length time.Duration
	limit  float64
}{"hour": {time.Hour, 25}, "minute": {time.Minute, 60}, "second": {time.Second, 61}}

// add reports whether text is such a part of a time.
func (w *wallTime) add(part, text string) bool {
	if part == "time" {
		return w.addClock(text)
	}
	number, err := strconv.ParseFloat(strings.Replace(text, ",", ".", 1), 64)
	if unit, isClock := clockUnits[part]; isClock {
		w.clock += time.Duration(number * float64(unit.length)).Round(time.Microsecond)
		return err == nil && number >= 0 && number < unit.limit
	}
	w.date[slices.Index(dateParts, part)] = int(number)
	return err == nil && number > 0 && number == float64(int(number))
}

// addClock reads 8:16, 08:16:39.5, 8:16 PM, 0816 or 081639, with or without a zone.
func (w *wallTime) addClock(text string) bool {
	if m := digitsOfClock().FindStringSubmatch(text); m != nil {
		digits := fmt.Sprintf("%04s", m[1])
		text = strings.TrimSuffix(digits[:2]+":"+digits[2:4]+":"+digits[4:], ":") + m[2]
	}
	text = "1970-01-01 " + strings.ToUpper(text)
	layout := shapeOfTime(text).layout
	at, err := parseLayout(layout, text)
	_, offset := at.Zone()
	w.offset, w.zoned = time.Duration(offset)*time.Second, hasZone(layout)
	w.clock += at.Sub(time.Unix(0, 0)) + w.offset
	return err == nil && at.Nanosecond()%1000 == 0
}

// moment takes hour 24 for the end of the day.
func (w wallTime) moment(c *column, row int) (time.Time, error) {
	year, month, days := w.date[0], time.Month(w.date[1]), max(w.date[2], w.date[3])
	day := time.Date(year, month, days, 0, 0, 0, 0, time.UTC)
	exists := day.Year() == year && (day.Month() == month || w.date[3] > 0)
	switch {
	case !exists || year < 100 || year > 9999 || w.clock > 24*time.Hour+time.Second:
		return day, fmt.Errorf("ends an impossible time, %d-%02d-%02d at %s; mend the row", year, month, days, w.clock)
	case w.zoned && c.zone == nil:
		return day, errors.New("names a zone; set timezone for the times that do not")
	case w.zoned || c.zone == nil || c.zone == time.UTC:
		return day.Add(w.clock - w.offset), nil
	}
	return c.inZone(day.Add(w.clock), row)
}
