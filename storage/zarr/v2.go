package zarr

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/firecube/firecube/ingestor"
)

const (
	keyArray        = ".zarray"
	keyAttrs        = ".zattrs"
	keyGroup        = ".zgroup"
	keyConsolidated = ".zmetadata"
	dimensionsAttr  = "_ARRAY_DIMENSIONS"
	numcodecs       = "numcodecs."
)

// arrayV2 is a .zarray.
type arrayV2 struct {
	Format     int      `json:"zarr_format"`
	Shape      []int    `json:"shape"`
	Chunks     []int    `json:"chunks"`
	DType      any      `json:"dtype"`
	FillValue  any      `json:"fill_value"`
	Order      string   `json:"order"`
	Filters    []object `json:"filters"`
	Compressor object   `json:"compressor"`
	Separator  string   `json:"dimension_separator"`
	NCZarr     *struct {
		Dims []string `json:"dimrefs"`
	} `json:"_NCZARR_ARRAY,omitempty"`
}

var bloscShuffles = []string{"noshuffle", "shuffle", "bitshuffle"}

func parseArrayV2(document []byte, attrs object) (*Array, error) {
	var stored arrayV2
	if err := unmarshal(document, &stored); err != nil {
		return nil, err
	}
	dtype, _ := stored.DType.(string)
	switch {
	case stored.Format != 2 || stored.Shape == nil || stored.Order != "C" && stored.Order != "F":
		return nil, errors.New("its zarr_format, shape or order is missing or wrong")
	case dtype == "" || !strings.Contains("<>|", dtype[:1]):
		return nil, fmt.Errorf("the data type %v is not supported", stored.DType)
	}
	a := &Array{Shape: stored.Shape, Chunks: stored.Chunks}
	var err error
	a.Keys, err = keyEncoding(false, cmp.Or(stored.Separator, "."))
	if err := errors.Join(err, a.setNumPyType(dtype[1:])); err != nil {
		return nil, err
	}
	if err := a.setFill(fromJSON(stored.FillValue)); err != nil {
		return nil, err
	}
	a.setAttrs(attrs)
	if stored.FillValue != nil && (a.Type != ingestor.String || len(a.Fill) > 0) {
		a.Attrs[fillValue] = valueOf(a.Type, a.Fill)
	}
	a.Dims, _ = a.Attrs[dimensionsAttr].([]string)
	delete(a.Attrs, dimensionsAttr)
	if a.Dims == nil && stored.NCZarr != nil && len(stored.NCZarr.Dims) == len(a.Shape) {
		for _, reference := range stored.NCZarr.Dims {
			a.Dims = append(a.Dims, path.Base(reference))
		}
	}
	a.Codecs = stored.codecs(a.element(), dtype[0] == '>')
	a.allowEmptyChunks()
	return a, a.Check()
}

// codecs restates order, byte order, filters and compressor as a version 3 chain.
func (s *arrayV2) codecs(of element, bigEndian bool) []Codec {
	var codecs []Codec
	if s.Order == "F" && len(s.Shape) > 1 {
		codecs = append(codecs, Codec{"transpose", object{"order": reversedAxes(len(s.Shape))}})
	}
	if of.size > 0 {
		codecs = append(codecs, bytesCodec(bigEndian))
	}
	for _, stage := range append(s.Filters, s.Compressor) {
		if stage == nil {
			continue
		}
		id, _ := stage["id"].(string)
		delete(stage, "id")
		if id == "vlen-utf8" {
			codecs = append(codecs, Codec{id, object{}})
		} else {
			codecs = append(codecs, Codec{numcodecs + id, stage})
		}
	}
	return codecs
}

func reversedAxes(rank int) []int {
	axes := make([]int, rank)
	for d := range axes {
		axes[d] = rank - 1 - d
	}
	return axes
}

// documentsV2 returns the .zarray and the .zattrs.
func (a *Array) documentsV2() (*arrayV2, object, error) {
	if a.Shards != nil || a.Keys.prefixed() {
		return nil, nil, errors.New("shards and version 3 keys need --zarr-format 3")
	}
	stored := &arrayV2{
		Format: 2, Shape: append([]int{}, a.Shape...), Chunks: append([]int{}, a.Chunks...),
		Order: "C", Separator: a.Keys.separator(),
	}
	attrs, fill, hasFill := a.attrsJSON()
	attrs[dimensionsAttr] = toJSON(a.Dims)
	if a.Dims == nil && len(a.Shape) > 0 {
		delete(attrs, dimensionsAttr)
	}
	if hasFill && a.Type == ingestor.String && !bytes.Equal(fill, a.Fill) {
		markMissingText(attrs, fill)
		hasFill = false
	}
	if hasFill || !isZero(a.Fill) {
		stored.FillValue = a.fillJSON(2)
	}
	declared := &Array{Type: a.Type, NumPy: a.NumPy, Fill: fill}
	if hasFill && fmt.Sprint(declared.fillJSON(2)) != fmt.Sprint(stored.FillValue) {
		return nil, nil, errors.New("with --zarr-format 2 its fill value must be its _FillValue")
	}
	return stored, attrs, stored.setCodecs(a)
}

func (s *arrayV2) setCodecs(a *Array) error {
	order := "<"
	var stages []object
	for _, c := range a.Codecs {
		switch {
		case c.Name == "transpose" && slices.Equal(c.numbers("order"), reversedAxes(len(a.Shape))) && s.Order == "C":
			s.Order = "F"
		case c.Name == "transpose" || c.Name == "sharding_indexed":
			return fmt.Errorf("the codec %s needs --zarr-format 3", c.Name)
		case c.Name == "bytes" && c.text("endian", "") == "big":
			order = ">"
		case c.Name == "vlen-utf8":
			s.Filters = append(s.Filters, object{"id": c.Name})
		case c.Name != "bytes":
			stages = append(stages, c.numcodec())
		}
	}
	if last := len(stages) - 1; last >= 0 {
		s.Filters, s.Compressor = append(s.Filters, stages[:last]...), stages[last]
	}
	if a.element().word <= 1 {
		order = "|"
	}
	s.DType = order + cmp.Or(a.NumPy, numpyCodes[a.Type])
	return nil
}

// numcodec is a codec as version 2 names it.
func (c Codec) numcodec() object {
	stage := object{"id": strings.TrimPrefix(c.Name, numcodecs)}
	maps.Copy(stage, c.Configuration)
	if c.Name == "blosc" {
		delete(stage, "typesize")
		stage["shuffle"] = slices.Index(bloscShuffles, c.text("shuffle", "noshuffle"))
	}
	if c.Name == "zstd" {
		delete(stage, "checksum") // older readers refuse the key, and each frame says it anyway
	}
	return stage
}
