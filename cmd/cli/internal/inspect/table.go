package inspect

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"
	"golang.org/x/sync/errgroup"

	"github.com/firecube/firecube/chunkmanager"
	"github.com/firecube/firecube/cmd/cli/internal/coverage"
	"github.com/firecube/firecube/cmd/cli/internal/grid"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/ingestor/frame"
	"github.com/firecube/firecube/ingestor/geo"
	"github.com/firecube/firecube/templates/table"
	"github.com/firecube/firecube/templates/table/part"
)

const (
	// sampledCells bounds the values that the summaries are of, and sampledParts the files they come from.
	sampledCells = 10_000_000
	sampledParts = 64
	// The times, or the places, are read in full of a table up to this size.
	scannedRows  = 10_000_000
	scannedParts = 512
	// drawnPlaces bounds the places that each piece of the sample gives to the map.
	drawnPlaces = 50_000
)

// rows summarizes the rows of a table or a source.
type rows struct {
	*Report
	fields []arrow.Field
	// time, lon and lat are columns, or -1.
	time, lon, lat int
	times          []cf.Time
	bytes          int64
}

func (r *Report) newRows(fields []arrow.Field, timeColumn string, geometry []string) *rows {
	named := func(name string) int {
		return slices.IndexFunc(fields, func(f arrow.Field) bool { return strings.EqualFold(f.Name, name) })
	}
	kind := func(kind geo.Kind) int {
		return slices.IndexFunc(fields, func(f arrow.Field) bool { return geo.KindOfName(f.Name) == kind })
	}
	s := &rows{Report: r, fields: fields, time: named(timeColumn), lon: kind(geo.Longitude), lat: kind(geo.Latitude)}
	if len(geometry) == 2 {
		s.lon, s.lat = named(geometry[0]), named(geometry[1])
	}
	for _, field := range fields {
		r.Columns = append(r.Columns, newColumn(field))
	}
	return s
}

func (s *rows) add(columns []arrow.Array) {
	for i, values := range columns {
		s.Columns[i].add(values)
		s.bytes += int64(values.Data().SizeInBytes())
	}
	s.SampledRows += int64(columns[0].Len())
	if s.time >= 0 {
		s.addTimes(columns[s.time])
	}
	if s.lon >= 0 && s.lat >= 0 {
		var places [][2]float64
		keep := func(lon, lat float64) { places = append(places, [2]float64{lon, lat}) }
		eachPlace(columns[s.lon], columns[s.lat], keep)
		s.Places = append(s.Places, Spread(places, drawnPlaces)...)
	}
}

func (s *rows) addTimes(values arrow.Array) {
	at, first := frame.Times(values), len(s.times)
	for row := 0; at != nil && row < values.Len(); row++ {
		if values.IsValid(row) {
			s.times = append(s.times, cf.FromGo(at(row)))
		}
	}
	s.times = append(s.times[:first], coverage.Distinct(s.times[first:])...)
}

func eachPlace(lons, lats arrow.Array, visit func(lon, lat float64)) {
	lon, lat := numbers(lons), numbers(lats)
	for row := 0; lon != nil && lat != nil && row < lons.Len(); row++ {
		if x, y := lon(row), lat(row); grid.IsPlace(x, y) {
			visit(x, y)
		}
	}
}

// summarize ends the sample. The coverage is nil if there is no column of times.
func (s *rows) summarize() *coverage.Coverage {
	for _, column := range s.Columns {
		column.summarize()
	}
	s.times = coverage.Distinct(s.times)
	if s.time < 0 {
		return nil
	}
	return coverage.Of(s.fields[s.time].Name, cf.ProlepticGregorian, s.times, nil)
}

func (r *Report) describeTable(_ context.Context, state *chunkmanager.State) (err error) {
	if r.table, err = table.Describe(state); err != nil {
		return err
	}
	r.Kind, r.Rows, r.Parts = "table", r.table.Rows, len(r.table.Parts)
	r.rows = r.newRows(r.table.Schema.Fields(), r.table.TimeColumn, r.table.Layout.Geometry)
	if r.table.TimeMin != "" {
		r.Times = []*coverage.Coverage{r.partTimes(nil)}
	}
	return nil
}

// partTimes is the coverage that the log gives.
func (r *Report) partTimes(sample []cf.Time) *coverage.Coverage {
	var spans [][2]cf.Time
	for _, p := range r.table.Parts {
		first, noFirst := cf.ProlepticGregorian.Parse(p.TimeMin)
		last, noLast := cf.ProlepticGregorian.Parse(p.TimeMax)
		if errors.Join(noFirst, noLast) == nil {
			spans = append(spans, [2]cf.Time{first, last})
		}
	}
	return coverage.OfSpans(r.table.TimeColumn, spans, sample)
}

func (r *Report) measureTable(ctx context.Context) error {
	s, all := r.rows, make([]int, len(r.Columns))
	for i := range all {
		all[i] = i
	}
	if err := r.scan(ctx, all, sampledParts, sampledCells/int64(max(len(all), 1)), s.add); err != nil {
		r.note("The summaries are incomplete: %v", err)
	}
	whole := r.SampledRows == r.Rows
	decoded := float64(s.bytes) * float64(r.Rows) / float64(max(r.SampledRows, 1))
	r.add(Size{Bytes: int64(decoded), StoredBytes: r.table.Bytes})
	if !whole && s.time >= 0 && r.scannable() {
		s.times = nil
		addTimes := func(columns []arrow.Array) { s.addTimes(columns[0]) }
		whole = r.scan(ctx, []int{s.time}, scannedParts, scannedRows, addTimes) == nil
	}
	covered := s.summarize()
	if len(r.Times) > 0 {
		if !whole {
			covered = r.partTimes(s.times)
		}
		r.Times[0] = covered
	}
	return ctx.Err()
}

func (r *Report) scannable() bool { return r.Rows <= scannedRows && r.Parts <= scannedParts }

// TableBox holds all of a table's places. It is empty if there are none, or too many to read.
func (r *Report) TableBox(ctx context.Context) (box grid.Box, err error) {
	if s := r.rows; s.lon >= 0 && s.lat >= 0 && r.scannable() {
		addPlaces := func(columns []arrow.Array) { eachPlace(columns[0], columns[1], box.Add) }
		err = r.scan(ctx, []int{s.lon, s.lat}, scannedParts, scannedRows, addPlaces)
	}
	return box, err
}

// visitor is given some columns of one row group.
type visitor func([]arrow.Array)

// scan visits some columns of row groups from all over the table, one at a time, until about maxRows are read.
func (r *Report) scan(ctx context.Context, columns []int, maxParts int, maxRows int64, visit visitor) error {
	// A row group is the least that can be read of a part.
	const usualGroup = 1 << 17
	parts := r.table.Parts
	if r.Rows > maxRows {
		leastRead := min(r.Rows/int64(len(parts))+1, usualGroup)
		maxParts = min(maxParts, int(max(maxRows/leastRead, 2)))
	}
	parts = Spread(parts, maxParts)
	var sampled int64
	for _, p := range parts {
		sampled += p.Rows
	}
	var turn sync.Mutex
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(requests / 4)
	for _, p := range parts {
		group.Go(func() error {
			err := r.scanPart(ctx, p, columns, min(float64(maxRows)/float64(sampled), 1), func(columns []arrow.Array) {
				turn.Lock()
				defer turn.Unlock()
				visit(columns)
			})
			if err != nil {
				return fmt.Errorf("%s: %w; unless a run was rewriting it, `firecube parquet validate` says more",
					p.Key, err)
			}
			return nil
		})
	}
	return group.Wait()
}

func (r *Report) scanPart(ctx context.Context, p table.Part, columns []int, share float64, visit visitor) error {
	object, err := r.store.Open(ctx, p.Key)
	if err != nil {
		return err
	}
	defer object.Close()
	reader, err := part.NewReader(object, object.Size())
	if err != nil {
		return err
	}
	if len(reader.Fields) != len(r.Columns) {
		return errors.New("its columns are not the table's")
	}
	groups := make([]int, reader.RowGroups())
	for i := range groups {
		groups[i] = i
	}
	for _, group := range Spread(groups, max(int(share*float64(len(groups))), 1)) {
		f, err := reader.ReadColumns(ctx, 2, group, columns)
		if err != nil {
			return err
		}
		values := make([]arrow.Array, len(f.Columns))
		for i, column := range f.Columns {
			values[i] = column.Array
		}
		visit(values)
	}
	return nil
}
