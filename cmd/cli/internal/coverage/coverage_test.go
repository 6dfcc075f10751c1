package coverage

import (
	"fmt"
	"strings"
	"testing"

	"github.com/firecube/firecube/ingestor/cf"
)

func parse(t *testing.T, calendar cf.Calendar, format, fields string) (times []cf.Time) {
	for field := range strings.FieldsSeq(fields) {
		moment, err := calendar.Parse(fmt.Sprintf(format, field))
		if err != nil {
			t.Fatal(err)
		}
		times = append(times, moment)
	}
	return times
}

func spellGaps(c *Coverage) string {
	var gaps []string
	for _, gap := range c.Gaps {
		gaps = append(gaps, fmt.Sprint(gap.After, " ", gap.Missing))
	}
	return strings.Join(gaps, ", ")
}

func TestGapsFollowTheRhythm(t *testing.T) {
	for _, c := range []struct {
		name                      string
		calendar                  cf.Calendar
		format, times, step, gaps string
	}{
		{"one time", cf.Standard, "2024-%s", "01-01", "", ""},
		{"daily", cf.Standard, "2024-%s", "02-27 02-28 03-01 03-02", "P1D", "2024-02-28T00:00:00 1"},
		{"no leap day to miss", cf.NoLeap, "2024-%s", "02-27 02-28 03-01 03-02", "P1D", ""},
		{"30 February", cf.Day360, "2024-%s", "02-27 02-28 03-01 03-02", "P1D", "2024-02-28T00:00:00 2"},
		{"mostly missing", cf.Standard, "2024-01-%s", "01 02 04 06", "P1D", "2024-01-02T00:00:00 1, 2024-01-04T00:00:00 1"},
		{"middles of months", cf.Standard, "2023-%s", "01-16T12:00 02-15 03-16T12:00 06-16", "P1M", "2023-03-16T12:00:00 2"},
		{"ends of months", cf.Standard, "2023-%s", "01-31 02-28 03-31 04-30", "P1M", ""},
		{"years", cf.Standard, "%s-01-01", "2019 2020 2021 2023", "P1Y", "2021-01-01T00:00:00 1"},
		{"eight days that restart each year", cf.Standard, "%s", "2022-12-03 2022-12-11 2022-12-19 2022-12-27 2023-01-01 2023-01-09 2023-01-17", "P8D", ""},
		{"a clock that jitters", cf.Standard, "2024-01-01T00:%s", "00:02 05:00 10:00 14:58 25:01 30:01", "PT5M", "2024-01-01T00:14:58 1"},
		{"scattered", cf.Standard, "2024-01-%s", "01T00:00 01T00:07 01T00:52 01T01:10 01T02:41 01T03:13 01T04:19 09T00:00", "", "2024-01-01T04:19:00 0"},
	} {
		got := Of("time", c.calendar, parse(t, c.calendar, c.format, c.times), nil)
		if got.Step != c.step || spellGaps(got) != c.gaps {
			t.Errorf("%s: step %q and gaps %q, want %q and %q", c.name, got.Step, spellGaps(got), c.step, c.gaps)
		}
	}
}

func TestEmptyStepsAreGapsOnlyBetweenData(t *testing.T) {
	got := Of("time", cf.Standard, parse(t, cf.Standard, "2024-01-%s", "01 02 03 04 05"), func(i int) bool { return i == 1 || i == 3 })
	if got.Start != "2024-01-02T00:00:00" || got.End != "2024-01-04T00:00:00" || got.Vacant != 3 || spellGaps(got) != "2024-01-02T00:00:00 1" {
		t.Errorf("got %+v", got)
	}
}

func TestSpansLeaveGapsOnlyWhereNoneReaches(t *testing.T) {
	day := parse(t, cf.Standard, "2024-01-%s", "01 02 03 04 05 06 07 08 09")
	got := OfSpans("time", [][2]cf.Time{{day[7], day[8]}, {day[0], day[4]}, {day[1], day[2]}}, day[:3])
	if got.End != "2024-01-09T00:00:00" || spellGaps(got) != "2024-01-05T00:00:00 2" {
		t.Errorf("got %+v", got)
	}
}

func TestASeriesThatChangesItsStepIsJudgedByEach(t *testing.T) {
	var times []cf.Time
	for minute := int64(0); minute < 3000; minute += 15 {
		if hourly := minute < 2400; (!hourly || minute%60 == 0) && minute != 1200 && minute != 2700 {
			times = append(times, cf.Time{Seconds: 60 * minute})
		}
	}
	got := Of("time", cf.Standard, times, nil)
	if want := "1970-01-01T19:00:00 1, 1970-01-02T20:45:00 1"; spellGaps(got) != want || got.Rhythm() != "lately every 15 min" {
		t.Errorf("%s with the gaps %s, want %s", got.Rhythm(), spellGaps(got), want)
	}
}
