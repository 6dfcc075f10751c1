package regular

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/templates/cube/timeline"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func parseTimes(calendar cf.Calendar, list string) (times timeline.Times) {
	for text := range strings.FieldsSeq(list) {
		times = append(times, must(calendar.Parse(text)))
	}
	return times
}

func spellTimes(calendar cf.Calendar, times timeline.Times) (texts []string) {
	for _, time := range times {
		texts = append(texts, calendar.Format(time))
	}
	return texts
}

func every(months int) Options { return Options{TimeStep: Step{Months: months}} }

func TestSlotsOfMonthsLieWhereTheProducerDatesThem(t *testing.T) {
	for name, c := range map[string]struct {
		calendar cf.Calendar
		months   int
		// The input has the first and the last of these.
		slots string
	}{
		"first days":      {cf.Standard, 1, "2023-12-01 2024-01-01 2024-02-01 2024-03-01"},
		"a time of day":   {cf.Standard, 1, "2024-01-15T06:00 2024-02-15T06:00 2024-03-15T06:00"},
		"last days":       {cf.Standard, 1, "2023-11-30 2023-12-31 2024-01-31 2024-02-29 2024-03-31"},
		"the 30th":        {cf.Standard, 1, "2023-01-30 2023-02-28 2023-03-30"},
		"middles":         {cf.Standard, 1, "2024-01-16T12:00 2024-02-15T12:00 2024-03-16T12:00 2024-04-16"},
		"no leap day":     {cf.NoLeap, 1, "2024-01-16T12:00 2024-02-15 2024-03-16T12:00 2024-04-16"},
		"360 days":        {cf.Day360, 1, "2000-01-16 2000-02-16 2000-03-16"},
		"before 1970":     {cf.Standard, 1, "1969-11-01 1969-12-01 1970-01-01"},
		"the reform":      {cf.Standard, 1, "1582-09-01 1582-10-01 1582-11-01"},
		"after the gap":   {cf.Standard, 1, "1582-09-20 1582-10-20 1582-11-20"},
		"seasons":         {cf.Standard, 3, "2023-12-01 2024-03-01 2024-06-01"},
		"years":           {cf.Standard, 12, "2023-01-01 2024-01-01 2025-01-01"},
		"mid-years":       {cf.Standard, 12, "2022-07-02T12:00 2023-07-02T12:00 2024-07-02"},
		"from a leap day": {cf.Standard, 12, "2020-02-29 2021-02-28 2022-02-28"},
		"the first years": {cf.Standard, 12, "0001-01-01 0002-01-01 0003-01-01"},
		"centuries":       {cf.NoLeap, 1200, "0100-01-01 0200-01-01 0300-01-01"},
	} {
		t.Run(name, func(t *testing.T) {
			want := parseTimes(c.calendar, c.slots)
			ends := timeline.Times{want[0], want.Last()}
			grid := must(every(c.months).Grid(Axis{Calendar: c.calendar, Incoming: ends}))
			if got := must(grid.In(c.calendar).Covering(ends)); !slices.Equal(got, want) {
				t.Errorf("got %v, want %s", spellTimes(c.calendar, got), c.slots)
			}
		})
	}
}

// The 30th of April is a last day and also a 30th, and only a later month tells which.
func TestALaterMonthSettlesWhatTheFirstLeftOpen(t *testing.T) {
	april := parseTimes(cf.Standard, "2024-04-30")
	first := must(every(1).Grid(Axis{Calendar: cf.Standard, Incoming: april}))
	for may, otherJuly := range map[string]string{"2024-05-30": "2024-07-31", "2024-05-31": "2024-07-30"} {
		second, third := parseTimes(cf.Standard, may), parseTimes(cf.Standard, otherJuly)
		grid := must(Options{}.Grid(Axis{Grid: first, Calendar: cf.Standard, Stored: april, Incoming: second}))
		if !grid.In(cf.Standard).Has(second[0]) {
			t.Errorf("%s is no slot", may)
		}
		stored := timeline.Union(april, second)
		grid = must(Options{}.Grid(Axis{Grid: grid, Calendar: cf.Standard, Stored: stored, Incoming: third}))
		if _, err := grid.In(cf.Standard).Slot(third[0], 0); err == nil {
			t.Errorf("after %s, %s is a slot", may, otherJuly)
		}
	}
}

func TestBoundsAndToleranceOfMonths(t *testing.T) {
	options := every(1)
	options.TimeStart, options.TimeEnd = "2024-01-01", "2024-03-20"
	slots := must(options.Grid(Axis{Calendar: cf.Standard})).In(cf.Standard)
	for text, want := range map[string]string{
		"2024-01-31T12:00": "2024-02-01T00:00:00",
		"2024-03-02":       "2024-03-01T00:00:00",
		"2024-02-03":       "off the axis",
		"2023-12-01":       "before the axis",
		"2024-04-01":       "ends at 2024-03-01",
	} {
		slot, err := slots.Slot(must(cf.Standard.Parse(text)), Duration(24*time.Hour))
		got := cf.Standard.Format(slot)
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, want) {
			t.Errorf("%s gives %q, want %q", text, got, want)
		}
	}
}

func TestEveryGridOfMonthsAscendsAndKnowsItsSlots(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	calendars := []cf.Calendar{cf.Standard, cf.ProlepticGregorian, cf.Julian, cf.NoLeap, cf.AllLeap, cf.Day360}
	// Grids begin near the start of the era, the Gregorian reform and the epoch.
	years := []int{1, 1582, 1970}
	for range 2000 {
		calendar := calendars[random.IntN(len(calendars))]
		newYear, _ := calendar.Time(cf.Date{Year: years[random.IntN(len(years))], Month: 1, Day: 1})
		origin := newYear.Add(time.Duration(random.IntN(2*365)) * 12 * time.Hour)
		axis := Axis{Calendar: calendar, Incoming: timeline.Times{origin}}
		slots := must(every(1 + random.IntN(24)).Grid(axis)).In(calendar)
		if !slots.Has(origin) {
			t.Fatalf("%s, %+v: the origin is no slot", calendar, slots.Grid)
		}
		for number := int64(-15); number < 15; number++ {
			at := slots.at(number)
			if at >= slots.at(number+1) || slots.floor(at) != number || slots.floor(at-1) != number-1 {
				t.Fatalf("%s, %+v: slot %d, at %s, is out of order", calendar, slots.Grid, number, slots.spell(at))
			}
		}
	}
}
