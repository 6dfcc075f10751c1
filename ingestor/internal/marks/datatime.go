package marks

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/ingestor/frame"
	"github.com/firecube/firecube/ingestor/host"
)

type dataTime struct {
	Column string `option:"column" help:"The column of a table that holds the times. The default is the first of a date or time type."`

	product *host.Abilities
}

// Join notes the product, which the times are read with.
func (d *dataTime) Join(peers host.Peers) { d.product = peers.Product }

// timeOptions are asked of each call's context, since a run may gain remembered ones after its start.
func timeOptions(ctx ingestor.Context) (times cf.TimeOptions, err error) {
	options := ctx.Options()
	own := map[string]any{"time_dim": options["time_dim"], "time_from": options["time_from"]}
	err = host.DecodeOptions("data_time", own, &times)
	return times, err
}

func (d *dataTime) Mark(ctx ingestor.Context, item ingestor.Item) (string, error) {
	dates, err := d.dates(ctx, item)
	if err != nil {
		return "", err
	}
	if len(dates) == 0 { // an item with no rows is past no mark
		return "", nil
	}
	return slices.Max(dates) + " " + item.Name, nil
}

func (d *dataTime) dates(ctx ingestor.Context, item ingestor.Item) (dates []string, err error) {
	if d.product.Time != nil {
		step, err := d.product.Time(ctx, item)
		return []string{step.UTC().Format(sortable)}, err
	}
	data, err := host.Read(ctx, d.product, item)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, data.Close()) }()
	if data.Table != nil {
		return d.tableDates(data.Table)
	}
	times, err := timeOptions(ctx)
	if err != nil {
		return nil, err
	}
	if dates, err = groupDates(times, data.Dataset, item.Name); dates == nil && err == nil {
		err = errors.New("it has no time to take a mark from; add --time-from")
	}
	return dates, err
}

// groupDates returns nil if there is no time axis at all.
func groupDates(
	times cf.TimeOptions, group *ingestor.Dataset, name string, parents ...*ingestor.Dataset,
) (dates []string, err error) {
	axis, err := times.FindAxis(group, name, parents...)
	if axis != nil {
		dates = []string{}
		for _, t := range axis.Times {
			date := axis.Calendar.Date(t)
			dates = append(dates, fmt.Sprintf("%04d-%02d-%02dT%02d:%02d:%02d.%09d",
				date.Year, date.Month, date.Day, date.Hour, date.Minute, date.Second, date.Nanosecond))
		}
	}
	for _, child := range group.Groups {
		below, failed := groupDates(times, child, name, append(parents, group)...)
		dates, err = append(dates, below...), errors.Join(err, failed)
	}
	if len(dates) > 0 { // time_from need not fit every group
		err = nil
	}
	return dates, err
}

func (d *dataTime) tableDates(table array.RecordReader) ([]string, error) {
	column := slices.IndexFunc(table.Schema().Fields(), func(field arrow.Field) bool {
		return (d.Column == "" || strings.EqualFold(field.Name, d.Column)) && frame.IsTime(field.Type)
	})
	var latest time.Time
	for table.Next() {
		rows := table.RecordBatch()
		if rows.NumRows() == 0 {
			continue
		}
		if column < 0 {
			return nil, errors.New("it has no column of dates or times to take a mark from; check data_time.column")
		}
		if _, last, found := frame.TimeRange(rows.Column(column)); found && last.After(latest) {
			latest = last
		}
	}
	if latest.IsZero() {
		return nil, table.Err()
	}
	return []string{latest.UTC().Format(sortable)}, table.Err()
}
