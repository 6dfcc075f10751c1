// Package cf applies the CF conventions to a dataset: times in every calendar,
// packing and missing values. It knows nothing of file formats or of the output.
package cf

import (
	"fmt"
	"strings"
)

// Calendar is a CF calendar, by its preferred name.
type Calendar string

// The calendars of CF section 4.4. Standard is Julian until 1582-10-04 and Gregorian from the next day, 1582-10-15.
const (
	Standard           Calendar = "standard"
	ProlepticGregorian Calendar = "proleptic_gregorian"
	Julian             Calendar = "julian"
	NoLeap             Calendar = "noleap"
	AllLeap            Calendar = "all_leap"
	Day360             Calendar = "360_day"
)

// ParseCalendar reads a calendar attribute; an empty one is Standard.
func ParseCalendar(name string) (Calendar, error) {
	switch strings.ToLower(strings.Trim(name, padding)) {
	case "", "standard", "gregorian":
		return Standard, nil
	case "proleptic_gregorian", "gregorian_proleptic": // the second is ROMS's
		return ProlepticGregorian, nil
	case "julian":
		return Julian, nil
	case "noleap", "no_leap", "365_day", "365d", "365":
		return NoLeap, nil
	case "all_leap", "366_day", "366d", "366":
		return AllLeap, nil
	case "360_day", "360d", "360":
		return Day360, nil
	}
	return "", fmt.Errorf("calendar %q is not supported; "+
		"use standard, proleptic_gregorian, julian, noleap, all_leap or 360_day", name)
}

// Compatible reports whether a Time is the same moment in both calendars.
func (c Calendar) Compatible(other Calendar) bool {
	return c == other || c.gregorian() && other.gregorian()
}

func (c Calendar) gregorian() bool { return c == Standard || c == ProlepticGregorian }

// lacksYearZero is true where, as in cftime, year -1 is followed by year 1.
func (c Calendar) lacksYearZero() bool { return c == Standard || c == Julian }

// Date is a calendar's name for a moment. Year 0 is the year before 1.
type Date struct {
	Year, Month, Day, Hour, Minute, Second, Nanosecond int
}

const (
	maxYear = 2_000_000_000
	// reformDay is 1582-10-15, in days from 1970.
	reformDay = -141427
	// julianLag is how far the Julian 1970-01-01 falls after the Gregorian one.
	julianLag = 13
)

// Time returns the moment of a date, or false if the calendar has no such date.
func (c Calendar) Time(d Date) (Time, bool) {
	hasMonth := -maxYear <= d.Year && d.Year <= maxYear && 1 <= d.Month && d.Month <= 12
	hasClock := uint(d.Hour) <= 24 && uint(d.Minute) <= 59 && uint(d.Second) <= 60
	if !hasMonth || !hasClock || uint(d.Nanosecond) >= nanosPerSecond {
		return Time{}, false
	}
	rules, lag := c, int64(0)
	if c == Standard && int64(d.Year)*10000+int64(d.Month*100+d.Day) < 1582_10_15 {
		rules, lag = Julian, julianLag
	}
	first := rules.monthStart(d.Year, d.Month)
	day := rules.yearStart(d.Year) + int64(first+d.Day-1) + lag
	clock := int64(d.Hour*3600 + d.Minute*60 + d.Second)
	isInMonth := 1 <= d.Day && d.Day <= rules.monthStart(d.Year, d.Month+1)-first
	isSkippedByReform := lag != 0 && day >= reformDay
	if !isInMonth || isSkippedByReform || clock > secondsPerDay {
		return Time{}, false
	}
	return Time{day*secondsPerDay + clock, int32(d.Nanosecond)}, true
}

// Date names a moment.
func (c Calendar) Date(t Time) Date {
	day, clock := floorDiv(t.Seconds, secondsPerDay)
	if c == Standard && day < reformDay {
		c, day = Julian, day-julianLag
	}
	meanYear := float64(c.yearStart(2370)) / 400
	year := 1970 + int(float64(day)/meanYear) + 1
	for c.yearStart(year) > day {
		year--
	}
	dayOfYear := int(day - c.yearStart(year))
	month := 12
	for c.monthStart(year, month) > dayOfYear {
		month--
	}
	return Date{
		year, month, dayOfYear - c.monthStart(year, month) + 1,
		int(clock / 3600), int(clock / 60 % 60), int(clock % 60), int(t.Nanos),
	}
}

// yearStart counts the days from 1970 to a year. Standard counts as Gregorian here.
func (c Calendar) yearStart(year int) int64 {
	years := int64(year) - 1970
	// passed counts the multiples of n from 1970 up to the year before.
	passed := func(n int64) int64 {
		count, _ := floorDiv(int64(year)-1, n)
		return count - 1969/n
	}
	switch c {
	case Day360:
		return years * 360
	case NoLeap:
		return years * 365
	case AllLeap:
		return years * 366
	case Julian:
		return years*365 + passed(4)
	}
	return years*365 + passed(4) - passed(100) + passed(400)
}

var daysBeforeMonth = [...]int{0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334, 365}

// monthStart counts the days of a year before a month, from 1 to 13.
func (c Calendar) monthStart(year, month int) int {
	switch {
	case c == Day360:
		return (month - 1) * 30
	case month > 2 && c.yearStart(year+1)-c.yearStart(year) == 366:
		return daysBeforeMonth[month-1] + 1
	}
	return daysBeforeMonth[month-1]
}

func floorDiv(a, b int64) (quotient, remainder int64) {
	quotient, remainder = a/b, a%b
	if remainder < 0 {
		return quotient - 1, remainder + b
	}
	return quotient, remainder
}
