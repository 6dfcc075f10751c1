package delimited

import (
	"regexp"
	"strings"
	"sync"
	"time"
	"unicode"
)

// pattern compiles a regular expression on first use, which keeps the program quick to start.
func pattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

const longestTime = 48
const monthName = `((?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[A-Za-z]{0,6})`

var (
	yearFirst   = pattern(`^\d{4}([-/.])(\d\d?)([-/.])(\d\d?)`)
	yearLast    = pattern(`^(\d\d?)([-/.])(\d\d?)([-/.])(\d{4}|\d\d)`)
	dayMonth    = pattern(`^(\d\d?)(\.? |-|/|)` + monthName + `(,? |-|/|)(\d{4}|\d\d)`)
	monthDay    = pattern(`^` + monthName + `([ -])(\d\d?)(,? |-)\d{4}`)
	compactTime = pattern(`^\d{8}([T:_])\d{4}(\d\d)?(Z?)$`)
	afterDate   = pattern(`^((T|_|,? +)00?:00(:00([.,]0{1,9})?)?( ?([AP]M|[ap]m))? ?(Z|UTC|GMT|[-+]00(:?00)?)?)?$`)
)

// hasMonthName reports whether a value's first word is a month, in full or cut short.
func hasMonthName(value string) bool {
	const months = " jan january feb february mar march apr april may jun june jul july aug august " +
		"sep september oct october nov november dec december "
	word := value[max(0, strings.IndexFunc(value, unicode.IsLetter)):]
	word = strings.TrimSuffix(word, strings.TrimLeftFunc(word, unicode.IsLetter))
	return len(word) >= len("may") && strings.Contains(months, " "+strings.ToLower(word)+" ")
}

// These keep what every file of a series needs again: shapes by their outline, and stencils by their form.
var shapes, stencils sync.Map

// timeShape is what a value's characters say about its layout.
type timeShape struct {
	// layout is empty if the value is no time. Its day comes first if swapped is set.
	layout string
	// swapped is the layout with the month first, where the characters allow both.
	swapped string
	// shortYear marks 03/04/05, in which even the year's place is unknown.
	shortYear bool
}

// padded gives a number's layout a leading zero if the number has two digits.
func padded(digits, layout string) string { return "0"[:len(digits)-1] + layout }

func monthLayout(name string) string { return []string{"Jan", "January"}[oneIf(len(name) > 3)] }

func shapeOfTime(value string) timeShape {
	if len(value) < 6 || len(value) > longestTime || !isDigit(value[0]) && !hasMonthName(value) {
		return timeShape{}
	}
	outline := zeroDigits.Replace(value)
	if known, found := shapes.Load(outline); found {
		return known.(timeShape)
	}
	shape := findShape(outline)
	if shape.layout != "" {
		shapes.Store(outline, shape)
	}
	return shape
}

func findShape(value string) timeShape {
	if m := compactTime().FindStringSubmatch(value); m != nil {
		return timeShape{layout: "20060102" + m[1] + "1504" + "05"[:len(m[2])] + m[3]}
	}
	var shape timeShape
	var m []string
	m = yearFirst().FindStringSubmatch(value)
	if m != nil && m[1] == m[3] {
		shape.layout = "2006" + m[1] + padded(m[2], "1") + m[3] + padded(m[4], "2")
	} else if m = yearLast().FindStringSubmatch(value); m != nil && m[2] == m[4] && (len(m[5]) == 4 || m[2] == "/") {
		year := m[4] + "2006"[4-len(m[5]):]
		shape.layout, shape.shortYear = padded(m[1], "2")+m[2]+padded(m[3], "1")+year, len(m[5]) == 2
		shape.swapped = padded(m[1], "1") + m[2] + padded(m[3], "2") + year
	} else if m = dayMonth().FindStringSubmatch(value); m != nil {
		shape.layout = padded(m[1], "2") + m[2] + monthLayout(m[3]) + m[4] + "2006"[4-len(m[5]):]
		shape.shortYear = len(m[5]) == 2
	} else if m = monthDay().FindStringSubmatch(value); m != nil {
		shape.layout = monthLayout(m[1]) + m[2] + padded(m[3], "2") + m[4] + "2006"
	} else {
		return timeShape{}
	}
	clock := value[len(m[0]):]
	if !afterDate().MatchString(clock) {
		return timeShape{}
	}
	if strings.Contains(strings.ReplaceAll(strings.ToUpper(clock), "GMT", ""), "M") {
		clock = twelveHours.Replace(clock)
	}
	clock = clockParts.Replace(clock)
	if shape.swapped != "" {
		shape.swapped += clock
	}
	shape.layout += clock
	return shape
}

// A value's outline has a zero for each digit. The last two turn the outline of a time of day into a layout.
var (
	zeroDigits = strings.NewReplacer("1", "0", "2", "0", "3", "0", "4", "0", "5", "0", "6", "0", "7", "0", "8", "0",
		"9", "0")
	twelveHours = strings.NewReplacer("+00:00", "+00:00", "-00:00", "-00:00", "00:00:00", "03:04:05", "00:00", "03:04",
		"0:00:00", "3:04:05", "0:00", "3:04", "A", "P", "a", "p")
	clockParts = strings.NewReplacer("+00:00", "-07:00", "-00:00", "-07:00", "+00", "-07", "-00", "-07",
		"00:00:00", "15:04:05", "00:00", "15:04", "0:00:00", "15:04:05", "0:00", "15:04")
)

// parseLayout also takes 24:00, with which data loggers end a day.
func parseLayout(layout, text string) (time.Time, error) {
	at, err := time.ParseInLocation(layout, text, time.UTC)
	if err != nil && strings.Contains(text, "24:00") {
		start, err := time.ParseInLocation(layout, strings.Replace(text, "24:00", "00:00", 1), time.UTC)
		if hour, minute, second := start.Clock(); err == nil && hour+minute+second+start.Nanosecond() == 0 {
			return start.AddDate(0, 0, 1), nil
		}
	}
	return at, err
}

var (
	wordsOfPattern = strings.NewReplacer("YYYY", "%Y", "YY", "%y", "HH:MM:SS", "%T", "HH:MM", "%H:%M",
		"MM", "%m", "DD", "%d")
	directives = strings.NewReplacer("%Y", "2006", "%y", "06", "%m", "01", "%-m", "1", "%d", "02", "%-d", "2",
		"%e", "_2", "%j", "002", "%b", "Jan", "%B", "January", "%a", "Mon", "%A", "Monday", "%H", "15", "%I", "03",
		"%-I", "3", "%M", "04", "%S", "05", "%f", "999999999", "%p", "PM", "%z", "Z07:00", "%F", "2006-01-02",
		"%T", "15:04:05", "%%", "%")
	datePattern = pattern(`^[^{"]*%[YyF]`)
	// Numbers need their leading zeros if they touch each other.
	touching         = pattern(`%[mdI]%[Yymd]|%[Yy]%[md]`)
	paddedNumber     = strings.NewReplacer("%m", "%-m", "%d", "%-d", "%I", "%-I")
	unknownDirective = pattern(`%([^YymdejbBaAHIMSfpzFT%]|$)`)
)

// layoutsOfPattern translates a strftime pattern, or one such as DD/MM/YYYY, into
// a layout that needs leading zeros and one that does not.
func layoutsOfPattern(given string) (layouts []string, order string, ok bool) {
	if !strings.Contains(given, "%") {
		given = wordsOfPattern.Replace(strings.ToUpper(given))
	}
	if day, month := strings.Index(given, "%d"), strings.Index(given, "%m"); day == 0 && month > 0 {
		order = dayFirst
	} else if month == 0 && day > 0 {
		order = monthFirst
	}
	if layouts = []string{directives.Replace(given)}; !touching().MatchString(given) {
		layouts = append(layouts, directives.Replace(paddedNumber.Replace(given)))
	}
	return layouts, order, datePattern().MatchString(given) && !unknownDirective().MatchString(given)
}

func hasZone(layout string) bool {
	return strings.Contains(layout, "-07") || strings.Contains(layout, "Z") ||
		strings.HasSuffix(layout, "UTC") || strings.HasSuffix(layout, "GMT")
}

func hasClock(layout string) bool {
	return strings.Contains(layout, "15") || strings.Contains(layout, "3") || strings.Contains(layout, "04")
}
