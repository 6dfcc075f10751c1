package zarr

import (
	"archive/zip"
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/storage"
)

// objects is a Source in memory.
type objects map[string][]byte

func (o objects) Get(_ context.Context, key string) ([]byte, error) {
	data, found := o[key]
	if !found {
		return nil, storage.ErrNotFound
	}
	return bytes.Clone(data), nil
}

func (o objects) Open(ctx context.Context, key string) (storage.Object, error) {
	data, err := o.Get(ctx, key)
	return storage.InMemory(data), err
}

func (o objects) load() (*Hierarchy, error) {
	sizes := map[string]int64{}
	for key, data := range o {
		sizes[key] = int64(len(data))
	}
	return Load(context.Background(), o, sizes)
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// sample is the store that zarr-python wrote in that format.
func sample(format int) objects {
	archive := must(zip.OpenReader(fmt.Sprintf("../../testdata/zarr/v%d.zip", format)))
	defer archive.Close()
	store := objects{}
	for _, file := range archive.File {
		store[file.Name] = must(fs.ReadFile(archive, file.Name))
	}
	return store
}

func eachSampleArray(t *testing.T, group string, test func(*testing.T, *Array, *Reader)) {
	for _, format := range []int{2, 3} {
		store := sample(format)
		h := must(store.load())
		if len(h.Unreadable) > 0 || len(h.Arrays) < 20 {
			t.Fatalf("%d arrays, and unreadable: %v", len(h.Arrays), h.Unreadable)
		}
		for name, a := range h.Arrays {
			if strings.HasPrefix(name, group) {
				t.Run(fmt.Sprint(format, "/", name), func(t *testing.T) { test(t, a, must(NewReader(t.Context(), store, name, a))) })
			}
		}
	}
}

func TestReadsEveryRegionOfZarrPythonsNumbers(t *testing.T) {
	eachSampleArray(t, "numbers/", func(t *testing.T, a *Array, r *Reader) {
		var all []byte
		for i := range 35 {
			if i >= 21 {
				i = 9
			}
			element, _ := elementOf(a.Type, i)
			all = append(all, element...)
		}
		whole := ingestor.Whole(a.Shape)
		for _, region := range []ingestor.Region{whole, ingestor.Whole(a.Chunks), {Start: []int{1, 3}, Shape: []int{4, 2}}} {
			got, want := make([]byte, region.Len()*a.Type.Size()), make([]byte, region.Len()*a.Type.Size())
			ingestor.CopyRegion(want, region, all, whole, a.Type.Size())
			if err := r.Read(region, got); err != nil || !bytes.Equal(got, want) {
				t.Errorf("%v: got %v, %v; want %v", region, got, err, want)
			}
		}
	})
}

func TestReadsZarrPythonsText(t *testing.T) {
	eachSampleArray(t, "text/", func(t *testing.T, a *Array, r *Reader) {
		got := make([]string, 5)
		if err := r.ReadText(ingestor.Whole(a.Shape), got); err != nil || !slices.Equal(got, []string{"", "a", "größe", "日本語", "five5"}) {
			t.Errorf("got %q, %v", got, err)
		}
	})
}

func TestReadsPythonsBareFloatWords(t *testing.T) {
	want := Attrs{"not_a_number": math.NaN(), "range": []float64{math.Inf(-1), 1}, "large": uint64(1 << 63), "quoted": `"NaN`}
	if diff := cmp.Diff(want, must(sample(3).load()).Groups[""], cmpopts.EquateNaNs()); diff != "" {
		t.Error(diff)
	}
}

func TestDamageIsAnErrorThatNamesTheChunk(t *testing.T) {
	for _, name := range []string{"raw", "blosc", "stacked", "sharded", "index_at_start", "nested_shards"} {
		store, name := sample(3), "numbers/"+name
		a, key := must(store.load()).Arrays[name], name+"/c/0/0"
		for _, length := range []int{0, len(store[key]) - 1} {
			cut := objects{key: store[key][:length]}
			err := must(NewReader(t.Context(), cut, name, a)).Read(ingestor.Whole(a.Shape), make([]byte, 35*4))
			if err == nil || !strings.Contains(err.Error(), key) {
				t.Errorf("%s cut to %d bytes: %v", key, length, err)
			}
		}
	}
}

// FuzzArray reads an array from arbitrary metadata and one arbitrary chunk.
func FuzzArray(f *testing.F) {
	for _, format := range []int{2, 3} {
		store := sample(format)
		for name, a := range must(store.load()).Arrays {
			f.Add(store[MetadataKeys(format, name)[0]], store[a.Key(name, make([]int, len(a.Shape)))], format == 2)
		}
	}
	f.Fuzz(func(t *testing.T, metadata, chunk []byte, v2 bool) {
		store := objects{keyV3: metadata}
		if v2 {
			store = objects{keyArray: metadata}
		}
		h, err := store.load()
		if err != nil || h.Arrays[""] == nil {
			return
		}
		a := h.Arrays[""]
		_, _ = (&Hierarchy{Format: h.Format, Arrays: map[string]*Array{"a": a}}).Documents()
		store[a.Key("", make([]int, len(a.Shape)))] = chunk
		r, err := NewReader(t.Context(), store, "", a)
		region := ingestor.Whole(a.Chunks)
		switch {
		case err != nil || region.Len()*a.memoryWidth() > 1<<20:
		case a.Type == ingestor.String:
			_ = r.ReadText(region, make([]string, region.Len()))
		default:
			_ = r.Read(region, make([]byte, r.chain.Size()))
			_, _ = r.ReadPlanes(region.Start, make([]byte, r.chain.Size()))
		}
	})
}
