package delta

import (
	"bytes"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/google/go-cmp/cmp"

	"github.com/firecube/firecube/ingestor/frame"
	stores "github.com/firecube/firecube/storage/memory"
)

func TestTypesFitOrAreRefused(t *testing.T) {
	nanoseconds, numbers := &arrow.TimestampType{Unit: arrow.Nanosecond}, arrow.PrimitiveTypes
	for _, test := range []struct {
		from         arrow.DataType
		values, want string
	}{
		{numbers.Uint8, `[255, null]`, `"short"`},
		{numbers.Uint32, `[4294967295]`, `"long"`},
		{numbers.Uint64, `["9223372036854775807"]`, `"long"`},
		{numbers.Uint64, `["9223372036854775808"]`, "cannot hold it"},
		{nanoseconds, `[-1000, null, 2000]`, `"timestamp_ntz"`},
		{nanoseconds, `[1001]`, "cannot hold it"},
		{nanoseconds, `[-1]`, "cannot hold it"},
		{&arrow.TimestampType{Unit: arrow.Second, TimeZone: "+01:00"}, `[1]`, `"timestamp"`},
		{arrow.FixedWidthTypes.Duration_s, `[1]`, "which Delta lacks"},
		{arrow.Null, `[null]`, `"string"`},
		{arrow.ListOf(numbers.Uint16), `[[65535], null]`, `"elementType":"integer"`},
		{arrow.ListOf(nanoseconds), `[[1]]`, "cannot hold it"},
		{arrow.StructOf(arrow.Field{Name: "a", Type: numbers.Uint8}), `[{"a": 200}]`, `"type":"short"`},
		{arrow.MapOf(arrow.BinaryTypes.String, numbers.Int8), `[[{"key": "k", "value": 1}]]`, `"valueType":"byte"`},
	} {
		values, _, err := array.FromJSON(memory.DefaultAllocator, test.from, strings.NewReader(test.values))
		if err != nil {
			t.Fatal(err)
		}
		fitted, err := Fit(t.Context(), frame.Frame{Len: values.Len()}.With("x", values))
		got := typeOf(fitted.Fields[0].Type).String()
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, test.want) {
			t.Errorf("%s %s gives %s, want %s", test.from, test.values, got, test.want)
		}
	}
}

func sampleActions() []Action {
	contents := Contents{
		Fields: []arrow.Field{{Name: "at", Type: &arrow.TimestampType{Unit: arrow.Microsecond}}},
		Files:  []File{{"by_k=a%20b/1.parquet", 1 << 60, `{"numRecords":1}`}, {"2.parquet", 5, ""}},
	}
	actions := newSnapshot().ActionsTo(contents, true, time.Now())
	actions[1].Metadata.Description, actions[1].Metadata.Configuration["k"] = "edited", "v"
	removal := &Remove{Path: "old.parquet", DeletionTimestamp: time.Now().UnixMilli()}
	return append(actions, Action{Transaction: &Transaction{"app", 7}}, Action{Remove: removal})
}

func sampleCheckpoint(t testing.TB) (*Snapshot, []byte) {
	s := newSnapshot()
	if err := s.apply(0, sampleActions()); err != nil {
		t.Fatal(err)
	}
	data, _, err := encodeCheckpoint(s, time.Now())
	if err != nil {
		t.Fatal(err)
	}
	return s, data
}

func TestACheckpointHoldsTheWholeSnapshot(t *testing.T) {
	want, data := sampleCheckpoint(t)
	actions, err := parseCheckpoint(data)
	got := newSnapshot()
	if err != nil || got.apply(0, actions) != nil {
		t.Fatal(err, actions)
	}
	got.Metadata.Format, got.Metadata.PartitionColumns = want.Metadata.Format, []string{}
	if diff := cmp.Diff(want, got, cmp.AllowUnexported(Snapshot{})); diff != "" {
		t.Error(diff)
	}
}

func TestACheckpointsPropertiesAreFoundUnderAnyName(t *testing.T) {
	_, data := sampleCheckpoint(t)
	// The names are as long as each other, so the footer stays sound.
	actions, err := parseCheckpoint(bytes.ReplaceAll(data, []byte("key_value"), []byte("the_pairs")))
	got := newSnapshot()
	if err != nil || got.apply(0, actions) != nil || got.Metadata.Configuration["k"] != "v" {
		t.Errorf("got %+v and %v", got.Metadata, err)
	}
}

// FuzzLog opens a log of one commit or checkpoint, and builds on whatever it accepts.
func FuzzLog(f *testing.F) {
	_, checkpoint := sampleCheckpoint(f)
	f.Add(checkpoint, true)
	f.Add(encodeCommit(sampleActions()), false)
	f.Fuzz(func(t *testing.T, data []byte, isCheckpoint bool) {
		store, ctx, key := stores.New(), t.Context(), logKey(0, commitEnding)
		if isCheckpoint {
			key = logKey(0, checkpointEnding)
		}
		if err := store.Put(ctx, key, data); err != nil {
			t.Fatal(err)
		}
		log, err := Open(ctx, store)
		if err != nil {
			return
		}
		next := Contents{Fields: []arrow.Field{{Name: "n", Type: arrow.Null}}, Files: []File{{Key: "new", Size: 1}}}
		if err := log.Commit(ctx, append(log.ActionsTo(next, false, time.Now()), Action{Info: &Info{}})); err != nil {
			t.Fatal(err)
		}
		if log.Digest() != next.Digest() {
			t.Errorf("after a commit the table differs: %s", log.DifferenceFrom(next))
		}
	})
}
