package precision

import (
	"fmt"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/ingestor/host"
	"github.com/firecube/firecube/ingestor/internal/singles"
	"github.com/firecube/firecube/ingestor/physical"
)

// mantissas are the bits that each type stores after the leading one.
var mantissas = map[ingestor.DataType]int{ingestor.Float32: 23, ingestor.Float64: 52}

// Rounding is how one variable is stored. The zero value leaves it as it is.
type Rounding struct {
	Type ingestor.DataType
	// Bits are those of the mantissa that are kept, or 0 for all.
	Bits       int
	ValidRange cf.RangeChoice
}

// Encode fills dst with physical values in the type, each rounded to the nearest, and a tie to the even one.
func (r Rounding) Encode(dst []byte, values []float64) error {
	if err := physical.Encode(dst, r.Type, values); err != nil {
		return fmt.Errorf("%w; give the variable float64 with --dtype", err)
	}
	r.round(dst[:len(values)*r.Type.Size()])
	return nil
}

func (r Rounding) round(floats []byte) {
	switch dropped := mantissas[r.Type] - r.Bits; {
	case r.Bits == 0:
	case r.Type == ingestor.Float32:
		singles.Round(arrow.GetData[uint32](floats), dropped)
	default:
		singles.RoundBits(arrow.GetData[uint64](floats), dropped, 0x7ff<<52)
	}
}

// Attrs returns a variable's attributes as they must be for its rounded values (CF 8.4).
func (r Rounding) Attrs(v *ingestor.Variable) ingestor.Attrs {
	if r.Bits > 0 {
		attrs := physical.Attrs(v, nil)
		attrs["quantization"], attrs["quantization_nsb"] = ContainerName, int32(r.Bits)
		return attrs
	}
	return physical.Attrs(v, func(bound float64) float64 {
		if r.Type == ingestor.Float32 {
			return float64(float32(bound))
		}
		return bound
	})
}

// Input returns a variable as it is decoded for rounding. A value outside the valid range could be
// rounded into it, so it becomes missing. A change of type alone keeps both the value and the range.
func (r Rounding) Input(v *ingestor.Variable) (physical.Input, error) {
	if r.Bits == 0 {
		return physical.InputOf(v, cf.IgnoreRange)
	}
	return physical.InputOf(v, r.ValidRange)
}

// Apply returns a variable whose values are rounded when they are read.
func (r Rounding) Apply(v *ingestor.Variable) (*ingestor.Variable, error) {
	if r.Type == "" {
		return v, nil
	}
	in, err := r.Input(v)
	if err != nil {
		return nil, err
	}
	rounded := physical.Map(in, r.Type, func(dst []byte, values []float64) error {
		if err := r.Encode(dst, values); err != nil {
			return fmt.Errorf("%s: %w", v.Name, err)
		}
		return nil
	})
	source := *v // the caller may put the result in its place
	rounded.Attrs = r.Attrs(v)
	if in.Encoding == cf.EncodingOf(r.Type, nil) { // there is nothing to decode
		rounded.Data = ingestor.ReaderFunc(func(region ingestor.Region, dst []byte) error {
			err := source.Data.Read(region, dst)
			r.round(dst)
			return err
		})
	}
	rounded.Data = &Rounded{Reader: rounded.Data, Source: &source, Rounding: r}
	return rounded, nil
}

// Rounded reads a rounded variable. A cube that combines values reads the Source, and rounds only what it publishes.
type Rounded struct {
	ingestor.Reader
	Source *ingestor.Variable
	Rounding
}

// ContainerName names the variable that says how the others were rounded.
const ContainerName = "quantization_info"

const implementer = "firecube version "

// IsContainer reports whether Container made a variable.
func IsContainer(v *ingestor.Variable) bool {
	return v.Name == ContainerName && strings.HasPrefix(v.Attrs.Text("implementation"), implementer)
}

// Container returns that variable. Only its attributes mean anything.
func Container() *ingestor.Variable {
	attrs := ingestor.Attrs{"algorithm": "bitround", "implementation": implementer + host.Release()}
	return ingestor.NewVariable(ContainerName, nil, nil, []int8{0}, attrs)
}
