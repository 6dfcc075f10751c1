package zarr

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/storage"
)

// folder is the files of one item. An empty one has gone since it was listed.
type folder map[string]string

type folderContext struct {
	ingestor.Context
	files folder
}

type openFile struct{ *bytes.Reader }

func (openFile) Close() error { return nil }

func (folderContext) Options() map[string]any { return nil }

func (c folderContext) Open(member ingestor.Item) (ingestor.File, error) {
	if c.files[member.Name] == "" {
		return nil, storage.ErrNotFound
	}
	return openFile{bytes.NewReader([]byte(c.files[member.Name]))}, nil
}

func (f folder) item() (item ingestor.Item) {
	for _, name := range slices.Sorted(maps.Keys(f)) {
		item.Members = append(item.Members, ingestor.Item{Name: name})
	}
	return item
}

func (f folder) dataset() (*ingestor.Dataset, error) {
	return new(Product).Dataset(folderContext{files: f}, f.item())
}

func zarray(dtype string, length int, fill string) string {
	return fmt.Sprintf(`{"zarr_format": 2, "order": "C", "dtype": %q, "shape": [%d], "chunks": [%[2]d], "fill_value": %s}`, dtype, length, fill)
}

func int64s(values ...int64) string {
	raw, _ := binary.Append(nil, binary.LittleEndian, values)
	return string(raw)
}

const (
	zgroup   = `{"zarr_format": 2}`
	notATime = math.MinInt64
)

func TestVariablesGetNamesDimensionsAndFillValues(t *testing.T) {
	dataset, err := folder{
		".zgroup":   zgroup,
		"a/.zarray": zarray("<i2", 2, "0"),
		"b/.zarray": zarray("<i2", 3, "-1"),
		"c/.zarray": zarray("<i2", 3, "0"),
		"c/.zattrs": `{"_ARRAY_DIMENSIONS": ["x"], "_nczarr_attr": {}}`,
	}.dataset()
	if err != nil {
		t.Fatal(err)
	}
	var got []any
	for _, v := range dataset.Variables {
		got = append(got, v.Name, v.Dims, v.Attrs)
	}
	if want := "[a [dim_0] map[] b [dim_0_3] map[_FillValue:-1] c [x] map[_FillValue:0]]"; fmt.Sprint(got) != want {
		t.Errorf("got %v", got)
	}
}

func TestAnAbsentChunkOfTimesWithNoFillValueIsMissing(t *testing.T) {
	for _, dtype := range []string{"<M8[s]", ">m8[ms]"} {
		dataset, err := folder{".zarray": zarray(dtype, 2, "null")}.dataset()
		if err != nil {
			t.Fatal(err)
		}
		v, got := dataset.Variables[0], make([]byte, 16)
		if err := v.Data.Read(ingestor.Whole(v.Shape), got); err != nil || string(got) != int64s(notATime, notATime) {
			t.Errorf("%s: got %x, %v", dtype, got, err)
		}
	}
}

func TestNumPyTimesBecomeCFTimes(t *testing.T) {
	for dtype, want := range map[string][2]string{
		"<M8[s]":    {"seconds since 1970-01-01", int64s(-1, 2, notATime)},
		"<M8[W]":    {"days since 1970-01-01", int64s(-7, 14, notATime)},
		"<M8[M]":    {"days since 1970-01-01", int64s(-31, 59, notATime)},
		"<M8[2Y]":   {"days since 1970-01-01", int64s(-731, 1461, notATime)},
		"<m8[10ms]": {"milliseconds", int64s(-10, 20, notATime)},
	} {
		dataset, err := folder{".zarray": zarray(dtype, 3, "null"), "0": int64s(-1, 2, notATime)}.dataset()
		if err != nil {
			t.Fatal(err)
		}
		v, got := dataset.Variable("data"), make([]byte, 24)
		if err := v.Data.Read(ingestor.Whole(v.Shape), got); err != nil || [2]string{v.Attrs.Text("units"), string(got)} != want {
			t.Errorf("%s: %v %v, %v", dtype, v.Attrs, got, err)
		}
	}
}

func TestWhatCannotBeReadIsRefused(t *testing.T) {
	for want, files := range map[string]folder{
		"not a Zarr store":    {"notes.txt": "x"},
		"--drop-variables a":  {".zgroup": zgroup, "a/.zarray": zarray("|V4", 1, "null")},
		"limit is 134217728":  {".zarray": zarray("<i8", 1, `0, "shape": [1000000000000]`)},
		"no unit":             {".zarray": zarray("<m8[Y]", 1, "null")},
		"numcodecs.lzma":      {".zarray": zarray("<i8", 1, `0, "compressor": {"id": "lzma"}`)},
		"chunk 0: it was rem": {".zarray": zarray("<i8", 1, "0"), "0": ""},
	} {
		dataset, err := files.dataset()
		if err == nil {
			err = dataset.Variables[0].Data.Read(ingestor.Whole([]int{1}), make([]byte, 8))
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

func FuzzStore(f *testing.F) {
	f.Add(zarray("<M8[M]", 2, `"NaT"`), `{"_ARRAY_DIMENSIONS": ["time"]}`, int64s(1, 2))
	f.Add(zarray("<U1", 2, `"a"`), `{"_FillValue": NaN}`, "a\x00\x00\x00b\x00\x00\x00")
	f.Fuzz(func(t *testing.T, array, attrs, chunk string) {
		dataset, err := folder{".zarray": array, ".zattrs": attrs, "0": chunk}.dataset()
		if err != nil {
			return
		}
		v := dataset.Variables[0]
		switch whole := ingestor.Whole(v.Shape); {
		case whole.Len() > 1<<12 || ingestor.Whole(v.Chunks).Len() > 1<<12:
		case v.Text != nil:
			_ = v.Text.ReadText(whole, make([]string, whole.Len()))
		default:
			_ = v.Data.Read(whole, make([]byte, whole.Len()*v.Type.Size()))
		}
	})
}
