package cf

import (
	"slices"
	"strings"
)

// This file reads the time of day that follows a day in a file's name.

// withClock returns the readings of a day in some form, with the time of day that follows it.
func withClock(name string, start int, form string, unpadded bool) []reading {
	day, whole := fit(name, start, form, unpadded)
	if day.end == 0 || !plausible(day.time) {
		return nil
	}
	joint := clockJoint.FindString(name[day.end:])
	if _, isRange := fit(name, day.end+len(joint), form, false); isRange {
		return []reading{day}
	}
	if clock, ok := twelveHourClock(name, day, joint); ok {
		return []reading{clock.doubted()} // the first release read no AM or PM
	}
	endsInUnit := false
	for _, clockForm := range clockForms {
		clock, ok := fit(name, start, form+literal(joint)+clockForm, unpadded)
		isLongNumber := clockForm == "%H%M%S%f" && joint != "" && joint != "T"
		isOneDigit := clock.end == day.end+len(joint)+1
		if !ok || isOneDigit {
			continue
		}
		if isLongNumber {
			return distinct([]reading{clock.doubted(), day})
		}
		if strings.Contains(clockForm, "_") && startsAUnit.MatchString(name[clock.end:]) { // 06_10m
			endsInUnit = true
			continue
		}
		clock.doubtful = clock.doubtful || endsInUnit
		if joint == "" && strings.ContainsAny(form, "-_.") { // 2024_01_1000m is no tenth of January
			if clock.doubtful = true; startsAWord.MatchString(name[clock.end:]) {
				return nil
			}
		}
		return judgeClock(name, day, clock, joint, clockForm)
	}
	if !whole {
		return nil
	}
	hour, ok := fit(name, start, form+literal(joint)+"%H", true)
	if rest := name[min(hour.end, len(name)):]; ok && plainJoint.MatchString(joint) && !startsAWord.MatchString(rest) {
		return distinct([]reading{hour, day})
	} else if ok && startsUTC.MatchString(rest) {
		return []reading{hour}
	}
	return []reading{day}
}

// twelveHourClock reads a time such as 6pm or 0630_PM after a day.
func twelveHourClock(name string, day reading, joint string) (reading, bool) {
	for _, form := range clockForms {
		for _, gap := range []string{"", "_", "-", " "} {
			pattern := day.pattern + literal(joint) + strings.Replace(form, "%H", "%I", 1) + literal(gap) + "%p"
			clock, ok := fit(name, day.start, pattern, true)
			if ok && endsAWord.MatchString(name[clock.end:]) { // pm25 is dust
				return clock, true
			}
		}
	}
	return reading{}, false
}

// judgeClock decides whether the digits after a day are a time of day, and how sure that is.
func judgeClock(name string, day, clock reading, joint, form string) []reading {
	rest := name[clock.end:]
	isLabelled := strings.ContainsAny(joint, "T") || joint == ""
	isUsual := plainJoint.MatchString(joint) && !slices.Contains(doubtfulClockForms, form)
	zoned, hasZone := fit(name, clock.start, clock.pattern+"%z", false)
	isWestern := startsAMinus.MatchString(rest) && isLabelled && hasField(form, "S") // T0600-0700 is a range
	hasZone = hasZone && (startsAZone.MatchString(rest) || isWestern)
	finer, hasFraction := withFraction(name, clock)
	switch {
	case hasFraction && finer.time != clock.time:
		return []reading{finer.doubted(), clock} // the digits may as well count files
	case hasZone && zoned.time != clock.time:
		return []reading{zoned.doubted()}
	case startsUTC.MatchString(rest):
		isBareHour := form == "%H" && !isLabelled && !strings.ContainsAny(rest[:1], "zZ")
		clock.doubtful = clock.doubtful || !isUsual || isBareHour
		return []reading{clock}
	case form == "%H" && startsAWord.MatchString(rest) && !isLabelled && !strings.ContainsAny(rest[:1], "hH"):
		return []reading{day} // a tile or a resolution, such as h18v04 or 10m
	case form == "%H" && startsAWord.MatchString(rest) && !isUsual:
		return []reading{day}
	case startsAUnit.MatchString(rest) && joint != "" && !strings.ContainsAny(rest[:1], "hH"):
		return []reading{day.doubted()}
	case startsAWord.MatchString(rest) && joint != "", form == "%H" && !isLabelled:
		// Two digits that stand apart are as often a version or a band as an hour.
		return distinct([]reading{clock.doubted(), day})
	}
	clock.doubtful = clock.doubtful || !isUsual
	return []reading{clock}
}

// withFraction reads the digits after a clock's seconds as their fraction, with the zone that follows.
func withFraction(name string, clock reading) (reading, bool) {
	rest := name[clock.end:]
	if !strings.HasSuffix(clock.pattern, "%S") || !startsAFraction.MatchString(rest) {
		return reading{}, false
	}
	if next := readingsAt(name, clock.end+1); next != nil && hasField(next[0].pattern, "dj") {
		return reading{}, false
	}
	finer, ok := fit(name, clock.start, clock.pattern+literal(rest[:1])+"%f", false)
	if ok && startsAZone.MatchString(name[finer.end:]) {
		return fit(name, clock.start, finer.pattern+"%z", false)
	}
	return finer, ok
}
