package transforms

import (
	"errors"
	"fmt"
	"slices"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/ingestor/geo"
	"github.com/firecube/firecube/ingestor/physical"
	"github.com/firecube/firecube/storage/codec"
)

// masked returns a variable that is missing where a mask is false. It keeps its type and packing if it can.
func masked(v, mask *ingestor.Variable) (*ingestor.Variable, error) {
	result, err := showingGaps(v)
	if err != nil {
		return nil, err
	}
	dims := slices.Clone(v.Dims)
	eachFalse := func(region ingestor.Region, blank func(index int)) error {
		kept := codec.Buffer(region.Len())
		defer codec.Recycle(kept)
		if err := physical.ReadAlong(mask, dims, region, kept); err != nil {
			return err
		}
		for i, isKept := range kept {
			if isKept == 0 {
				blank(i)
			}
		}
		return nil
	}
	if texts := result.Text; v.Type == ingestor.String {
		result.Text = textReaderFunc(func(region ingestor.Region, dst []string) error {
			return errors.Join(texts.ReadText(region, dst), eachFalse(region, func(i int) { dst[i] = "" }))
		})
		return result, nil
	}
	values, fill := result.Data, cf.EncodingOf(result.Type, result.Attrs).Fill()
	if fill == nil {
		return nil, fmt.Errorf("its %s values have no way to show a missing one", v.Type)
	}
	result.Data = ingestor.ReaderFunc(func(region ingestor.Region, dst []byte) error {
		if err := values.Read(region, dst); err != nil {
			return err
		}
		return eachFalse(region, func(i int) { copy(dst[i*len(fill):], fill) })
	})
	return result, nil
}

// showingGaps returns a copy of a variable in which integers with no fill value have gained one, or become floats.
func showingGaps(v *ingestor.Variable) (*ingestor.Variable, error) {
	copied := *v
	if v.Unsupported != nil || !geo.IsNumeric(v) || cf.EncodingOf(v.Type, v.Attrs).Fill() != nil {
		return &copied, v.Unsupported
	}
	if v.Type.Size() == 8 || cf.IsTime(v) { // a float may not hold them
		copied.Attrs = cf.WithDefaultFill(v.Type, v.Attrs)
		return &copied, nil
	}
	in, err := physical.InputOf(v, cf.IgnoreRange)
	if err != nil {
		return nil, err
	}
	kind := ingestor.Float64
	if in.FitsFloat32() {
		kind = ingestor.Float32
	}
	floats := physical.Map(in, kind, encoderOf(kind))
	floats.Attrs = physical.Attrs(v, func(bound float64) float64 { return bound })
	return floats, nil
}

type textReaderFunc func(ingestor.Region, []string) error

func (f textReaderFunc) ReadText(region ingestor.Region, dst []string) error { return f(region, dst) }
