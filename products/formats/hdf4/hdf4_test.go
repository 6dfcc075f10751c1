package hdf4

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/products/formats/rawdata"
)

func readSample(t testing.TB, name string) []byte {
	data, err := os.ReadFile("../../../testdata/samples/hdf4/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestRegionsHaveWhatTheLibraryWrote(t *testing.T) {
	const columns = 15
	region := ingestor.Region{Start: []int{5, 3}, Shape: []int{11, 9}}
	var want []float64
	for i := range region.Len() {
		want = append(want, float64(((5+i/9)*columns+3+i%9)/4%101))
	}
	// With a threshold of one byte, every compressed chunk goes through a scratch file.
	for threshold := range 2 {
		var seen []string
		for _, name := range []string{"plain.hdf", "chunked.hdf"} {
			source := rawdata.InMemory(readSample(t, name))
			source.Scratch.Folder, source.Scratch.Threshold = t.TempDir(), threshold
			defer source.Scratch.Close()
			file, err := Open(source)
			if err != nil {
				t.Fatal(err)
			}
			for _, v := range file.Variables {
				if !slices.Equal(v.Shape, []int{20, columns}) {
					continue
				}
				raw, got := make([]byte, region.Len()*v.Type.Size()), make([]float64, region.Len())
				err := v.Data.Read(region, raw)
				if cf.EncodingOf(v.Type, nil).Decode(got, raw); err != nil || !slices.Equal(got, want) {
					t.Errorf("%s of %s: got %v, %v", v.Name, name, got, err)
				}
				seen = append(seen, v.Name)
			}
		}
		if len(seen) != 13 {
			t.Errorf("only %v were read", seen)
		}
	}
}

func TestATruncatedFileIsRefused(t *testing.T) {
	data := readSample(t, "chunked.hdf")
	for length := len(signature); length < len(data)-1; length += 97 {
		if _, err := Open(rawdata.InMemory(data[:length])); err == nil || !strings.Contains(err.Error(), "truncated") {
			t.Fatalf("with %d of %d bytes: %v", length, len(data), err)
		}
	}
}
