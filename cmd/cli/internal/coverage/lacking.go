package coverage

import (
	"time"

	"github.com/firecube/firecube/ingestor/cf"
)

// Lacking returns the first and the last time that a gap lacks.
func (c *Coverage) Lacking(g Gap) (first, last cf.Time) {
	switch {
	case g.Missing == 0:
		return g.From.Add(time.Second), g.To.Add(-time.Second)
	case c.rhythm.monthly:
		months := int(c.rhythm.stepAfter(g.From))
		return c.addMonths(g.From, months), c.addMonths(g.To, -months)
	}
	step := time.Duration(g.Seconds / float64(g.Missing+1) * float64(time.Second))
	return g.From.Add(step), g.To.Add(-step)
}

func (c *Coverage) addMonths(t cf.Time, months int) cf.Time {
	const shortestMonth = 28
	date := c.Calendar.Date(t)
	month := date.Month - 1 + months
	years := (month - (month%12+12)%12) / 12
	date.Year, date.Month, date.Day = date.Year+years, month-12*years+1, min(date.Day, shortestMonth)
	moved, _ := c.Calendar.Time(date) // Every month has that day.
	return moved
}
