package delimited

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"
)

// dayOrder says how to read a date such as 03/04/2024. A table's log keeps these words.
type dayOrder string

const (
	orderUnknown dayOrder = ""
	dayFirst     dayOrder = "date_format=dmy"
	monthFirst   dayOrder = "date_format=mdy"
	// noDates is a column in which such values are text among other text.
	noDates dayOrder = "text"
)

var (
	errDayOrMonth = errors.New("may have the day or the month first, and no date in the column tells; " +
		"set date_format=dmy or date_format=mdy")
	errShortYear = errors.New("has a year of two digits; set date_format to dmy, mdy or a pattern such as %y/%m/%d, " +
		"or keep the column as text with column_types")
)

// dateSurvey is what a column's own dates say of their order.
type dateSurvey struct {
	shown dayOrder
	// doubt is set if none shows an order, and some need one.
	doubt error
	// separator stands between day and month.
	separator string
}

func (d dateSurvey) topic(column string) string {
	return "dates with " + d.separator + " in " + strings.ToLower(column)
}

// findOrder goes by the column's own dates, or else by those of the same column in the series.
func (c *column) findOrder() (dayOrder, error) {
	if given := c.file.settings.order; given != orderUnknown {
		return given, nil
	}
	own, err := c.surveyDates()
	switch {
	case err != nil:
		return orderUnknown, fmt.Errorf("cannot be told from the rest of the column: %w", err)
	case own.shown == noDates || own.shown == orderUnknown && own.doubt != errDayOrMonth:
		return cmp.Or(own.shown, dayFirst), own.doubt
	}
	order, topic := own.shown, own.topic(c.name)
	if order == orderUnknown && own.separator == "." {
		order = dayFirst // hardly anybody writes the month first with dots
	} else if order == orderUnknown {
		order = dayOrder(c.file.askSeries(topic, func(other *file, _ *scanner) string { return c.orderIn(other, topic) }))
	}
	if order == orderUnknown {
		return order, own.doubt
	}
	if err := c.file.Series.Note(topic, string(order), own.shown == orderUnknown); err != nil {
		return order, fmt.Errorf("is in doubt: %w; ingest each kind of file on its own, with its date_format", err)
	}
	return order, nil
}

// orderIn returns the order that this column has in another file, if that shows one.
func (c *column) orderIn(f *file, topic string) string {
	other, err := findColumn(f.written(), "", c.name)
	if err != nil {
		return ""
	}
	if dates, err := other.surveyDates(); err == nil && dates.shown != noDates && dates.topic(c.name) == topic {
		return string(dates.shown)
	}
	return ""
}

// surveyDates reads the column from the top until a date tells day from month.
func (c *column) surveyDates() (survey dateSurvey, err error) {
	s, err := c.file.scan()
	if err != nil {
		return survey, err
	}
	defer s.close()
	previous := ""
	for b, err := range s.blocks {
		if err != nil {
			return survey, err
		}
		for _, at := range s.unwrapAll(b.text, b.fields(c.index)) {
			text := at.In(b.text)
			sameDay := len(previous) > 7 && string(text[:min(len(text), 10)]) == previous
			if sameDay || isMissing(text) || c.isNull(text, 0) {
				continue
			}
			value := string(text)
			if previous = value[:min(len(value), 10)]; survey.add(value) {
				return survey, nil
			}
		}
		blocks.Put(b)
	}
	return survey, nil
}

// add reports whether a value settles the order.
func (d *dateSurvey) add(value string) bool {
	shape := shapeOfTime(value)
	if shape.layout != "" && shape.swapped == "" && !shape.shortYear {
		return false
	}
	if at := strings.IndexAny(value, "-/."); at >= 0 {
		d.separator = value[at : at+1]
	}
	asDay, dayErr := parseLayout(shape.layout, value)
	asMonth, monthErr := parseLayout(shape.swapped, value)
	switch {
	case dayErr != nil && monthErr != nil:
		d.shown, d.doubt = noDates, nil
	case shape.shortYear:
		d.doubt = errShortYear
	case monthErr != nil:
		d.shown, d.doubt = dayFirst, nil
	case dayErr != nil:
		d.shown, d.doubt = monthFirst, nil
	case !asDay.Equal(asMonth) && d.doubt == nil:
		d.doubt = errDayOrMonth
	}
	return d.shown != orderUnknown
}

// parseLayout also takes 24:00, with which data loggers end a day.
func parseLayout(layout, text string) (time.Time, error) {
	at, err := time.ParseInLocation(layout, text, time.UTC)
	if err != nil && strings.Contains(text, "24:00") {
		start, err := time.ParseInLocation(layout, strings.Replace(text, "24:00", "00:00", 1), time.UTC)
		if hour, minute, second := start.Clock(); err == nil && hour+minute+second+start.Nanosecond() == 0 {
			return start.AddDate(0, 0, 1), nil
		}
	}
	return at, err
}
