package cf

import (
	"regexp"
	"slices"
	"strings"
)

// NamedTime is a time in a file's name, with a pattern for which FindTime returns it.
type NamedTime struct {
	Time    Time
	Pattern string
	// Doubtful says that the name may mean another time, so that a user has to confirm this one.
	Doubtful bool
	// Others are less likely readings of the same part of the name.
	Others []NamedTime
}

// HasDay reports whether the name gives more than a month.
func (n NamedTime) HasDay() bool { return hasField(n.Pattern, "dj") }

// IsYear reports whether the name gives only a year.
func (n NamedTime) IsYear() bool { return !hasField(n.Pattern, "mbdj") }

func hasField(pattern, letters string) bool {
	isField := func(letter rune) bool { return strings.Contains(pattern, "%"+string(letter)) }
	return strings.ContainsFunc(letters, isField)
}

// TimesInName returns each different date from 1850 to 2199 that a name holds, with the time of day
// that goes with it. It leaves out a date that is labelled as that of the file or of its version.
// A year counts only in a name with no other date.
func TimesInName(name string) []NamedTime {
	var dates [][]reading
	for start := 0; start < len(name); start++ {
		readings := readingsAt(name, start)
		if readings == nil {
			continue
		}
		if !labelsTheFile.MatchString(name[:start]) {
			dates = append(dates, readings)
		}
		start = readings[0].end - 1
	}
	// A month in the midst of an identifier, as in 13SED190110, gives way to any other date.
	isInWord := func(date []reading) bool {
		return !hasField(date[0].pattern, "dj") && endsInLetter.MatchString(name[:date[0].start])
	}
	if apart := slices.DeleteFunc(slices.Clone(dates), isInWord); len(apart) > 0 {
		dates = apart
	}
	switch len(dates) {
	case 0:
		if dates = monthFirstIn(name); dates == nil {
			dates = yearsIn(name)
		}
	case 1:
		dates[0] = withDistantClock(name, dates[0])
	default:
		for _, readings := range dates {
			if len(readings) == 2 && strings.HasSuffix(readings[0].pattern, "%H") {
				slices.Reverse(readings) // beside another date, two digits are more likely a version
			}
		}
	}

	var found []NamedTime
	for _, readings := range dates {
		named := readings[0].named(name)
		named.Doubtful = len(readings) > 1 || readings[0].doubtful
		for _, other := range readings[1:] {
			named.Others = append(named.Others, other.named(name))
		}
		if !slices.ContainsFunc(found, func(other NamedTime) bool { return other.Time == named.Time }) {
			found = append(found, named)
		}
	}
	return found
}

// reading is a pattern that fits a part of a name.
type reading struct {
	pattern    string
	start, end int
	time       Time
	doubtful   bool
}

// The forms of a date. A form is doubtful if it may be something else, or if the first release read only
// a part of it: its cubes hold wrong times for such names, and must not grow with right ones unasked.
var (
	dayForms = []string{
		"%Y%m%d", "%Y-%m-%d", "%Y_%m_%d", "%Y.%m.%d", "%Y%j", "%Ym%m%d", "%Ym%md%d",
		"%d%b%Y", "%d-%b-%Y", "%d_%b_%Y", "%d.%b.%Y", "%Y%b%d", "%Y-%b-%d", "%Y_%b_%d", "%b-%d-%Y", "%b_%d_%Y",
	}
	doubtfulDayForms = []string{"%Y-%j", "%Y_%j", "%Y.%j", "%Y_doy%j", "%Y_DOY%j", "%Yd%j", "%Y_d%j"}
	yearLastForms    = []string{"%d-%m-%Y", "%m-%d-%Y", "%d_%m_%Y", "%m_%d_%Y", "%d.%m.%Y", "%m.%d.%Y"}
	packedYearLast   = []string{"%d%m%Y", "%m%d%Y"}
	monthForms       = []string{
		"%Y-%m", "%Y_%m", "%Y.%m", "%Y%m", "%Ym%m", "%Y%b", "%Y-%b", "%Y_%b", "%b%Y", "%b-%Y", "%b_%Y",
	}

	// The longest forms come first.
	clockForms = []string{
		"%H%M%S", "%H:%M:%S", "%H-%M-%S", "%H_%M_%S", "%H.%M.%S", "%H%M%S%f", "%Hh%Mm%S",
		"%H%M", "%H:%M", "%H-%M", "%H_%M", "%H.%M", "%Hh%M", "%H",
	}
	doubtfulClockForms = []string{"%Hh%Mm%S", "%H.%M", "%Hh%M"}
)

// What may stand before and after the parts of a time.
var (
	labelsTheFile = regexp.MustCompile(
		`(?i)(^|[^a-z0-9])([cv]|(ver|version|created|creation|proc|processed|produced|` +
			`generated|updated|modified|exported)[-_.]?)$`)
	endsInLetter  = regexp.MustCompile(`[A-Za-z]$`)
	startsAWord   = regexp.MustCompile(`^[A-Za-z]`)
	endsAWord     = regexp.MustCompile(`^([^A-Za-z0-9]|$)`)
	dividesAMonth = regexp.MustCompile(`(?i)^[-_. ]?(dek|dekad|decade|pentad|week|wk?)[-_]?\d(\D|$)`)
	startsANumber = regexp.MustCompile(`^[-_.]?\d`)
	startsAUnit   = regexp.MustCompile(
		`(?i)^([kcm]?m|d|days?|h|hrs?|hours?|min|deg|arc[a-z]*|hpa|mb|pct|px|ft|p|x\d+)([^a-z]|$)`)
	startsUTC    = regexp.MustCompile(`(?i)^(z|utc?|gmt)`)
	startsAZone  = regexp.MustCompile(`^(\+\d\d(:?\d\d)?|-\d\d:\d\d)(\D|$)`)
	startsAMinus = regexp.MustCompile(`^-\d\d\d\d(\D|$)`)
	dayJoint     = regexp.MustCompile(`(?i)^[-_. ]?(day|d)?`)
	clockJoint   = regexp.MustCompile(`(?i)^[-_. ]{0,3}((at|utc|hour|hr|[tsh])[-_]?)?`)
	plainJoint   = regexp.MustCompile(`^[-_. Tt]?$`)
	// startsAFraction matches .25 and ,25, and three digits that may be milliseconds.
	startsAFraction = regexp.MustCompile(`(?i)^([.,]\d{1,9}|[-_]\d{3})(z|utc)?([^a-z0-9]|$)`)
	distantClock    = regexp.MustCompile(`(?i)(?:^|[^a-z0-9])(t?)(\d\d(?::?\d\d){0,2})(z|utc)?(?:[^a-z0-9]|$)`)
)

// fit returns the reading of a pattern from a place in a name, if it takes whole numbers.
func fit(name string, start int, pattern string, unpadded bool) (reading, bool) {
	t, end, ok := matchAt(name, start, pattern, unpadded)
	return reading{pattern, start, end, t, unpadded}, ok && plausible(t) && cutsNumber(name, end) == 0
}

func (r reading) doubted() reading {
	r.doubtful = true
	return r
}

// readingsAt returns the readings of the date that starts at a place, the likeliest first.
func readingsAt(name string, start int) []reading {
	if cutsNumber(name, start) == 1 || !isDigit(name[start]) && endsInLetter.MatchString(name[:start]) {
		return nil
	}
	if readings := yearLastAt(name, start); readings != nil {
		return readings
	}
	for _, form := range dayForms {
		readings := withClock(name, start, form, false)
		if readings == nil {
			continue
		}
		day, _ := fit(name, start, form, false)
		hasLetters := hasField(form, "b") || strings.HasPrefix(form, "%Ym")
		if hasLetters && (readings[0].end > day.end || startsANumber.MatchString(name[day.end:])) {
			return allDoubted(readings) // the first release took the digits after such a day for a month
		}
		return withLookAlikes(name, readings)
	}
	for _, form := range doubtfulDayForms {
		if day, ok := fit(name, start, form, false); ok && !continuesAsWord(name[day.end:]) {
			return allDoubted(withClock(name, start, form, false))
		}
	}
	for _, form := range dayForms[1:] {
		if day, ok := fit(name, start, form, true); ok && !startsAUnit.MatchString(name[day.end:]) {
			return allDoubted(withClock(name, start, form, true))
		}
	}
	return monthAt(name, start)
}

func allDoubted(readings []reading) []reading {
	for i := range readings {
		readings[i].doubtful = true
	}
	return readings
}

// yearLastAt reads a date such as 31-01-2024, whose day and month may be swapped.
func yearLastAt(name string, start int) []reading {
	var found []reading
	for _, form := range slices.Concat(yearLastForms, packedYearLast) {
		isPacked := slices.Contains(packedYearLast, form)
		day, ok := fit(name, start, form, false)
		if !ok && !isPacked && !endsInLetter.MatchString(name[:start]) { // v2.1.2024 is a version and a year
			day, ok = fit(name, start, form, true)
		}
		if !ok {
			continue
		}
		if _, yearFirst := fit(name, start, "%Y%m%d", false); yearFirst {
			return nil
		}
		readings := withClock(name, start, form, day.doubtful)
		if isPacked || startsANumber.MatchString(name[day.end:]) || readings[0].end > day.end {
			readings = allDoubted(readings)
		}
		rival := readingsAt(name, day.end-len("2024"))
		if rival != nil && hasField(rival[0].pattern, "d") && !isPacked {
			readings = append(rival, readings...) // its year starts another date
		}
		found = append(found, readings...)
	}
	return distinct(found)
}

func distinct(readings []reading) []reading {
	var kept []reading
	for _, r := range readings {
		if !slices.ContainsFunc(kept, func(other reading) bool { return other.time == r.time }) {
			kept = append(kept, r)
		}
	}
	return kept
}

// withLookAlikes adds what else a day may be: a month and a resolution, or GOES's day of the year.
func withLookAlikes(name string, readings []reading) []reading {
	first := readings[0]
	isSeparated := len(first.pattern) == len("%Y_%m_%d") && strings.HasSuffix(first.pattern, "%d")
	if isSeparated && startsAUnit.MatchString(name[first.end:]) {
		if month, ok := fit(name, first.start, first.pattern[:len("%Y_%m")], false); ok {
			return []reading{month, first}
		}
	}
	if strings.HasSuffix(name[:first.start], "_s") || strings.HasSuffix(name[:first.start], "_e") {
		if goes, ok := fit(name, first.start, "%Y%j%H%M%S%f", false); ok && first.pattern == "%Y%m%d%H%M%S" {
			return []reading{goes, first}
		}
	}
	return readings
}

// monthAt reads a month, and a day that is joined to it in an unusual way.
func monthAt(name string, start int) []reading {
	for _, unpadded := range []bool{false, true} {
		for _, form := range monthForms {
			month, ok := fit(name, start, form, unpadded)
			rest := name[min(month.end, len(name)):]
			if !ok || startsAWord.MatchString(rest) && (unpadded || strings.HasSuffix(form, "%b")) {
				continue
			}
			if year, _ := fit(name, start, "%Y", false); cutsNumber(name, year.end) == 0 && year.end > 0 &&
				startsAUnit.MatchString(rest) {
				return []reading{year.doubted(), month} // 2024_10m
			}
			if dividesAMonth.MatchString(rest) {
				return nil // no pattern reads such a part, and the month alone is not its time
			}
			dayForm := form + literal(dayJoint.FindString(rest)) + "%d"
			if day, ok := fit(name, start, dayForm, true); ok && !continuesAsWord(name[day.end:]) {
				return distinct(append(allDoubted(withClock(name, start, dayForm, true)), month))
			}
			_, hidesAnHour := fit(name, start, dayForm+"%H", false) // 2024_01_1000m
			hidesAnHour = hidesAnHour && slices.Contains(dayForms, dayForm)
			isYearLast := strings.HasSuffix(form, "%Y")
			month.doubtful = month.doubtful || hidesAnHour || isYearLast && startsANumber.MatchString(rest)
			return []reading{month}
		}
	}
	return nil
}

// continuesAsWord reports whether letters follow a day, other than the T before a time of day.
func continuesAsWord(rest string) bool {
	return startsAWord.MatchString(rest) && (len(rest) < 2 || rest[0] != 'T' || !isDigit(rest[1]))
}

var notPlain = regexp.MustCompile(`[^-_.:A-Za-z]`)

// literal returns a pattern for some text that fits other digits too, and needs no quotes in a shell.
func literal(text string) string {
	return notPlain.ReplaceAllStringFunc(text, func(found string) string { return strings.Repeat("?", len(found)) })
}

// named adds the text before a reading to its pattern, until that finds this time and no earlier one.
func (r reading) named(name string) NamedTime {
	pattern := r.pattern
	for from := r.start - 1; from >= 0; from-- {
		if t, _ := FindTime(name, pattern); t == r.time {
			break
		}
		pattern = literal(name[from:from+1]) + pattern
	}
	return NamedTime{Time: r.time, Pattern: pattern}
}
