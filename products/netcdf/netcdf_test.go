package netcdf

import (
	"bytes"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/ingestor/ingestortest"
	"github.com/firecube/firecube/products/formats/rawdata"
)

// The samples' generator, make_formats.py, says what they hold.
const samples = "../../testdata/samples/formats/"

func readSample(t testing.TB, path string) []byte {
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return content
}

func load(content []byte, options map[string]any) (*ingestortest.Content, error) {
	product := new(Product)
	if _, err := ingestortest.Start(product, options); err != nil {
		return nil, err
	}
	dataset, err := open(rawdata.InMemory(content))
	if err == nil {
		dataset, err = product.prepare(dataset)
	}
	if err != nil {
		return nil, err
	}
	return ingestortest.Load(ingestor.Data{Dataset: dataset})
}

func ramp(dims string, shape ...int) ingestortest.Array {
	array := ingestortest.Array{Dims: strings.Fields(dims), Shape: shape}
	for i := range ingestor.Whole(shape).Len() {
		array.Values = append(array.Values, float64(i*7%101))
	}
	return array
}

func TestEveryFormatGivesTheSameDataset(t *testing.T) {
	x, short, text := ramp("x", 3), ramp("record", 5), ingestortest.Array{Dims: []string{"station"}, Shape: []int{2}, Text: []string{"0", "7"}}
	x.Attrs, short.Attrs = ingestor.Attrs{"units": "m"}, ingestor.Attrs{"_FillValue": int16(111), "unwritten": int64(3)}
	short.Values = append(short.Values[:2], math.NaN(), math.NaN(), math.NaN())
	for name, extra := range map[string]map[string]ingestortest.Array{
		"netcdf3_classic.nc":      {},
		"netcdf3_64bit_offset.nc": {"second": ramp("record", 5)},
		"netcdf3_64bit_data.nc":   {"second": ramp("record", 5)},
		"netcdf4.nc":              {"second": ramp("record", 5), "short": short, "inner/y": ramp("x y", 3, 2)},
	} {
		want := &ingestortest.Content{Attrs: ingestor.Attrs{"title": "sample", "one": int16(3), "several": []float32{1.5, 2}}, Arrays: extra}
		extra["x"], extra["scalar"], extra["odd"], extra["station"], extra["grade"] = x, ramp(""), ramp("record x", 5, 3), text, text
		got, err := load(readSample(t, samples+name), nil)
		if diff := cmp.Diff(want, got, cmpopts.EquateEmpty(), cmpopts.EquateNaNs()); err != nil || diff != "" {
			t.Errorf("%s: %v %s", name, err, diff)
		}
	}
}

func TestAStreamedFileHasTheRecordsThatFit(t *testing.T) {
	content := readSample(t, samples+"netcdf3_64bit_offset.nc")
	copy(content[4:], "\xff\xff\xff\xff")
	if got, err := load(content, nil); err != nil || !slices.Equal(got.Arrays["odd"].Shape, []int{5, 3}) {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestATruncatedFileIsRefusedByItsHeader(t *testing.T) {
	for _, name := range []string{"netcdf3_classic.nc", "netcdf3_64bit_data.nc", "netcdf4.nc", "types_earliest.h5"} {
		content := readSample(t, samples+name)
		for size := len(content) - 3; size > 8; size -= 1 + len(content)/200 { // the last bytes may be padding
			if _, err := open(rawdata.InMemory(content[:size])); err == nil || !strings.Contains(err.Error(), "truncated") {
				t.Fatalf("%s cut to %d bytes: got %v", name, size, err)
			}
		}
	}
}

func TestRefusalsNameTheCause(t *testing.T) {
	for content, want := range map[string]string{
		"":                     "empty",
		"\xcd\xf3\x00\x01\x00": "Common Data Format",
		"<!DOCTYPE html>":      "web page",
		"GRIB":                 "not in the NetCDF format",
		string(readSample(t, samples+"unsupported_latest.h5")): "--drop-variables elsewhere,external,filter,ragged,virtual",
	} {
		if _, err := load([]byte(content), nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestTextThatIsNotUTF8NeedsItsEncoding(t *testing.T) {
	content := bytes.Replace(readSample(t, samples+"netcdf3_classic.nc"), []byte("sample"), []byte("in \xb0C."), 1)
	content = bytes.Replace(content, []byte("7\x00\x00\x00"), []byte("\xb5\x00\x00\x00"), 1)
	if _, err := load(content, nil); err == nil || !strings.Contains(err.Error(), "--encoding latin1") {
		t.Errorf("got %v", err)
	}
	got, err := load(content, map[string]any{"encoding": "latin1"})
	if err != nil || got.Attrs["title"] != "in °C." || got.Arrays["station"].Text[1] != "µ" {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestAnEnumKeepsItsMeanings(t *testing.T) {
	got, err := load(readSample(t, samples+"types_latest.h5"), map[string]any{"variables": "enum"})
	if err != nil {
		t.Fatal(err)
	}
	if attrs := got.Arrays["enum"].Attrs; attrs["flag_meanings"] != "clear_sky cloud" || !slices.Equal(cf.Numbers(attrs, "flag_values"), []float64{0, 7}) {
		t.Errorf("got %v", attrs)
	}
}

func TestOnlyNetCDFIsRecognized(t *testing.T) {
	plugin, _ := ingestor.Lookup("netcdf")
	for name, want := range map[string]bool{"netcdf3_64bit_data.nc": true, "netcdf4.nc": true, "types_latest.h5": false, "types_earliest.h5": false} {
		head := bytes.ReplaceAll(readSample(t, samples+name), []byte("_NCProperties"), nil) // as older libraries write
		if plugin.Recognize(head[:min(len(head), 4096)]) != want {
			t.Errorf("%s: want %v", name, want)
		}
	}
}

func FuzzNetCDF3(f *testing.F) { fuzzOpen(f, "netcdf3_*") }

func FuzzHDF5(f *testing.F) { fuzzOpen(f, "*.h5", "netcdf4.nc") }

func fuzzOpen(f *testing.F, patterns ...string) {
	for _, pattern := range patterns {
		paths, _ := filepath.Glob(samples + pattern)
		for _, path := range paths {
			f.Add(readSample(f, path))
		}
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		if dataset, err := open(rawdata.InMemory(content)); err == nil {
			readCorners(t, dataset)
		}
	})
}

// readCorners reads the end of every variable. Errors are expected; panics and hangs are not.
func readCorners(t *testing.T, group *ingestor.Dataset) {
	for _, v := range group.Variables {
		if len(v.Dims) != len(v.Shape) || v.Chunks != nil && len(v.Chunks) != len(v.Shape) {
			t.Fatalf("%s has the dimensions %v, shape %v and chunks %v", v.Name, v.Dims, v.Shape, v.Chunks)
		}
		corner, room := ingestor.Whole(v.Shape), 64
		for d, size := range v.Shape {
			corner.Shape[d] = min(size, room, 8)
			corner.Start[d], room = size-corner.Shape[d], room/max(corner.Shape[d], 1)
		}
		switch {
		case v.Unsupported != nil:
		case v.Type == ingestor.String:
			_ = v.Text.ReadText(corner, make([]string, corner.Len()))
		default:
			_ = v.Data.Read(corner, make([]byte, corner.Len()*v.Type.Size()))
		}
	}
	for _, child := range group.Groups {
		readCorners(t, child)
	}
}
