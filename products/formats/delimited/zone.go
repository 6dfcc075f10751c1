package delimited

import (
	"cmp"
	"errors"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
)

var (
	errSkippedHour = errors.New("is skipped when the clocks go forward; mend it, or, only if the file's clock " +
		"never changes to summer time, give --timezone as a fixed offset")
	errRepeatedHour = errors.New("comes twice in this timezone, and the order of the rows does not tell which " +
		"is meant; add its offset in the file or, if the file has that hour only once, set " +
		"--repeated-hour first or --repeated-hour second")
)

// momentsOf returns the moments, in order, at which a zone's clocks show wall, which is given in UTC.
func momentsOf(wall time.Time, zone *time.Location) (moments []time.Time) {
	for _, shift := range []time.Duration{-24 * time.Hour, 24 * time.Hour} {
		_, offset := wall.Add(shift).In(zone).Zone()
		moment := wall.Add(-time.Duration(offset) * time.Second).In(zone)
		if _, actual := moment.Zone(); actual == offset && (moments == nil || !moments[0].Equal(moment)) {
			moments = append(moments, moment)
		}
	}
	return moments
}

// inZone returns the moment that a local time names, in a row that is counted from the top of the table.
func (c *column) inZone(wall time.Time, row int) (time.Time, error) {
	moments := momentsOf(wall, c.zone)
	if len(moments) == 0 {
		return wall, errSkippedHour
	} else if len(moments) == 1 {
		return moments[0], nil
	}
	isSecond, settled := c.secondPasses()[row]
	if !settled && c.file.Options.RepeatedHour == "" {
		return wall, errRepeatedHour
	}
	return moments[oneIf(isSecond || !settled && c.file.Options.RepeatedHour == "second")], nil
}

// findSecondPasses reads the column as it is written. It tells, for each row in
// a repeated hour that the order settles, whether it lies in the second pass.
func (c *column) findSecondPasses() map[int]bool {
	local := Source{Open: c.file.Open, Options: c.file.Options, Series: c.file.Series}
	local.Options.Timezone, local.Options.RepeatedHour, local.Options.Columns = "", "", []string{c.name}
	records, err := local.Records()
	if err != nil {
		return nil // The read that asks will meet the same fault.
	}
	defer records.Release()
	isSecond := map[int]bool{}
	var hour []localRow
	var before time.Time
	sharedTimes := false
	for first := 0; records.Next(); first += int(records.RecordBatch().NumRows()) {
		times, isTime := records.RecordBatch().Column(0).(*array.Timestamp)
		for row := 0; isTime && row < times.Len(); row++ {
			wall := times.Value(row).ToTime(times.DataType().(*arrow.TimestampType).Unit)
			if times.IsValid(row) && len(momentsOf(wall, c.zone)) == 2 {
				hour = append(hour, localRow{first + row, wall})
			} else if times.IsValid(row) {
				sharedTimes = sharedTimes || wall.Equal(before)
				settleHour(isSecond, before, hour, wall, sharedTimes)
				hour, before = nil, wall
			}
		}
	}
	settleHour(isSecond, before, hour, time.Time{}, sharedTimes)
	return isSecond
}

type localRow struct {
	row  int
	wall time.Time
}

// settleHour finds where the clocks go back: the one step that runs against the times before and after the hour.
// Two equal times are such a step, unless other rows share their times too, as those of several stations do.
func settleHour(isSecond map[int]bool, before time.Time, hour []localRow, after time.Time, sharedTimes bool) {
	if len(hour) == 0 {
		return
	}
	first, last := hour[0].wall, hour[len(hour)-1].wall
	before, after = cmp.Or(before, first), cmp.Or(after, last)
	backward := before.Compare(after)
	var turns []int
	for i := 1; i < len(hour); i++ {
		if step := hour[i].wall.Compare(hour[i-1].wall); step == backward || step == 0 && !sharedTimes {
			turns = append(turns, i)
		}
	}
	if backward != 0 && len(turns) == 1 && first.Compare(before) != backward && after.Compare(last) != backward {
		for i, r := range hour {
			isSecond[r.row] = (i >= turns[0]) == after.After(before)
		}
	}
}
