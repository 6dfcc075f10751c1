package quality

import (
	"cmp"
	"iter"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/pieces"
)

// rowTallies count one item's rows, which may come on many workers.
type rowTallies struct {
	*gate
	mutex   sync.Mutex
	rows    atomic.Int64
	columns map[string]*columnTally
}

type columnTally struct {
	Rule
	Tally
}

func (g *gate) newTallies() *rowTallies {
	return &rowTallies{gate: g, columns: map[string]*columnTally{}}
}

func (t *rowTallies) add(ctx ingestor.Context, rows arrow.RecordBatch) error {
	for i, values := range rows.Columns() {
		name := rows.ColumnName(i)
		for _, spelling := range append(t.rules.Names(), name) {
			if strings.EqualFold(spelling, name) {
				t.names.Add(spelling)
			}
		}
		rule, applies := t.rules.ForColumn(name, rows.Schema())
		if !applies {
			continue
		}
		tally, err := rule.CountColumn(ctx, values)
		if err != nil {
			return err
		}
		t.note(rule, tally)
	}
	t.rows.Add(rows.NumRows())
	return nil
}

func (t *rowTallies) note(rule Rule, tally Tally) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if t.columns[rule.Name] == nil {
		t.columns[rule.Name] = &columnTally{Rule: rule}
	}
	t.columns[rule.Name].Add(tally)
}

// judge is called once all rows are counted. Where a column is absent, its values are missing.
func (t *rowTallies) judge() error {
	present := slices.Collect(maps.Keys(t.columns))
	for name, share := range t.rules.maxMissing {
		isNamed := func(column string) bool { return strings.EqualFold(column, name) }
		if name != "" && !slices.ContainsFunc(present, isNamed) {
			t.note(Rule{Name: name, MaxMissing: share}, Tally{})
		}
	}
	for _, key := range slices.Sorted(maps.Keys(t.columns)) {
		column := t.columns[key]
		absent := max(0, t.rows.Load()-column.Values)
		column.Add(Tally{Values: absent, Missing: absent})
		if breaches := column.Judge(column.Tally); len(breaches) > 0 {
			return refusal("column '"+column.Name+"'", breaches[0])
		}
	}
	return nil
}

// table fails at the end of the rows. No template commits an item before that.
func (g *gate) table(ctx ingestor.Context, source array.RecordReader) array.RecordReader {
	return array.ReaderFromIter(source.Schema(), func(yield func(arrow.RecordBatch, error) bool) {
		tallies := g.newTallies()
		for source.Next() {
			rows := source.RecordBatch()
			rows.Retain() // The reader that yields it releases it.
			if err := tallies.add(ctx, rows); !yield(rows, err) || err != nil {
				return
			}
		}
		if err := cmp.Or(source.Err(), tallies.judge()); err != nil {
			yield(nil, err)
		}
	})
}

// pieces has the piece that is decoded last judge the whole item.
func (g *gate) pieces(ctx ingestor.Context, item ingestor.Item) iter.Seq2[pieces.Piece, error] {
	return func(yield func(pieces.Piece, error) bool) {
		tallies := g.newTallies()
		var uncounted atomic.Int64
		// Each piece is held back until the next is known, so that the count reaches zero only at the end.
		var held pieces.Piece
		for piece, err := range g.product.Pieces(ctx, item) {
			uncounted.Add(1)
			if held != nil && !yield(held, nil) {
				return
			}
			if err != nil {
				yield(nil, err)
				return
			}
			held = func() (pieces.Rows, error) {
				rows, err := piece()
				if err == nil {
					err = tallies.add(ctx, rows)
				}
				if err == nil && uncounted.Add(-1) == 0 {
					err = tallies.judge()
				}
				return rows, err
			}
		}
		if held != nil {
			yield(held, nil)
		}
	}
}
