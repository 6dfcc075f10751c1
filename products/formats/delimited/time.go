package delimited

import (
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/firecube/firecube/products/formats/delimited/internal/kernel"
)

// pattern compiles a regular expression on first use, which keeps the program quick to start.
func pattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

const monthName = `((?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[A-Za-z]{0,6})`

var (
	yearFirst   = pattern(`^\d{4}([-/.])(\d\d?)([-/.])(\d\d?)`)
	yearLast    = pattern(`^(\d\d?)([-/.])(\d\d?)([-/.])(\d{4}|\d\d)`)
	dayMonth    = pattern(`^(\d\d?)(\.? |-|/|)` + monthName + `(,? |-|/|)(\d{4}|\d\d)`)
	monthDay    = pattern(`^` + monthName + `([ -])(\d\d?)(,? |-)\d{4}`)
	compactTime = pattern(`^\d{8}([T:_])\d{4}(\d\d)?(Z?)$`)
	afterDate   = pattern(`^(T|_|,? +)(\d\d?):\d\d(:\d\d([.,]\d{1,9})?)?( ?[AaPp][Mm])?` +
		`( ?)(Z|UTC|GMT|[-+]\d\d(?::?\d\d)?)?$`)
)

// hasMonthName reports whether a value's first word is a month, in full or cut short.
func hasMonthName(value string) bool {
	isLetter := func(r rune) bool { return r|0x20 >= 'a' && r|0x20 <= 'z' }
	word := value[max(0, strings.IndexFunc(value, isLetter)):]
	word = word[:len(word)-len(strings.TrimLeftFunc(word, isLetter))]
	for month := time.January; month <= time.December && len(word) >= 3; month++ {
		if strings.EqualFold(word, month.String()[:3]) || strings.EqualFold(word, month.String()) {
			return true
		}
	}
	return false
}

// memo remembers a function's first results, which every file of a series needs again.
type memo[V any] struct {
	results sync.Map
	size    atomic.Int64
}

func (m *memo[V]) get(key string, compute func() V) V {
	if known, found := m.results.Load(key); found {
		return known.(V)
	}
	result := compute()
	if m.size.Add(1) <= 4096 {
		m.results.Store(key, result)
	}
	return result
}

var (
	shapes   memo[timeShape]
	stencils memo[*kernel.Stencil]
)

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

var zeroDigits = strings.NewReplacer(strings.Split("102030405060708090", "")...)

func shapeOfTime(value string) timeShape {
	if len(value) < 6 || len(value) > 48 || !isDigit(value[0]) && !hasMonthName(value) {
		return timeShape{}
	}
	outline := zeroDigits.Replace(value)
	return shapes.get(outline, func() timeShape { return findShape(outline) })
}

func findShape(value string) timeShape {
	if m := compactTime().FindStringSubmatch(value); m != nil {
		return timeShape{layout: "20060102" + m[1] + "1504" + "05"[:len(m[2])] + m[3]}
	}
	var shape timeShape
	var m []string
	if m = yearFirst().FindStringSubmatch(value); m != nil && m[1] == m[3] {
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
	clock, ok := clockLayout(value[len(m[0]):])
	if !ok {
		return timeShape{}
	}
	if shape.layout += clock; shape.swapped != "" {
		shape.swapped += clock
	}
	return shape
}

// clockLayout is the layout of what follows a date.
func clockLayout(text string) (string, bool) {
	m := afterDate().FindStringSubmatch(text)
	if m == nil {
		return "", text == ""
	}
	lead, hour, seconds, fraction, half, space, zone := m[1], "15", m[3], m[4], m[5], m[6], m[7]
	if half != "" {
		hour, half = padded(m[2], "3"), strings.NewReplacer("A", "P", "a", "p").Replace(half)
	}
	if seconds != "" {
		seconds = ":05"
	}
	if fraction != "" {
		seconds += fraction[:1] + strings.Repeat("0", len(fraction)-1)
	}
	if zone != "" && zone[0] <= '-' {
		zone = map[int]string{3: "-07", 5: "-0700", 6: "-07:00"}[len(zone)]
	}
	return lead + hour + ":04" + seconds + half + space + zone, true
}

func hasZone(layout string) bool {
	return strings.Contains(layout, "-07") || strings.Contains(layout, "Z") ||
		strings.HasSuffix(layout, "UTC") || strings.HasSuffix(layout, "GMT")
}

func hasClock(layout string) bool {
	return strings.Contains(layout, "15") || strings.Contains(layout, "3") || strings.Contains(layout, "04")
}
