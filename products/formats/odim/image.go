package odim

import (
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/products/formats/rawdata"
	"github.com/firecube/firecube/storage/codec"
)

var packingAttrs = []string{"gain", "offset", "nodata", "undetect"}

// units are those that every version of the model gives a quantity.
var units = map[string]string{
	"DBZH": "dBZ", "DBZV": "dBZ", "ZDR": "dB", "RATE": "mm h-1", "ACRR": "mm", "VIL": "kg m-2",
	"VRAD": "m s-1", "VRADH": "m s-1", "VRADV": "m s-1", "QIND": "1", "RHOHV": "1",
}

// addTo adds an image's values, the flag that marks where nothing was detected, and the times of its dataset.
func (im image) addTo(group *ingestor.Dataset, name string, g grid) error {
	if im.stored.Data == nil && im.stored.Unsupported == nil || group.Variable(name) != nil {
		return errors.New("it holds text, or its quantity is the name of a coordinate")
	}
	v := *im.stored
	v.Name, v.Dims, v.Attrs = name, g.dims(), merge(im.how, im.what)
	maps.DeleteFunc(v.Attrs, func(key string, _ any) bool {
		return slices.Contains(packingAttrs, key) || strings.HasSuffix(key, "date") || strings.HasSuffix(key, "time")
	})
	v.Attrs["odim_path"] = strings.Join(im.path, "/")
	v.Attrs["grid_mapping"] = gridMapping
	if unit, known := units[im.what.Text("quantity")]; known {
		v.Attrs["units"] = unit
	}
	group.Variables = append(group.Variables, &v)
	if v.Unsupported == nil {
		flag, err := im.unpack(&v)
		if err != nil {
			return err
		}
		if flag != nil {
			flag.Attrs["grid_mapping"] = gridMapping
			group.Variables = append(group.Variables, flag)
		}
	}
	for _, edge := range []string{"start", "end"} {
		// The model requires both, but a blank one is no reason to refuse the image.
		if t, err := timeVariable(im.path[0]+"_"+edge, im.what, edge); err == nil && group.Variable(t.Name) == nil {
			group.Variables = append(group.Variables, t)
		}
	}
	return nil
}

// unpack restates gain, offset and nodata in CF terms. The undetect code is no
// measurement and must not decode as one: it becomes zero for precipitation,
// missing for anything else, and the returned flag variable says where.
func (im image) unpack(v *ingestor.Variable) (flag *ingestor.Variable, err error) {
	gain, hasGain := number(im.what, "gain")
	offset, _ := number(im.what, "offset")
	if !hasGain {
		gain = 1
	} else if gain == 0 {
		return nil, errors.New("its gain is 0")
	}
	if gain != 1 || offset != 0 {
		v.Attrs["scale_factor"], v.Attrs["add_offset"] = gain, offset
	}
	nodata, undetect := im.code("nodata"), im.code("undetect")
	if nodata != nil {
		v.Attrs["_FillValue"] = rawdata.Numbers(v.Type, nodata)
	}
	if undetect == nil || slices.Equal(undetect, nodata) {
		return nil, nil
	}
	switch quantity := im.what.Text("quantity"); {
	case quantity == "RATE" || quantity == "ACRR":
		im.zeroUndetected(v, undetect, 0-offset/gain)
	case nodata == nil:
		v.Attrs["_FillValue"] = rawdata.Numbers(v.Type, undetect)
	default:
		v.Data = replacing(v.Data, undetect, nodata)
	}
	v.Attrs["ancillary_variables"] = v.Name + "_undetect"
	return &ingestor.Variable{
		Name: v.Name + "_undetect", Dims: v.Dims, Shape: v.Shape, Chunks: v.Chunks, Type: ingestor.Uint8,
		Data: marking(im.stored.Data, undetect),
		Attrs: ingestor.Attrs{
			"long_name":   fmt.Sprintf("where %s was scanned and nothing was detected", v.Name),
			"flag_values": []uint8{0, 1}, "flag_meanings": "other undetect",
		},
	}, nil
}

// code returns an attribute as a stored element, or nil if no element can equal it.
func (im image) code(name string) []byte {
	if value, given := number(im.what, name); given {
		return element(im.stored.Type, value)
	}
	return nil
}

func element(kind ingestor.DataType, value float64) []byte {
	le, bits := binary.LittleEndian, 8*kind.Size()
	lowest, limit := 0.0, math.Ldexp(1, bits)
	if kind.IsSigned() {
		lowest, limit = -limit/2, limit/2
	}
	switch whole := math.Round(value); {
	case kind == ingestor.Float32:
		return le.AppendUint32(nil, math.Float32bits(float32(value)))
	case kind == ingestor.Float64:
		return le.AppendUint64(nil, math.Float64bits(value))
	case (kind.IsSigned() || kind.IsUnsigned()) && whole >= lowest && whole < limit && math.Abs(whole-value) < 1e-6:
		return le.AppendUint64(nil, uint64(int64(whole)))[:kind.Size()]
	}
	return nil
}

// zeroUndetected stores undetect as zero, the stored number that decodes to 0.
// Where the packing has no such number, the image is unpacked.
func (im image) zeroUndetected(v *ingestor.Variable, undetect []byte, zero float64) {
	if stored := element(v.Type, zero); stored != nil && !slices.Equal(stored, im.code("nodata")) {
		v.Data = replacing(v.Data, undetect, stored)
		return
	}
	v.Data, v.Type = unpacking(im.stored, v.Attrs, undetect), ingestor.Float64
	delete(v.Attrs, "scale_factor")
	delete(v.Attrs, "add_offset")
	v.Attrs["_FillValue"] = math.NaN()
}

// eachMatch calls found with the index of every element that equals code.
func eachMatch(values, code []byte, found func(i int)) {
	for at := 0; at < len(values); at += len(code) {
		if values[at] == code[0] && string(values[at:at+len(code)]) == string(code) {
			found(at / len(code))
		}
	}
}

func replacing(stored ingestor.Reader, code, with []byte) ingestor.Reader {
	if slices.Equal(code, with) {
		return stored
	}
	return ingestor.ReaderFunc(func(region ingestor.Region, dst []byte) error {
		err := stored.Read(region, dst)
		eachMatch(dst, code, func(i int) { copy(dst[i*len(code):], with) })
		return err
	})
}

func marking(stored ingestor.Reader, code []byte) ingestor.Reader {
	return ingestor.ReaderFunc(func(region ingestor.Region, dst []byte) error {
		values := codec.Buffer(len(dst) * len(code))
		defer codec.Recycle(values)
		err := stored.Read(region, values)
		clear(dst)
		eachMatch(values, code, func(i int) { dst[i] = 1 })
		return err
	})
}

func unpacking(stored *ingestor.Variable, packing ingestor.Attrs, zero []byte) ingestor.Reader {
	encoding := cf.EncodingOf(stored.Type, packing)
	return ingestor.ReaderFunc(func(region ingestor.Region, dst []byte) error {
		raw, values := make([]byte, region.Len()*len(zero)), make([]float64, region.Len())
		if err := stored.Data.Read(region, raw); err != nil {
			return err
		}
		encoding.Decode(values, raw)
		eachMatch(raw, zero, func(i int) { values[i] = 0 })
		_, err := binary.Encode(dst, binary.LittleEndian, values)
		return err
	})
}
