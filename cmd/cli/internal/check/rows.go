package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/firecube/firecube/chunkmanager"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/ingestor/engine/contract"
	"github.com/firecube/firecube/ingestor/frame"
	"github.com/firecube/firecube/storage"
	"github.com/firecube/firecube/templates/table"
	"github.com/firecube/firecube/templates/table/part"
)

// rows reads a table. A table has no steps, so its values are judged item by item.
type rows struct {
	*table.Description
	store storage.Store
	// time is the column that dates the rows, or -1.
	time    int
	records map[int64]*chunkmanager.Item
}

// extent is the times of some of an item's rows.
type extent struct {
	item        int64
	first, last cf.Time
}

func (r *rows) filesOf(item int64) []string {
	if record := r.records[item]; record != nil {
		return []string{record.URI}
	}
	return nil
}

// visitor is given some columns of rows that one item holds.
type visitor func(item int64, values []arrow.Array) error

// scan visits some columns of a part, for each stretch of rows that one item has in a row group.
func (r *rows) scan(ctx context.Context, p table.Part, columns []int, visit visitor) (err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("%s: %w", p.Key, err)
		}
	}()
	object, err := r.store.Open(ctx, p.Key)
	if err != nil {
		return fmt.Errorf("%w; unless a run was replacing it, `firecube parquet validate` says more", err)
	}
	defer object.Close()
	reader, err := part.NewReader(object, object.Size())
	if err != nil {
		return err
	}
	if reader.Rows() != p.Rows || len(reader.Fields) != r.Schema.NumFields() {
		return errors.New("it is not the part that the log describes; `firecube parquet validate` says more")
	}
	for group, start := 0, 0; group < reader.RowGroups(); group++ {
		f, err := reader.ReadColumns(ctx, 1, group, columns)
		if err != nil {
			return err
		}
		row := 0
		for _, share := range frame.SliceShares(p.Items, start, start+f.Len) {
			values := make([]arrow.Array, len(columns))
			for i, column := range f.Columns {
				values[i] = array.NewSlice(column.Array, int64(row), int64(row+share.Rows))
			}
			if err := visit(share.Item, values); err != nil {
				return err
			}
			row += share.Rows
		}
		start += f.Len
	}
	return nil
}

// scanAll visits parts on many workers, and lets one at a time into visit.
func (r *rows) scanAll(ctx context.Context, parts []table.Part, columns []int, visit visitor) error {
	var turn sync.Mutex
	return contract.Parallel(ctx, runtime.GOMAXPROCS(0), len(parts), func(_, i int) error {
		return r.scan(ctx, parts[i], columns, func(item int64, values []arrow.Array) error {
			turn.Lock()
			defer turn.Unlock()
			return visit(item, values)
		})
	})
}

func eachTime(values arrow.Array, visit func(row int, t cf.Time)) {
	at := frame.Times(values)
	for row := 0; at != nil && row < values.Len(); row++ {
		if values.IsValid(row) {
			visit(row, cf.FromGo(at(row)))
		}
	}
}

func (r *rows) distinctTimes(ctx context.Context) ([]cf.Time, error) {
	times := map[cf.Time]bool{}
	err := r.scanAll(ctx, r.Parts, []int{r.time}, func(_ int64, values []arrow.Array) error {
		eachTime(values[0], func(_ int, t cf.Time) { times[t] = true })
		return nil
	})
	return slices.SortedFunc(maps.Keys(times), cf.Time.Compare), err
}

// newestItems returns up to so many items (0 for all) with rows in a range, those whose rows end latest
// first. In a table with no times, the newest are those that were ingested last.
func (r *rows) newestItems(ctx context.Context, within cf.TimeRange, limit int) ([]extent, error) {
	found := map[int64]extent{}
	newest := func() []extent {
		all := slices.SortedFunc(maps.Values(found), func(a, b extent) int {
			return cmp.Or(b.last.Compare(a.last), cmp.Compare(b.item, a.item))
		})
		return all[:min(len(all), cmp.Or(limit, len(all)))]
	}
	parts := slices.Clone(r.Parts)
	slices.SortFunc(parts, func(a, b table.Part) int { return cmp.Compare(b.TimeMax, a.TimeMax) })
	for _, p := range parts {
		if r.time < 0 {
			for _, share := range p.Items {
				found[share.Item] = extent{item: share.Item}
			}
			continue
		}
		held, dated := timesOf(p)
		if !dated || held.First.Compare(within.Last) > 0 || held.Last.Compare(within.First) < 0 {
			continue
		}
		// An older part can bring no newer item, but it may have earlier rows of one.
		if limit > 0 && len(found) >= limit {
			if best := newest(); held.Last.Compare(best[limit-1].last) < 0 && !holdsAny(p, best) {
				continue
			}
		}
		err := r.scan(ctx, p, []int{r.time}, func(item int64, values []arrow.Array) error {
			e, known := found[item]
			eachTime(values[0], func(_ int, t cf.Time) {
				if within.Contains(t) {
					e, known = e.covering(item, t, known), true
				}
			})
			if known {
				found[item] = e
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return newest(), nil
}

func (e extent) covering(item int64, t cf.Time, known bool) extent {
	if !known || t.Compare(e.first) < 0 {
		e.first = t
	}
	if !known || t.Compare(e.last) > 0 {
		e.last = t
	}
	e.item = item
	return e
}

func timesOf(p table.Part) (cf.TimeRange, bool) {
	held, err := cf.ProlepticGregorian.ParseRange(p.TimeMin, p.TimeMax)
	return held, err == nil && p.TimeMin != ""
}

func holdsAny(p table.Part, items []extent) bool {
	return slices.ContainsFunc(p.Items, func(share frame.Share) bool {
		return slices.ContainsFunc(items, func(e extent) bool { return e.item == share.Item })
	})
}
