package hdf4

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/ingestor/ingestortest"
	"github.com/firecube/firecube/products/formats/rawdata"
)

const samples = "../../testdata/samples/hdf4/"

// outline lists a file's arrays with their dimensions, or gives the error.
func outline(name string, options map[string]any) string {
	content, err := ingestortest.Read(new(Product), samples+name, options)
	if err != nil {
		return err.Error()
	}
	var arrays []string
	for _, name := range slices.Sorted(maps.Keys(content.Arrays)) {
		arrays = append(arrays, fmt.Sprint(name, content.Arrays[name].Dims))
	}
	return strings.Join(arrays, " ")
}

func TestLayouts(t *testing.T) {
	for _, c := range []struct{ file, option, value, want string }{
		{"grid.hdf", "variables", "500m NDVI", "500m NDVI[y x] Tile_mapping[] time[] x[x] y[y]"},
		{"swath.hdf", "variables", "pressure", "Longitude[along_5km across_5km] pressure["},
		{"swath.hdf", "drop_variables", "Latitude,Longitude", "cloud[band along_1km across_1km] pressure["},
		{"plain.hdf", "variables", "int8,runs", "int8[row column] row[row] runs[phony_dim_0 phony_dim_1]"},
		{"grid.hdf", "packing", "times", "'times' is not cf, hdf4, divide or raw"},
		{"grid.hdf", "packing", "500m NDWI=cf", "did you mean '500m NDVI'"},
	} {
		if got := outline(c.file, map[string]any{c.option: c.value}); !strings.Contains(got, c.want) {
			t.Errorf("%s with %s=%s: got %s", c.file, c.option, c.value, got)
		}
	}
}

func FuzzFile(f *testing.F) {
	for _, name := range []string{"plain.hdf", "chunked.hdf", "swath.hdf"} {
		data, err := os.ReadFile(samples + name)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(data)
	}
	f.Fuzz(func(_ *testing.T, data []byte) {
		dataset, err := new(Product).read(rawdata.InMemory(data), true)
		if err != nil {
			return
		}
		isSmall := func(shape []int) bool {
			size, fits := rawdata.ByteCount(shape, 1)
			return fits && size < 1<<16
		}
		for _, group := range dataset.Walk("") {
			for _, v := range group.Variables {
				switch {
				case !isSmall(v.Shape) || !isSmall(v.Chunks):
				case v.Type == ingestor.String:
					_, _ = cf.ReadText(v)
				default:
					_, _ = cf.ReadRaw(v)
				}
			}
		}
	})
}
