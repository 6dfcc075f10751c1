package delimited

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
)

// These say how to read a date such as 03/04/2024.
const (
	dayFirst   = "date_format=dmy"
	monthFirst = "date_format=mdy"
	// noDates is a column in which such values are text among other text.
	noDates = "text"
)

var (
	errDayOrMonth = errors.New("may have the day or the month first, and no date in the column tells; " +
		"add --date-format dmy or --date-format mdy")
	errShortYear = errors.New("has a year of two digits; set --date-format to dmy, mdy or a pattern " +
		"such as %y/%m/%d, or keep the column as text with --column-types")
)

// findOrder goes by the options, by the column's own dates, or else by those of the same column in the series.
func (c *column) findOrder() (string, error) {
	if c.file.settings.order != "" {
		return c.file.settings.order, nil
	}
	s, err := c.file.open()
	if err != nil {
		return "", err
	}
	defer s.Close()
	own := c.surveyDates(s)
	if own.topic == "" || own.doubt == errShortYear {
		return cmp.Or(own.likely, dayFirst), own.doubt
	}
	return c.file.settle(own, func(other *scanner) finding {
		if same, err := findColumn(other.written(), "", c.name); err == nil {
			return same.surveyDates(other)
		}
		return finding{}
	})
}

// surveyDates reads the column from the top until a date tells day from month. With no topic, none needs telling.
func (c *column) surveyDates(s *scanner) (found finding) {
	previous := ""
	for b, err := range s.blocks {
		if err != nil {
			return finding{doubt: fmt.Errorf("cannot be told from the rest of the column: %w", err)}
		}
		for row := range b.rows() {
			text := c.peek(b, row)
			day := text[:min(len(text), len("03/04/2024"))]
			if string(day) == previous || isMissing(text) || c.isNull(text, 0) {
				continue
			}
			previous = string(day)
			if found.addDate(string(text), c.name) {
				return found
			}
		}
		blocks.Put(b)
	}
	return found
}

// addDate reports whether a value settles the order.
func (f *finding) addDate(value, column string) bool {
	shape := shapeOfTime(value)
	asDay, dayErr := parseLayout(shape.layout, value)
	asMonth, monthErr := parseLayout(shape.swapped, value)
	separator := value[max(0, strings.IndexAny(value, "-/.")):][:1]
	topic := "dates with " + separator + " in " + strings.ToLower(column)
	switch {
	case shape.layout != "" && shape.swapped == "" && !shape.shortYear: // The year or the month's name tells.
	case dayErr != nil && monthErr != nil:
		*f = finding{likely: noDates}
	case shape.shortYear:
		f.doubt = errShortYear
	case monthErr != nil:
		*f = finding{topic: topic, shown: dayFirst}
	case dayErr != nil:
		*f = finding{topic: topic, shown: monthFirst}
	case asDay.Equal(asMonth) || f.doubt != nil:
	case separator == ".": // Hardly anybody writes the month first with dots.
		*f = finding{topic: topic, likely: dayFirst}
	default:
		*f = finding{topic: topic, doubt: errDayOrMonth}
	}
	return f.shown != "" || f.likely == noDates
}
