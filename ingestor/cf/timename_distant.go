package cf

import (
	"regexp"
	"strings"
)

// withDistantClock adds a reading for a time of day that stands apart from a name's only day.
func withDistantClock(name string, readings []reading) []reading {
	day := readings[0]
	if !hasField(day.pattern, "dj") || hasField(day.pattern, "HI") {
		return readings
	}
	for from := 0; from < len(name); {
		at := distantClock.FindStringSubmatchIndex(name[from:])
		if at == nil {
			break
		}
		label, start, end := from+at[2], from+at[4], from+at[5]
		digits, isUTC := name[start:end], at[6] >= 0
		from = end
		// A bare number has to look like a round time, and before the day it may still be a year or a tile.
		isRound := len(digits) > 2 && strings.ContainsAny(digits[len(digits)-1:], "05")
		isBare := isRound && (start >= day.end || len(digits) == 4 && digits[:2] != "19" && digits[:2] != "20")
		if start < day.end && end > day.start || !isUTC && !isBare && !strings.Contains(digits, ":") {
			continue
		}
		form := map[int]string{2: "%H", 4: "%H%M", 5: "%H:%M", 6: "%H%M%S", 8: "%H:%M:%S"}[len(digits)]
		if clock, ok := joinClock(name, day, label, start, end, form); ok && form != "" {
			return distinct(append([]reading{clock.doubted()}, readings...))
		}
	}
	if clock, ok := distantHour(name, day); ok {
		return distinct(append([]reading{clock.doubted()}, readings...))
	}
	return readings
}

// joinClock reads a day together with the clock from start to end. The clock's word begins at label.
func joinClock(name string, day reading, label, start, end int, form string) (reading, bool) {
	first := max(0, label-1)
	clockForm := literal(name[first:start]) + form + literal(name[end:min(end+1, len(name))])
	if start < day.start {
		return fit(name, first, clockForm+"*"+day.pattern, strings.Contains(form, "%I"))
	}
	return fit(name, day.start, day.pattern+"*"+clockForm, strings.Contains(form, "%I"))
}

var (
	wordRun = regexp.MustCompile(`[A-Za-z0-9]+`)
	// hourWords are the words that may be a time of day. The first group of each is what its form reads.
	hourWords = []struct {
		word *regexp.Regexp
		form string
	}{
		{regexp.MustCompile(`(?i)^(?:h|hh|hr|hour|t|z|utc)(\d\d)$`), "%H"},
		{regexp.MustCompile(`(?i)^(?:h|hr|hour|t|z|utc)(\d{4})$`), "%H%M"},
		{regexp.MustCompile(`(?i)^(\d\d)(?:h|hr|ut|gmt)$`), "%H"},
		{regexp.MustCompile(`(?i)^(\d{4})(?:h|hr|ut|gmt)$`), "%H%M"},
		{regexp.MustCompile(`^(\d\dh\d\d)$`), "%Hh%M"},
		{regexp.MustCompile(`(?i)^(\d\d?[ap]m)$`), "%I%p"},
	}
	endsInHourLabel = regexp.MustCompile(`(?i)(^|[^a-z])(hour|hr|utc)[-_=]$`)
	startsATileRow  = regexp.MustCompile(`(?i)^[-_.]v\d\d(\D|$)`)
	twoDigits       = regexp.MustCompile(`^\d\d$`)
)

// distantHour reads a day together with a word elsewhere in the name, such as h06, 06h or 6pm.
// Two bare digits count right before the day, as they do right after it.
func distantHour(name string, day reading) (reading, bool) {
	for _, at := range wordRun.FindAllStringIndex(name, -1) {
		start, end := at[0], at[1]
		if start < day.end && end > day.start || startsATileRow.MatchString(name[end:]) { // h18_v04 is a tile
			continue
		}
		continuesANumber := start >= 2 && isDigit(name[start-2]) // v2.01
		leadsTheDay := end+1 == day.start && !continuesANumber
		if twoDigits.MatchString(name[start:end]) && (leadsTheDay || endsInHourLabel.MatchString(name[:start])) {
			if clock, ok := joinClock(name, day, start, start, end, "%H"); ok {
				return clock, true
			}
		}
		for _, hour := range hourWords {
			digits := hour.word.FindStringSubmatchIndex(name[start:end])
			if digits == nil {
				continue
			}
			if clock, ok := joinClock(name, day, start, start+digits[2], start+digits[3], hour.form); ok {
				return clock, true
			}
		}
	}
	return reading{}, false
}
