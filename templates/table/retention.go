package table

import (
	"maps"
	"slices"

	"github.com/firecube/firecube/chunkmanager"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/ingestor/engine/contract"
	"github.com/firecube/firecube/ingestor/frame"
)

// calendar is that of every table's times.
const calendar = cf.ProlepticGregorian

// times returns those that a part spans. It reports false if none of its rows has a time.
func (p *partFile) times() (cf.TimeRange, bool) {
	held, err := calendar.ParseRange(p.TimeMin, p.TimeMax)
	return held, err == nil && p.TimeMin != ""
}

// Newest makes the template a contract.Retainer.
func (t *Template) Newest(job *contract.Job) (cf.Time, cf.Calendar, error) {
	stored, err := load(job.State())
	if err != nil {
		return cf.Missing, calendar, err
	}
	if stored.layout.timeOf(stored.schema) < 0 && extentOf(stored.parts).Rows > 0 {
		return cf.Missing, calendar, contract.ErrNoTimes
	}
	newest := cf.Missing
	for _, p := range stored.parts {
		if held, dated := p.times(); dated {
			newest = contract.Later(newest, held.Last)
		}
	}
	return newest, calendar, nil
}

// Around reads only the parts that reach across an end of the period.
func (t *Template) Around(job *contract.Job, period cf.TimeRange) (*contract.Surroundings, error) {
	c, err := t.begin(job, nil, nil)
	if err != nil {
		return nil, err
	}
	data, within := contract.NewSurroundings(period), map[int64]bool{}
	var crossing []*partFile
	for _, p := range c.parts {
		held, dated := p.times()
		if !dated {
			continue
		}
		starts, ends := data.Add(held.First), data.Add(held.Last)
		if starts && ends {
			for _, share := range p.Items {
				within[share.Item] = true
			}
		} else if overlap(held, period) {
			crossing = append(crossing, p)
		}
	}
	err = c.eachTime(crossing, func(_ *partFile, _ int, item int64, time cf.Time) {
		if data.Add(time) {
			within[item] = true
		}
	})
	data.Items = len(within)
	return data, err
}

func overlap(a, b cf.TimeRange) bool {
	return a.First.Compare(b.Last) <= 0 && a.Last.Compare(b.First) >= 0
}

// eachTime visits the rows of some parts that have a time.
func (c *change) eachTime(parts []*partFile, visit func(p *partFile, row int, item int64, time cf.Time)) error {
	from, column := &opener{job: c.job, upcoming: parts}, c.layout.timeOf(c.schema)
	for _, p := range parts {
		err := c.scanColumns(from, p, []int{column}, func(f frame.Frame, start int) {
			at, row := frame.Times(f.Columns[0].Array), 0
			for _, share := range frame.SliceShares(p.Items, start, start+f.Len) {
				for end := row + share.Rows; row < end; row++ {
					if f.Columns[0].IsValid(row) {
						visit(p, start+row, share.Item, cf.FromGo(at(row)))
					}
				}
			}
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// noteAged amends the records of the items whose old rows were dropped, and returns how many rows those are.
// until has the last such time of each.
func (c *change) noteAged(records map[int64]*chunkmanager.Item, until map[int64]cf.Time) (rows int64) {
	lost, left := c.countDropped()
	for _, number := range slices.Sorted(maps.Keys(until)) {
		record := *records[number]
		record.Aged = chunkmanager.Aged{Until: calendar.Format(until[number]), Wholly: left[number] == 0}
		c.records, rows = append(c.records, record), rows+lost[number]
	}
	return rows
}

// ageing is what the cutoff has done to the rows of one item.
type ageing struct {
	// until is the last time that was left out, or cf.Missing.
	until cf.Time
	kept  int
}

// withoutOld returns the rows that are not before the cutoff. One with no time is never old.
func (c *change) withoutOld(f frame.Frame, a *ageing) (frame.Frame, error) {
	if c.job.Cutoff == nil {
		return f, nil
	}
	column := c.layout.timeOf(c.schema)
	if column < 0 || !frame.IsTime(f.Columns[column].DataType()) {
		a.kept += f.Len
		return f, nil
	}
	times := f.Columns[column]
	at, rows := frame.Times(times.Array), make([]int32, 0, f.Len)
	for row := range f.Len {
		if time := cf.FromGo(at(row)); times.IsValid(row) && time.Compare(*c.job.Cutoff) < 0 {
			a.until = contract.Later(a.until, time)
		} else {
			rows = append(rows, int32(row))
		}
	}
	a.kept += len(rows)
	if len(rows) == f.Len {
		return f, nil
	}
	return f.Take(c.job.Context, rows)
}
