package table_test

import (
	"bytes"
	"context"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"
	"github.com/google/go-cmp/cmp"
	"github.com/zeebo/xxh3"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/engine"
	"github.com/firecube/firecube/ingestor/frame"
	"github.com/firecube/firecube/ingestor/host"
	"github.com/firecube/firecube/ingestor/pieces"
	"github.com/firecube/firecube/products/formats/delimited"
	"github.com/firecube/firecube/storage"
	"github.com/firecube/firecube/templates/table"
)

// file is an item held in memory. A form feed cuts its text into pieces.
type file struct{ name, text string }

// files is a product that discovers its own items.
type files []file

type options = map[string]any

func (f files) Discover(ingestor.Context, []string) (items []ingestor.Item, _ error) {
	for _, one := range f {
		items = append(items, ingestor.Item{URI: "test://" + one.name, Name: one.name, Size: int64(len(one.text)),
			ModTime: time.Unix(1, 0), ETag: fmt.Sprint(xxh3.HashString(one.text))})
	}
	return items, nil
}

type textFile struct{ *strings.Reader }

func (textFile) Close() error { return nil }

func (files) Table(ingestor.Context, ingestor.Item) (array.RecordReader, error) {
	panic("the template prefers Pieces")
}

func (f files) Pieces(_ ingestor.Context, item ingestor.Item) iter.Seq2[pieces.Piece, error] {
	text := f[slices.IndexFunc(f, func(one file) bool { return one.name == item.Name })].text
	return func(yield func(pieces.Piece, error) bool) {
		for piece := range strings.SplitSeq(text, "\f") {
			source := delimited.Source{
				Open:    func() (ingestor.File, error) { return textFile{strings.NewReader(piece)}, nil },
				Options: delimited.Options{Delimiter: ",", Decimal: "point", HeaderRow: new(1), UnitsRow: new(strings.Contains(piece, "["))},
			}
			for piece, err := range source.Pieces() {
				if !yield(piece, err) {
					return
				}
			}
		}
	}
}

func request(t testing.TB, store storage.Store, product any, values options) engine.Request {
	t.Helper()
	r := engine.Request{Product: product, Template: table.New(product), Store: store}
	if values["format"] == table.DeltaFormat {
		r.Template = table.NewDelta(product)
	}
	values = maps.Clone(values)
	delete(values, "format")
	if err := host.DecodeOptions("test", values, &r.Options, r.Template); err != nil {
		t.Fatal(err)
	}
	return r
}

func ingest(t testing.TB, store storage.Store, product any, values options) error {
	t.Helper()
	_, err := engine.Ingest(context.Background(), request(t, store, product, values))
	return err
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t testing.TB, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Fatalf("got the error %v, want one with %q", err, part)
		}
	}
}

func consolidate(t testing.TB, store storage.Store) error {
	r := request(t, store, nil, nil)
	return engine.Maintain(context.Background(), r, func(m *engine.Maintenance) error {
		run, err := m.Begin()
		if err == nil {
			_, _, err = r.Template.(*table.Template).Consolidate(m.Job, run)
		}
		return err
	})
}

// view is a table as a reader of its files sees it.
type view struct {
	keys   []string
	schema *arrow.Schema
	// rows leave out nulls, and have names in lower case.
	rows []map[string]string
}

// look reads the parts with arrow-go alone, and fails if their schemas differ.
func look(t testing.TB, store storage.Store) (v view) {
	t.Helper()
	for object, err := range store.List(context.Background(), "") {
		if must(t, err); strings.HasSuffix(object.Key, ".parquet") {
			v.keys = append(v.keys, object.Key)
		}
	}
	if versions := deltaVersions(t, store); len(versions) > 0 {
		v.keys = versions[len(versions)-1]
	}
	return lookAt(t, store, v.keys)
}

func lookAt(t testing.TB, store storage.Store, keys []string) view {
	t.Helper()
	v := view{keys: sorted(keys)}
	for _, key := range v.keys {
		data, err := store.Get(context.Background(), key)
		must(t, err)
		read, err := pqarrow.ReadTable(context.Background(), bytes.NewReader(data), nil, pqarrow.ArrowReadProperties{}, memory.DefaultAllocator)
		must(t, err)
		if v.schema != nil && !v.schema.Equal(read.Schema()) {
			t.Fatalf("%s has the schema\n%v\nbut an earlier part\n%v", key, read.Schema(), v.schema)
		}
		v.schema = read.Schema()
		for records := array.NewTableReader(read, 0); records.Next(); {
			record := records.RecordBatch()
			for i := range int(record.NumRows()) {
				row := map[string]string{}
				for c, column := range record.Columns() {
					if !frame.Nulls(column)(i) {
						row[strings.ToLower(record.ColumnName(c))] = column.ValueStr(i)
					}
				}
				v.rows = append(v.rows, row)
			}
		}
	}
	return v
}

func spellRow(row map[string]string) string {
	var cells []string
	for _, name := range slices.Sorted(maps.Keys(row)) {
		cells = append(cells, name+"="+row[name])
	}
	return strings.Join(cells, " ")
}

func (v view) lines() (lines []string) {
	for _, row := range v.rows {
		lines = append(lines, spellRow(row))
	}
	return lines
}

func (v view) types() string {
	var types []string
	for _, field := range v.schema.Fields() {
		types = append(types, fmt.Sprint(field.Name, ":", field.Type))
	}
	return strings.Join(types, " ")
}

func wantRows(t testing.TB, store storage.Store, want ...string) view {
	t.Helper()
	v := look(t, store)
	if diff := cmp.Diff(want, v.lines()); diff != "" {
		t.Fatalf("rows (-want +got):\n%s", diff)
	}
	return v
}

func damagesOf(t testing.TB, store storage.Store) (damages []table.Damage) {
	t.Helper()
	r := request(t, store, nil, nil)
	must(t, engine.Maintain(context.Background(), r, func(m *engine.Maintenance) (err error) {
		_, damages, err = r.Template.(*table.Template).Check(m.Job)
		return err
	}))
	return damages
}
