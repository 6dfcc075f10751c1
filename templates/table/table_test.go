package table_test

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	arrowmemory "github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/firecube/firecube/chunkmanager"
	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/engine"
	"github.com/firecube/firecube/ingestor/engine/contract"
	"github.com/firecube/firecube/storage/memory"
	"github.com/firecube/firecube/templates/table"
)

var force = options{"force_reingest": true}

func TestALaterRunWidensStoredColumns(t *testing.T) {
	for _, c := range []struct{ first, second, wantType, want string }{
		{"1|2", "1.5", "float64", "1|2|1.5"},
		{"1.50|2|NA|1e3|-0.0", "0035", "utf8", "1.50|2|NA|1e3|-0.0|0035"},
		{"9007199254740993", "1.5", "utf8", "9007199254740993|1.5"},
		{"1.50", "9007199254740993", "utf8", "1.50|9007199254740993"},
		{"NA", "FR", "utf8", "NA|FR"},
		{"NA", "7", "int64", "|7"},
		{"TRUE|False", "2", "utf8", "TRUE|False|2"},
		{"2024-01-31", "2024-01-31 06:35:10", "timestamp[us]", "2024-01-31T00:00:00|2024-01-31T06:35:10"},
		{"31.01.2024 06:35|2024-01-31", "2024-01-31T00:00:00.000000001", "timestamp[ns]", "2024-01-31T06:35:00|2024-01-31T00:00:00|2024-01-31T00:00:00.000000001"},
		{"1500-01-01 00:00", "2024-01-31T00:00:00.000000001", "utf8", "1500-01-01 00:00|2024-01-31T00:00:00.000000001"},
		{"1500-01-01", "2024-01-31T00:00:00.000000001", "utf8", "1500-01-01|2024-01-31T00:00:00.000000001"},
		{"2024-01-31T06:35+01:00", "2024-01-31 06:35", "utf8", "2024-01-31T06:35+01:00|2024-01-31 06:35"},
	} {
		store := memory.New()
		for i, values := range []string{c.first, c.second} {
			must(t, ingest(t, store, files{{fmt.Sprint(i), "v,k\n" + strings.ReplaceAll(values, "|", ",1\n") + ",1\n"}}, nil))
		}
		v := look(t, store)
		var got []string
		for _, row := range v.rows {
			got = append(got, row["v"])
		}
		if strings.Join(got, "|") != c.want || v.types() != "v:"+c.wantType+" k:int64" {
			t.Errorf("%s, then %s: got %v as %s", c.first, c.second, got, v.types())
		}
	}
}

func TestColumnsMatchByName(t *testing.T) {
	store := memory.New()
	must(t, ingest(t, store, files{{"a", "Id,Depth\n,[m]\nx,1\n"}, {"b", "DEPTH,extra,id\n2,e,y\n"}}, nil))
	must(t, ingest(t, store, files{{"c", "id\nz\n"}}, nil))
	v := wantRows(t, store, "depth=1 id=x", "depth=2 extra=e id=y", "id=z")
	if units, _ := v.schema.Field(1).Metadata.GetValue("units"); v.types() != "Id:utf8 Depth:int64 extra:utf8" || units != "m" {
		t.Errorf("got %v", v.schema)
	}
	wantError(t, ingest(t, store, files{{"d", "id,depth\n,[ft]\nw,3\n"}}, nil), "d: ", "'ft'", "'m'")

	store = memory.New()
	must(t, ingest(t, store, files{{"a", "t,T\n1,a\n"}, {"b", "T,t\nb,2\n"}}, nil))
	if got := look(t, store).types(); got != "t:int64 T:utf8" {
		t.Errorf("names that differ in case within a file gave %s", got)
	}
}

func TestForceReplacesExactlyTheItemsRows(t *testing.T) {
	store := memory.New()
	must(t, ingest(t, store, files{{"a", "n\n1\n2\n"}, {"b", "n\n3\n"}, {"c", "n\n4\n"}}, nil))
	must(t, ingest(t, store, files{{"b", "n\n5\n6\n"}}, force))
	wantRows(t, store, "n=1", "n=2", "n=4", "n=5", "n=6")
	must(t, ingest(t, store, files{{"b", "n\n7\n"}}, options{"on_overlap": "keep"}))
	must(t, consolidate(t, store))
	if v := wantRows(t, store, "n=1", "n=2", "n=4", "n=5", "n=6"); len(v.keys) != 1 {
		t.Errorf("consolidation left %v", v.keys)
	}
	must(t, ingest(t, store, files{{"a", "n\n"}}, force))
	wantRows(t, store, "n=4", "n=5", "n=6")
}

func TestABadItemLeavesNoTrace(t *testing.T) {
	store := memory.New()
	must(t, ingest(t, store, files{{"old", "n\n0\n"}}, nil))
	input := files{{"old", "n\n9\n9,9\n"}, {"a", "n\n1\n"}, {"early", "n,x\n1\n"}, {"late", "n,y\nword,1\n\fn\n1,2\n"}, {"b", "n\n2\n"}}
	wantError(t, ingest(t, store, input[1:], nil), "early: line 2")
	must(t, ingest(t, store, input, options{"on_error": "skip", "force_reingest": true}))
	if v := wantRows(t, store, "n=0", "n=1", "n=2"); v.types() != "n:int64" {
		t.Errorf("the schema is %s", v.types())
	}
}

func TestATableWithNoRowsStillOpens(t *testing.T) {
	store := memory.New()
	must(t, ingest(t, store, files{{"a", "n,m\n"}}, nil))
	if v := wantRows(t, store); len(v.keys) != 1 || v.schema.NumFields() != 2 {
		t.Fatalf("got %+v", v)
	}
	must(t, ingest(t, store, files{{"b", "n\n1\n"}}, nil))
	if v := wantRows(t, store, "n=1"); len(v.keys) != 1 {
		t.Fatalf("the empty part stayed: %v", v.keys)
	}
	_, err := engine.Delete(context.Background(), request(t, store, nil, nil), contract.Deletion{})
	must(t, err)
	if v := wantRows(t, store); v.types() != "n:int64 m:null" {
		t.Fatalf("got %s", v.types())
	}
}

func foldersOf(v view) string {
	var folders []string
	for _, key := range v.keys {
		folders = append(folders, path.Dir(key))
	}
	return strings.Join(folders, " ")
}

func TestPartitionsAreRememberedAndEscaped(t *testing.T) {
	store := memory.New()
	must(t, ingest(t, store, files{{"a", "k,at\n1.50,2024-01-31\n,2024-02-01\n"}}, options{"parquet_partition_by": "k,month"}))
	must(t, ingest(t, store, files{{"b", "k,at\n../a=b,\n"}}, nil))
	want := "by_k=..%2Fa%3Db/by_month=none by_k=1.50/by_month=2024-01 by_k=none/by_month=2024-02"
	if got := foldersOf(wantRows(t, store, "k=../a=b", "at=2024-01-31 k=1.50", "at=2024-02-01")); got != want {
		t.Errorf("the folders are %s", got)
	}
	wantError(t, ingest(t, store, files{{"c", "k\n1\n"}}, options{"parquet_partition_by": "at"}), "contradicts")
	wantError(t, ingest(t, store, files{{"c", "k,at\n1,soon\n"}}, nil), "month")
	wantError(t, ingest(t, memory.New(), files{{"c", "station\n1\n"}}, options{"parquet_partition_by": "staton"}), "did you mean 'station'")
}

func TestRowsBeyondTheMemoryLimitGiveOnePartAFolder(t *testing.T) {
	var text strings.Builder
	for i := range 60_000 {
		fmt.Fprintf(&text, "%d.0,%d,%s\n", i%7, i, strings.Repeat("x", 60))
	}
	store := memory.New()
	input := files{{"a", "k,n,pad\n" + text.String()}, {"b", "k,n\nlate,-1\n"}}
	must(t, ingest(t, store, input, options{"parquet_partition_by": "k", "memory_limit": "16MB"}))
	v := look(t, store)
	if got := foldersOf(v); len(v.rows) != 60_001 || !strings.HasPrefix(got, "by_k=0.0 by_k=1.0 ") || len(v.keys) != 8 || v.rows[1]["n"] != "7" {
		t.Errorf("%d rows in %s", len(v.rows), got)
	}
}

func TestManyTinyItemsShareAPart(t *testing.T) {
	var input files
	for i := range 500 {
		input = append(input, file{fmt.Sprint(i), fmt.Sprintf("n\n%d\n", i)})
	}
	store := memory.New()
	must(t, ingest(t, store, input, options{"source_column": true}))
	if v := look(t, store); len(v.keys) != 1 || slices.ContainsFunc(v.rows, func(row map[string]string) bool { return row["n"] != row["source_file"] }) || len(v.rows) != 500 {
		t.Errorf("%d rows in %v", len(v.rows), v.keys)
	}
}

func TestMergeKeysKeepTheLatestRow(t *testing.T) {
	store := memory.New()
	must(t, ingest(t, store, files{{"a", "s,d,v\nx,1,old\nx,2,kept\ny,1,old\n,1,keyless\n"}}, options{"merge_keys": "s,d"}))
	must(t, ingest(t, store, files{{"b", "s,d,v\nx,1.0,mid\ny,1,mid\ny,1,new\n,1,keyless\n"}, {"c", "s,d,v\nx,1,new\n"}}, nil))
	wantRows(t, store, "d=2 s=x v=kept", "d=1 v=keyless", "d=1 s=y v=new", "d=1 v=keyless", "d=1 s=x v=new")
}

func TestRowsDeletedByTimeCanBeIngestedAgain(t *testing.T) {
	store := memory.New()
	input := files{{"a", "at,n\n2024-01-01 10:00,1\n2024-01-02 10:00,2\n"}, {"b", "at,n\n2024-01-03 23:00,3\n"}, {"c", "at,n\n2024-01-04 00:00,4\n"}}
	must(t, ingest(t, store, input, nil))
	removed, err := engine.Delete(context.Background(), request(t, store, nil, nil), contract.Deletion{From: "2024-01-02", To: "2024-01-03"})
	if must(t, err); removed.Rows != 2 {
		t.Errorf("%d rows were removed", removed.Rows)
	}
	wantRows(t, store, "at=2024-01-01T10:00:00 n=1", "at=2024-01-04T00:00:00 n=4")
	must(t, ingest(t, store, input, options{"resume_existing": true}))

	manager, err := chunkmanager.Open(context.Background(), store)
	must(t, err)
	d, err := table.Describe(manager.State())
	if must(t, err); d.Rows != 4 || len(look(t, store).rows) != 4 || d.TimeColumn != "at" || d.TimeMin != "2024-01-01T10:00:00" || d.TimeMax != "2024-01-04T00:00:00" {
		t.Errorf("got %+v", d)
	}
}

func TestDamageIsFoundAndNeverCopied(t *testing.T) {
	store, input := memory.New(), files{{"a", "n\n1\n"}, {"b", "n\n2\n"}}
	must(t, ingest(t, store, input, nil))
	key := look(t, store).keys[0]
	data, err := store.Get(context.Background(), key)
	must(t, err)
	data = slices.Clone(data)
	data[20] ^= 1
	must(t, store.Put(context.Background(), key, data))
	if damages := damagesOf(t, store); len(damages) != 1 || !slices.Equal(damages[0].Items, []string{"test://a", "test://b"}) {
		t.Fatalf("got %+v", damages)
	}
	wantError(t, ingest(t, store, input[:1], force), key, "damaged")
	must(t, ingest(t, store, input, force))
	wantRows(t, store, "n=1", "n=2")
	must(t, store.Put(context.Background(), "copy.parquet", data))
	if damages := damagesOf(t, store); len(damages) != 1 || damages[0].Path != "copy.parquet" {
		t.Fatalf("got %+v", damages)
	}
}

// typedRows is a product with one item, of any Arrow types.
type typedRows struct {
	name, json string
	types      []arrow.DataType
}

func (p typedRows) Discover(ingestor.Context, []string) ([]ingestor.Item, error) {
	return files{{p.name, p.json}}.Discover(nil, nil)
}

func (p typedRows) Table(ingestor.Context, ingestor.Item) (array.RecordReader, error) {
	var fields []arrow.Field
	for i, dataType := range p.types {
		fields = append(fields, arrow.Field{Name: string(rune('a' + i)), Type: dataType, Nullable: true})
	}
	record, _, err := array.RecordFromJSON(arrowmemory.DefaultAllocator, arrow.NewSchema(fields, nil), strings.NewReader(p.json))
	if err != nil {
		return nil, err
	}
	return array.NewRecordReader(record.Schema(), []arrow.RecordBatch{record})
}

func TestAProductsOwnTypesSurviveARewrite(t *testing.T) {
	number := arrow.PrimitiveTypes
	same := []arrow.DataType{
		arrow.ListOf(number.Int16), arrow.StructOf(arrow.Field{Name: "x", Type: number.Float32, Nullable: true}, arrow.Field{Name: "y", Type: arrow.BinaryTypes.String, Nullable: true}),
		&arrow.Decimal128Type{Precision: 20, Scale: 2}, &arrow.DictionaryType{IndexType: number.Int8, ValueType: arrow.BinaryTypes.String},
		arrow.BinaryTypes.LargeString, &arrow.TimestampType{Unit: arrow.Second, TimeZone: "Europe/Paris"}, arrow.FixedWidthTypes.Time32s,
	}
	const row = `[{"a":[1,null],"b":{"x":1.5,"y":"s"},"c":"12.25","d":"word","e":"long","f":"2024-01-01T00:00:00Z","g":"01:02:03",`
	store := memory.New()
	must(t, ingest(t, store, typedRows{"1", row + `"h":200,"i":0.5},{}]`, append(same, number.Uint8, number.Float32)}, nil))
	must(t, ingest(t, store, typedRows{"2", row + `"h":-1,"i":3}]`, append(same, number.Int8, number.Int32)}, nil))
	const want = `a=[1,null] b={"x":1.5,"y":"s"} c=12.25 d=word e=long f=2024-01-01T00:00:00Z g=01:02:03.000 `
	if v := wantRows(t, store, want+"h=200 i=0.5", "", want+"h=-1 i=3"); !strings.HasSuffix(v.types(), "h:int16 i:float64") {
		t.Errorf("got %s", v.types())
	}
	wantError(t, ingest(t, store, typedRows{"3", `[{"a":1}]`, []arrow.DataType{number.Int8}}, nil), "3: column 'a' cannot hold both")
}

func TestPointsKeepTheirCoveringThroughPartitionsAndRewrites(t *testing.T) {
	store := memory.New()
	input := files{{"a", "k,lon,lat\nx,350,1\ny,,2\nx,3,4\n"}, {"b", "k,lon,lat\nx,,\nx,5,6\n"}}
	must(t, ingest(t, store, input, options{"geometry": "lon,lat", "parquet_partition_by": "k", "parquet_row_group_size": 3}))
	must(t, ingest(t, store, files{{"a", "k,lon,lat,new\nx,350,1,\ny,,2,\n"}}, force))
	var boxes []string
	for _, row := range look(t, store).rows {
		boxes = append(boxes, row["geometry_bbox"])
	}
	want := []string{"", `{"xmax":5,"xmin":5,"ymax":6,"ymin":6}`, `{"xmax":-10,"xmin":-10,"ymax":1,"ymin":1}`, ""}
	if !slices.Equal(boxes, want) {
		t.Errorf("the boxes are %q", boxes)
	}
}

func TestTheAdviceOnTheLayoutWorks(t *testing.T) {
	store := memory.New()
	must(t, ingest(t, store, files{{"a", "lon,lat\n1,2\n"}}, options{"geometry": "lon,lat", "source_column": "file"}))
	for _, c := range []struct {
		text, mended string
		values       options
		advice       string
	}{
		{"lon,lat\n1,2\n", "lon,lat\n1,2\n", options{"parquet_partition_by": "lon"}, "leave the option out"},
		{"lon,lat,file\n1,2,x\n", "lon,lat,own\n1,2,x\n", nil, "rename that column"},
		{"lon,lat,geometry\n1,2,x\n", "lon,lat,own\n1,2,x\n", nil, "rename that column"},
	} {
		wantError(t, ingest(t, store, files{{c.text, c.text}}, c.values), c.advice)
		must(t, ingest(t, store, files{{c.text, c.mended}}, nil))
	}
	if rows := look(t, store).rows; len(rows) != 4 {
		t.Errorf("the table holds %v", rows)
	}
}
