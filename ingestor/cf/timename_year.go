package cf

import (
	"regexp"
)

// This file reads a year, or a month before its year, from a name that has no other date.

var (
	digitRun = regexp.MustCompile(`\d+`)
	// namesAPlace ends in a label of a tile, a system, a size or a version.
	namesAPlace = regexp.MustCompile(`(?i)(^|[^a-z])([bcehnprstvwxz]|(epsg|srid|tile|row|col|path|zone|id|band)[-_]?)$`)
	// dividesAYear finds what may be a part of a year: a small number, a season, or a month that was not read.
	dividesAYear = regexp.MustCompile(`(?i)(^|[^a-z0-9])(` +
		`(m|d|w|q|h|doy|day|week|month|dek|dekad|pentad)?\d{1,3}|djf|mam|jja|son|spring|summer|autumn|fall|winter|` +
		`jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|` +
		`sep(t|tember)?|oct(ober)?|nov(ember)?|dec(ember)?` +
		`)([^a-z0-9]|$)`)
	monthBeforeYear = regexp.MustCompile(`(Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]*[-_]?\d{4}`)
	monthFirst      = regexp.MustCompile(`(?:^|[^A-Za-z0-9])(\d\d)([-_.])\d{4}`)
	versionNumber   = regexp.MustCompile(`(?i)(^|[^a-z0-9])v\d+([._]\d{1,2})*([^0-9]|$)`)
)

// monthFirstIn reads 03-2024, whose first number may as well be a tile.
func monthFirstIn(name string) [][]reading {
	if at := monthFirst.FindStringSubmatchIndex(name); at != nil {
		if month, ok := fit(name, at[2], "%m"+name[at[4]:at[5]]+"%Y", false); ok {
			return [][]reading{{month.doubted()}}
		}
	}
	return nil
}

// yearsIn reads the years of a name in which nothing could be a part of a year.
func yearsIn(name string) [][]reading {
	if dividesAYear.MatchString(versionNumber.ReplaceAllString(name, "_")) || monthBeforeYear.MatchString(name) {
		return nil
	}
	var years [][]reading
	for _, at := range digitRun.FindAllStringIndex(name, -1) {
		before, after := name[:at[0]], name[at[1]:]
		year, ok := fit(name, at[0], "%Y", false)
		isLabelled := namesAPlace.MatchString(before) || labelsTheFile.MatchString(before)
		if !ok || isLabelled || startsAWord.MatchString(after) {
			continue
		}
		// Later numbers are mostly sizes and codes, such as 2048 and 2056, except in projections.
		if n := year.time.Go().Year(); n >= 1900 && (n < 2040 || n%5 == 0 && n <= 2100) {
			years = append(years, []reading{year})
		}
	}
	return years
}
