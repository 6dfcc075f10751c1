package delimited

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
)

// timestampColumn is the name of the column that timestamp_columns makes.
const timestampColumn = "timestamp"

// joinTimestamp makes one time of a date and a time of day, or of year, month and so on.
func (f *file) joinTimestamp(b *block) (arrow.Array, error) {
	parts := make([]arrow.Array, len(f.timeParts))
	var last *columnParser
	for i, c := range f.timeParts {
		var err error
		last = newColumnParser(c, b)
		if parts[i], err = last.parse(c.forced); err != nil {
			return nil, err
		}
	}
	kind := kindTime
	if last.zone != nil {
		kind = kindInstant
	}
	times := array.NewTimestampBuilder(memory.DefaultAllocator, kind.dataType().(*arrow.TimestampType))
	// Beside 1145, a spreadsheet's 5 is five past midnight.
	unpadded := slices.ContainsFunc(last.cells, func(c cell) bool {
		_, err := strconv.Atoi(string(c.In(b.text)))
		return err == nil && (c.End-c.Start == 3 || c.End-c.Start == 4)
	})
	for row := range b.rows() {
		if count(parts, func(part arrow.Array) bool { return isAbsent(part, row) }) > 0 {
			times.AppendNull()
			continue
		}
		at, zoned, err := wallTime(parts, row, unpadded)
		if err == nil && zoned && last.zone == nil {
			err = errors.New("names a zone; set timezone for the times that do not")
		} else if err == nil && !zoned && last.zone != nil && last.zone != time.UTC {
			at, err = inZone(at, last.zone)
		}
		if err != nil {
			return nil, last.fault(row, err)
		}
		times.Append(arrow.Timestamp(at.UnixMicro()))
	}
	return times.NewArray(), nil
}

func isAbsent(part arrow.Array, row int) bool {
	text, isText := part.(*array.String)
	return part.IsNull(row) || isText && isMissing(text.Value(row))
}

func wallTime(parts []arrow.Array, row int, unpadded bool) (at time.Time, zoned bool, err error) {
	if dates, ok := parts[0].(*array.Date32); ok {
		text := parts[1].(*array.String).Value(row)
		if unpadded && len(text) < 3 {
			text = "00" + text
		}
		clock, zoned, err := parseClock(text)
		return dates.Value(row).ToTime().Add(clock), zoned, err
	}
	var n [6]int
	var seconds time.Duration
	for i, part := range parts {
		if floats, ok := part.(*array.Float64); ok {
			seconds = time.Duration(floats.Value(row) * 1e9).Round(time.Microsecond)
		} else {
			n[i] = int(part.(*array.Int64).Value(row))
		}
	}
	day := time.Date(n[0], time.Month(n[1]), n[2], 0, 0, 0, 0, time.UTC)
	clock, ok := sinceMidnight(n[3], n[4], seconds)
	if year, month, date := day.Date(); !ok || year != n[0] || int(month) != n[1] || date != n[2] || year < 100 || year > 9999 {
		return day, false, fmt.Errorf("ends an impossible time, %d-%02d-%02d %02d:%02d", n[0], n[1], n[2], n[3], n[4])
	}
	return day.Add(clock), false, nil
}

// sinceMidnight accepts 24:00, the end of the day.
func sinceMidnight(hour, minute int, seconds time.Duration) (time.Duration, bool) {
	clock := time.Duration(hour)*time.Hour + time.Duration(minute)*time.Minute + seconds
	return clock, uint(hour) <= 24 && uint(minute) < 60 && seconds >= 0 && seconds < 61*time.Second && clock <= 24*time.Hour+time.Second
}

var clockPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:(\d\d?):(\d\d)(?::(\d\d(?:[.,]\d{1,6}0*)?))?|(\d\d?)(\d\d)|(\d\d)(\d\d)(\d\d)) ?([AaPp][Mm])? ?(Z|UTC|[-+]\d\d:?\d\d)?$`)
})

// parseClock reads 8:16, 08:16:39.5, 8:16 PM, 0816 or 081639, with or without a zone.
func parseClock(text string) (clock time.Duration, zoned bool, err error) {
	m := clockPattern().FindStringSubmatch(text)
	if m == nil {
		return 0, false, errNoClock
	}
	hour, _ := strconv.Atoi(m[1] + m[4] + m[6])
	minute, _ := strconv.Atoi(m[2] + m[5] + m[7])
	seconds, _ := time.ParseDuration("0" + strings.Replace(m[3]+m[8], ",", ".", 1) + "s")
	if half := strings.ToUpper(m[9]); half != "" && hour <= 12 {
		hour = hour%12 + 12*oneIf(half == "PM")
	}
	clock, ok := sinceMidnight(hour, minute, seconds)
	if !ok {
		return 0, false, errNoClock
	}
	if zone, err := time.Parse("-0700", strings.Replace(m[10], ":", "", 1)); err == nil {
		_, offset := zone.Zone()
		clock -= time.Duration(offset) * time.Second
	}
	return clock, m[10] != "", nil
}

var errNoClock = errors.New("is not a time of day such as 08:16, 08:16:39 or 0816")
