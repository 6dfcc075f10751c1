package tiff

import (
	"bytes"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/products/formats/rawdata"
)

func samples(t testing.TB, pattern string) map[string][]byte {
	paths, _ := filepath.Glob("../../../testdata/samples/geotiff/" + pattern)
	files := map[string][]byte{}
	for _, path := range paths {
		files[filepath.Base(path)], _ = os.ReadFile(path)
	}
	if len(files) == 0 {
		t.Fatalf("no sample matches %s", pattern)
	}
	return files
}

func open(data []byte) (*Image, error) { return openFile(rawdata.InMemory(data)) }

func openFile(source rawdata.File) (*Image, error) {
	file, err := Open(source, new(rawdata.TextEncoding).Decode)
	if err != nil {
		return nil, err
	}
	return file.Image(0)
}

func read(m *Image, region ingestor.Region) ([]byte, error) {
	raw := make([]byte, region.Len()*m.Type.Size())
	return raw, m.Read(region, raw)
}

func readWhole(data []byte) ([]byte, error) {
	m, err := open(data)
	if err != nil {
		return nil, err
	}
	return read(m, ingestor.Whole([]int{m.Bands, m.Height, m.Width}))
}

func TestAnyRegionOfAnyLayoutHoldsWhatGDALWrote(t *testing.T) {
	t.Run("in memory", func(t *testing.T) { checkLayouts(t, &rawdata.Scratch{}) })
	t.Run("through scratch files", func(t *testing.T) { checkLayouts(t, &rawdata.Scratch{Folder: t.TempDir(), Threshold: 1}) })
}

func checkLayouts(t *testing.T, scratch *rawdata.Scratch) {
	defer scratch.Close()
	random := rand.New(rand.NewPCG(3, 4))
	for name, data := range samples(t, "layouts/*") {
		source := rawdata.InMemory(data)
		source.Scratch = scratch
		m, err := openFile(source)
		if err != nil {
			t.Fatal(name, err)
		}
		for range 30 {
			region := ingestor.Whole([]int{m.Bands, m.Height, m.Width})
			for d, size := range region.Shape {
				region.Start[d] = random.IntN(size)
				region.Shape[d] = 1 + random.IntN(size-region.Start[d])
			}
			raw, err := read(m, region)
			values := make([]float64, region.Len())
			cf.EncodingOf(m.Type, nil).Decode(values, raw)
			for i, got := range values {
				rows, columns := region.Shape[1], region.Shape[2]
				band, row, column := region.Start[0]+i/columns/rows, region.Start[1]+i/columns%rows, region.Start[2]+i%columns
				if want := 40*band + 2*row + column*column/8; err != nil || got != float64(want) {
					t.Fatalf("%s, band %d, row %d, column %d: got %v, %v; want %d", name, band, row, column, got, err, want)
				}
			}
		}
	}
}

func TestJPEGDecodesAsInGDAL(t *testing.T) {
	files := samples(t, "jpeg*")
	want, _ := readWhole(files["jpeg_as_gdal_reads_it.tif"])
	if got, err := readWhole(files["jpeg.tif"]); err != nil || !bytes.Equal(got, want) {
		t.Errorf("the values differ (%v)", err)
	}
}

func TestATruncatedFileIsAnError(t *testing.T) {
	for name, data := range samples(t, "layouts/*") {
		for _, length := range []int{0, 10, 100, len(data) - 1} {
			m, err := open(data[:length])
			if err == nil { // GDAL writes some tags last
				_, err = m.Georeference()
			}
			if err == nil {
				t.Errorf("%s was accepted with %d of its %d bytes", name, length, len(data))
			}
		}
	}
}

func FuzzFile(f *testing.F) {
	for _, pattern := range []string{"*.tif", "layouts/*"} {
		for _, data := range samples(f, pattern) {
			f.Add(data)
		}
	}
	f.Fuzz(func(_ *testing.T, data []byte) {
		m, err := open(data)
		if err != nil {
			return
		}
		_, _ = m.Metadata()
		if place, err := m.Georeference(); err == nil {
			if system, _ := place.CRS(); system != nil {
				system.Variable("crs")
			}
		}
		for ; m != nil && m.Block[0]*m.Block[1]*m.Block[2] < 1<<18; m = m.Mask {
			_, _ = read(m, ingestor.Whole([]int{min(m.Bands, 4), min(m.Height, 40), min(m.Width, 40)}))
		}
	})
}

func FuzzAuxiliary(f *testing.F) {
	f.Add([]byte(`<PAMDataset><GeoTransform>1,2,0,3,0,-4</GeoTransform><PAMRasterBand band="1"><Scale>3</Scale></PAMRasterBand></PAMDataset>`))
	f.Fuzz(func(t *testing.T, data []byte) {
		aux, err := ReadAuxiliary(bytes.NewReader(data), int64(len(data)), new(rawdata.TextEncoding).Decode)
		meta, place := Metadata{Items: map[string]string{}, Bands: []Band{{Items: map[string]string{}}}}, Georeference{}
		if err == nil && aux.Override(&meta, &place) == nil && place.Transform != nil && len(place.Transform) != 6 {
			t.Errorf("the transform is %v", place.Transform)
		}
	})
}
