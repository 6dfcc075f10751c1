package delimited

import (
	"errors"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/firecube/firecube/products/formats/delimited/internal/kernel"
)

const monthNames = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"

var timePatterns = sync.OnceValue(func() (p struct{ yearFirst, yearLast, dayMonth, monthDay, compact, clock *regexp.Regexp }) {
	month := `((?i:` + monthNames + `)[A-Za-z]{0,6})`
	p.yearFirst = regexp.MustCompile(`^\d{4}([-/.])(\d\d?)([-/.])(\d\d?)`)
	p.yearLast = regexp.MustCompile(`^(\d\d?)([-/.])(\d\d?)([-/.])(\d{4}|\d\d)`)
	p.dayMonth = regexp.MustCompile(`^(\d\d?)(\.? |-|/|)` + month + `(,? |-|/|)(\d{4}|\d\d)`)
	p.monthDay = regexp.MustCompile(`^` + month + `([ -])(\d\d?)(,? |-)\d{4}`)
	p.compact = regexp.MustCompile(`^\d{8}([T:_])\d{4}(\d\d)?(Z?)$`)
	p.clock = regexp.MustCompile(`^(T|_|,? +)(\d\d?):\d\d(:\d\d([.,]\d{1,9})?)?( ?[AaPp][Mm])?( ?)(Z|UTC|GMT|[-+]\d\d(?::?\d\d)?)?$`)
	return p
})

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

func padded(digits, layout string) string {
	if len(digits) == 2 {
		return "0" + layout
	}
	return layout
}

func monthLayout(name string) string {
	if len(name) > 3 {
		return "January"
	}
	return "Jan"
}

func shapeOfTime(value string) timeShape {
	if len(value) < 6 || len(value) > 48 || !isDigit(value[0]) && !hasMonthName(value) {
		return timeShape{}
	}
	outline := strings.Map(func(r rune) rune {
		if r >= '0' && r <= '9' {
			return '0'
		}
		return r
	}, value)
	return shapes.get(outline, func() timeShape { return findShape(outline) })
}

func findShape(value string) timeShape {
	p := timePatterns()
	if m := p.compact.FindStringSubmatch(value); m != nil {
		return timeShape{layout: "20060102" + m[1] + "1504" + "05"[:len(m[2])] + m[3]}
	}
	var shape timeShape
	var m []string
	if m = p.yearFirst.FindStringSubmatch(value); m != nil && m[1] == m[3] {
		shape.layout = "2006" + m[1] + padded(m[2], "1") + m[3] + padded(m[4], "2")
	} else if m = p.yearLast.FindStringSubmatch(value); m != nil && m[2] == m[4] && (len(m[5]) == 4 || m[2] == "/") {
		year := m[4] + "2006"[4-len(m[5]):]
		shape = timeShape{padded(m[1], "2") + m[2] + padded(m[3], "1") + year, padded(m[1], "1") + m[2] + padded(m[3], "2") + year, len(m[5]) == 2}
	} else if m = p.dayMonth.FindStringSubmatch(value); m != nil {
		shape = timeShape{layout: padded(m[1], "2") + m[2] + monthLayout(m[3]) + m[4] + "2006"[4-len(m[5]):], shortYear: len(m[5]) == 2}
	} else if m = p.monthDay.FindStringSubmatch(value); m != nil {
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
	m := timePatterns().clock.FindStringSubmatch(text)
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
	return strings.Contains(layout, "-07") || strings.Contains(layout, "Z") || strings.HasSuffix(layout, "UTC") || strings.HasSuffix(layout, "GMT")
}

func hasClock(layout string) bool {
	return strings.Contains(layout, "15") || strings.Contains(layout, "3") || strings.Contains(layout, "04")
}

var errClockChange = errors.New("does not name one moment, because the clocks change then; give timezone as a fixed offset, or leave it unset")

// inZone returns the moment at which a zone's clocks show wall, which is given in UTC.
func inZone(wall time.Time, zone *time.Location) (time.Time, error) {
	var moments []time.Time
	for _, shift := range []time.Duration{-24 * time.Hour, 24 * time.Hour} {
		_, offset := wall.Add(shift).In(zone).Zone()
		moment := wall.Add(-time.Duration(offset) * time.Second).In(zone)
		if _, actual := moment.Zone(); actual == offset && (moments == nil || !moments[0].Equal(moment)) {
			moments = append(moments, moment)
		}
	}
	if len(moments) != 1 {
		return wall, errClockChange
	}
	return moments[0], nil
}
