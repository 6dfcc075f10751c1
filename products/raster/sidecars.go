package raster

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"path"
	"strings"
	"syscall"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/geo"
	"github.com/firecube/firecube/products/formats/rawdata"
	"github.com/firecube/firecube/products/formats/tiff"
	"github.com/firecube/firecube/storage"
)

const maskEnding, auxiliaryEnding = ".msk", ".aux.xml"

// SidecarNames returns the files that may lie beside a file of the format.
func (f Format) SidecarNames(name string) []string {
	names := []string{name + maskEnding, name + auxiliaryEnding}
	for _, ending := range f.WorldEndings {
		names = append(names, strings.TrimSuffix(name, path.Ext(name))+ending)
	}
	return names
}

// sidecars are the files that GDAL looks for beside an image.
type sidecars struct {
	ctx     ingestor.Context
	item    ingestor.Item
	decode  tiff.Decoder
	scratch *rawdata.Scratch
}

// use lends read the file with that ending, if there is one.
func (s sidecars) use(stem, ending string, read func(ingestor.File) error) error {
	remote := strings.Contains(stem, "://") && !storage.IsLocal(stem)
	if strings.HasPrefix(stem, "http") && strings.Contains(path.Base(s.item.URI), "#") { // it was named by a query
		return nil
	}
	file, err := s.ctx.Open(ingestor.Item{URI: stem + ending, Name: path.Base(stem + ending)})
	switch {
	case errors.Is(err, storage.ErrNotFound), errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ENAMETOOLONG):
		return nil
	case remote && errors.Is(err, fs.ErrPermission): // a missing object often answers as a forbidden one
		return nil
	case err != nil:
		return fmt.Errorf("looking for its %s file: %w", ending, err)
	}
	defer file.Close()
	if err := read(file); err != nil {
		return fmt.Errorf("its %s file: %w; mend or remove that file", ending, err)
	}
	return nil
}

// addMask keeps a .msk file in memory, where its compression makes it small.
func (s sidecars) addMask(image *Image) error {
	const maxSize = 256 << 20
	if image.Mask != nil {
		return nil
	}
	return s.use(s.item.URI, maskEnding, func(file ingestor.File) error {
		if file.Size() > maxSize {
			return fmt.Errorf("it is past the limit of %d MiB", maxSize>>20)
		}
		content := make([]byte, file.Size())
		// Some servers answer to any name.
		if err := rawdata.ReadFull(file, content, 0); err != nil || !tiff.Recognize(content) {
			return err
		}
		source := rawdata.InMemory(content)
		source.Scratch = s.scratch
		mask, err := tiff.Open(source, s.decode)
		if err != nil {
			return err
		}
		image.Mask, err = mask.MaskFor(image.Bands, image.Height, image.Width)
		return err
	})
}

// override applies a .aux.xml file. It returns the given reference system, else that file's, else nil.
func (s sidecars) override(meta *tiff.Metadata, place *tiff.Georeference, given *geo.CRS) (*geo.CRS, error) {
	err := s.use(s.item.URI, auxiliaryEnding, func(file ingestor.File) error {
		aux, err := tiff.ReadAuxiliary(file, file.Size(), s.decode)
		if err == nil {
			err = aux.Override(meta, place)
		}
		if err == nil && given == nil && aux.SRS != "" {
			given = new(geo.CRS)
			*given, err = geo.Parse(aux.SRS)
		}
		return err
	})
	return given, err
}

// parseWorldFile returns the transform of a world file, which places the centre of the first pixel.
func parseWorldFile(text string) ([]float64, error) {
	t := make([]float64, 6)
	if _, err := fmt.Sscan(strings.ReplaceAll(text, ",", "."), &t[1], &t[4], &t[2], &t[5], &t[0], &t[3]); err != nil {
		return nil, fmt.Errorf("it does not hold six numbers: %w", err)
	}
	t[0], t[3] = t[0]-(t[1]+t[2])/2, t[3]-(t[4]+t[5])/2
	if sum := t[0] + t[3]; math.IsNaN(sum) || math.IsInf(sum, 0) {
		return nil, errors.New("its numbers are not all finite")
	}
	return t, nil
}

// transform reads the first world file that there is.
func (s sidecars) transform(worldEndings []string) (t []float64, err error) {
	read := func(file ingestor.File) error {
		text, err := io.ReadAll(io.NewSectionReader(file, 0, 4096))
		if err != nil || bytes.HasPrefix(text, []byte("<")) { // some servers answer to any name
			return err
		}
		t, err = parseWorldFile(string(text))
		return err
	}
	for _, ending := range worldEndings {
		if err = s.use(strings.TrimSuffix(s.item.URI, path.Ext(s.item.URI)), ending, read); t != nil || err != nil {
			break
		}
	}
	return t, err
}
