package regrid

import (
	"fmt"
	"math"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/ingestor/geo"
	"github.com/firecube/firecube/ingestor/physical"
	"github.com/firecube/firecube/storage/codec"
)

// roomier is a type that holds all values of another, and a fill value beside them.
var roomier = map[ingestor.DataType]ingestor.DataType{
	ingestor.Bool: ingestor.Int8, ingestor.Int8: ingestor.Int16, ingestor.Uint8: ingestor.Uint16,
	ingestor.Int16: ingestor.Int32, ingestor.Uint16: ingestor.Uint32,
	ingestor.Int32: ingestor.Int64, ingestor.Uint32: ingestor.Int64,
}

// withOneFill returns a variable that marks missing values in one way: floats by NaN, and integers by a fill value.
// Integers that have none get a wider type, since the cells outside an item's footprint need one.
func withOneFill(v *ingestor.Variable) (*ingestor.Variable, error) {
	if !geo.IsNumeric(v) {
		return nil, fmt.Errorf("%s values cannot be regridded", v.Type)
	}
	stored := cf.EncodingOf(v.Type, cf.Without(v.Attrs, cf.PackingNames))
	marked := *v
	switch {
	case v.Type.IsFloat():
		if marked.Attrs = cf.Without(v.Attrs, cf.MarkerNames); v.Type == ingestor.Float16 {
			marked.Type = ingestor.Float32
		}
	case stored.Fill() != nil:
		if marked.Attrs = cf.Without(v.Attrs, cf.MarkerNames); v.Attrs["_FillValue"] != nil {
			marked.Attrs["_FillValue"] = v.Attrs["_FillValue"]
		}
		if cf.EncodingOf(v.Type, marked.Attrs).Fill() == nil {
			marked.Attrs["_FillValue"] = elementsOf(v.Type).attribute(stored.Fill())
		}
	case v.Type.Size() == 8: // no type is wider, and NetCDF's own fill value is as good as never data
		marked.Attrs = cf.Without(v.Attrs, cf.MarkerNames)
		marked.Attrs["_FillValue"] = cf.DefaultFill(v.Type)
		return &marked, nil
	default:
		marked.Type, marked.Attrs = roomier[stored.Type], cf.Without(v.Attrs, cf.MarkerNames, []string{"_Unsigned"})
		if stored.Type != v.Type {
			marked.Attrs = cf.Without(marked.Attrs, cf.ValidRangeNames)
		}
		marked.Attrs["_FillValue"] = cf.DefaultFill(marked.Type)
	}
	if wanted := cf.EncodingOf(marked.Type, cf.Without(marked.Attrs, cf.PackingNames)); wanted != stored {
		marked.Data = recoded(v, stored, wanted)
	}
	return &marked, nil
}

// recoded reads a variable's stored numbers in another type, or with another fill value.
func recoded(v *ingestor.Variable, from, to cf.Encoding) ingestor.Reader {
	const block = 2048
	fill, elements := to.Fill(), elementsOf(to.Type)
	return ingestor.ReaderFunc(func(region ingestor.Region, dst []byte) error {
		raw := codec.Buffer(region.Len() * v.Type.Size())
		defer codec.Recycle(raw)
		if err := v.Data.Read(region, raw); err != nil {
			return err
		}
		numbers := make([]float64, block)
		for start := 0; start < region.Len(); start += block {
			numbers = numbers[:min(block, region.Len()-start)]
			from.Decode(numbers, raw[start*v.Type.Size():])
			elements.encode(dst[start*len(fill):], numbers, fill)
		}
		return nil
	})
}

// asFloats returns a variable with no data, which is to hold the numbers that another one's values stand for.
func asFloats(v *ingestor.Variable) *ingestor.Variable {
	floats := *v
	floats.Type, floats.Attrs = ingestor.Float64, physical.Attrs(v, nil)
	if v.Type.Size() <= 2 || v.Type == ingestor.Float32 {
		floats.Type = ingestor.Float32
	}
	floats.Data = nil
	return &floats
}

// elements is the code that depends on the type of a variable's values.
type elements interface {
	// encode stores numbers, and a fill value for NaN.
	encode(dst []byte, numbers []float64, fill []byte)
	// attribute returns one element as the value of an attribute.
	attribute(element []byte) any
	// sample paints each cell from the pixels around its centre.
	sample(source *planes, centres *mesh, method Method) painter
	// cover paints each cell from the pixels that it covers. An average is painted in a type of floats.
	cover(source *planes, cells coverage, method Method, floats ingestor.DataType) painter
}

// typed is the elements of one Go type.
type typed[T ingestor.Number] struct{}

// elementsOf takes the type of an encoding, which has the sign that _Unsigned gives it.
func elementsOf(kind ingestor.DataType) elements {
	return map[ingestor.DataType]elements{
		ingestor.Int8: typed[int8]{}, ingestor.Int16: typed[int16]{},
		ingestor.Int32: typed[int32]{}, ingestor.Int64: typed[int64]{},
		ingestor.Uint8: typed[uint8]{}, ingestor.Uint16: typed[uint16]{},
		ingestor.Uint32: typed[uint32]{}, ingestor.Uint64: typed[uint64]{},
		ingestor.Float32: typed[float32]{}, ingestor.Float64: typed[float64]{},
	}[kind]
}

func (typed[T]) attribute(element []byte) any { return arrow.GetData[T](element)[0] }

func (typed[T]) encode(dst []byte, numbers []float64, fill []byte) {
	values, missing := arrow.GetData[T](dst)[:len(numbers)], arrow.GetData[T](fill)[0]
	for i, number := range numbers {
		if math.IsNaN(number) {
			values[i] = missing
		} else {
			values[i] = rounded[T](number)
		}
	}
}

// isFloat costs nothing once a generic function is compiled for its type.
func isFloat[T ingestor.Number]() bool { return T(1)/2 != 0 }

// isWord reports whether a type has 16 bits.
func isWord[T ingestor.Number]() bool { return unsafe.Sizeof(T(0)) == 2 }

func rounded[T ingestor.Number](number float64) T {
	if isFloat[T]() {
		return T(number)
	}
	return T(math.Floor(number + 0.5))
}

// isMissing takes a value of a variable that has one fill value.
func isMissing[T ingestor.Number](value, fill T) bool {
	if isFloat[T]() {
		return math.IsNaN(float64(value))
	}
	return value == fill
}
