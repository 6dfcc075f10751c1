package geotiff

import (
	"fmt"
	"io"
	"path"
	"strings"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/products/formats/crs"
	"github.com/firecube/firecube/products/formats/rawdata"
	"github.com/firecube/firecube/products/formats/tiff"
)

// sidecars are the files that GDAL looks for beside a TIFF. Each guess is a request
// for a remote file, so there only the one that overrides the TIFF is looked for.
type sidecars struct {
	ctx     ingestor.Context
	item    ingestor.Item
	decode  tiff.Decoder
	scratch *rawdata.Scratch
}

// read returns nil, as GDAL would find, if no such file can be opened.
func (s sidecars) read(uri string) ([]byte, error) {
	if strings.Contains(uri, "://") && !strings.HasPrefix(uri, "file://") {
		return nil, nil
	}
	file, err := s.ctx.Open(ingestor.Item{URI: uri, Name: path.Base(uri)})
	if err != nil {
		return nil, nil
	}
	defer file.Close()
	return io.ReadAll(io.NewSectionReader(file, 0, file.Size()))
}

func (s sidecars) addMask(image *tiff.Image) error {
	data, err := s.read(s.item.URI + ".msk")
	if data == nil || err != nil || image.Mask != nil {
		return err
	}
	source := rawdata.InMemory(data)
	source.Scratch = s.scratch
	file, err := tiff.Open(source, s.decode)
	if err != nil {
		return fmt.Errorf("its .msk file: %w", err)
	}
	return image.SetMask(file)
}

// override applies a .aux.xml file. It returns the given reference system, else that file's, else nil.
func (s sidecars) override(meta *tiff.Metadata, place *tiff.Georeference, given *crs.CRS) (*crs.CRS, error) {
	uri := s.item.URI + ".aux.xml"
	file, err := s.ctx.Open(ingestor.Item{URI: uri, Name: path.Base(uri)})
	if err != nil { // as for GDAL, since a missing object often answers as a forbidden one
		return given, nil
	}
	defer file.Close()
	aux, err := tiff.ReadAuxiliary(file, file.Size(), s.decode)
	if err == nil {
		err = aux.Override(meta, place)
	}
	if err == nil && given == nil && aux.SRS != "" {
		given = new(crs.CRS)
		*given, err = crs.Parse(aux.SRS)
	}
	if err != nil {
		return nil, fmt.Errorf("its .aux.xml file: %w; mend or remove that file", err)
	}
	return given, nil
}

// transform reads a world file, which places the centre of the first pixel.
func (s sidecars) transform() ([]float64, error) {
	for _, extension := range []string{".tfw", ".TFW", ".tifw", ".wld"} {
		data, err := s.read(strings.TrimSuffix(s.item.URI, path.Ext(s.item.URI)) + extension)
		if err != nil {
			return nil, err
		} else if data == nil {
			continue
		}
		t := make([]float64, 6)
		if _, err := fmt.Sscan(strings.ReplaceAll(string(data), ",", "."), &t[1], &t[4], &t[2], &t[5], &t[0], &t[3]); err != nil {
			return nil, fmt.Errorf("its %s file does not hold six numbers: %w", extension, err)
		}
		t[0], t[3] = t[0]-(t[1]+t[2])/2, t[3]-(t[4]+t[5])/2
		return t, nil
	}
	return nil, nil
}
