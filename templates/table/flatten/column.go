package flatten

import (
	"fmt"
	"math"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
)

// column decodes regions of one variable.
type column struct {
	*ingestor.Variable
	field    arrow.Field
	encoding cf.Encoding
	units    cf.Units
	read     func(ingestor.Region) (arrow.Array, error)
	// invalid is how many values of the latest read were outside the valid range.
	invalid int
	// isSpread says that each row has the value of its instance in a ragged array.
	isSpread bool
}

var numberTypes = map[ingestor.DataType]arrow.DataType{
	ingestor.Int8: arrow.PrimitiveTypes.Int8, ingestor.Int16: arrow.PrimitiveTypes.Int16,
	ingestor.Int32: arrow.PrimitiveTypes.Int32, ingestor.Int64: arrow.PrimitiveTypes.Int64,
	ingestor.Uint8: arrow.PrimitiveTypes.Uint8, ingestor.Uint16: arrow.PrimitiveTypes.Uint16,
	ingestor.Uint32: arrow.PrimitiveTypes.Uint32, ingestor.Uint64: arrow.PrimitiveTypes.Uint64,
	ingestor.Float16: arrow.PrimitiveTypes.Float64, ingestor.Float32: arrow.PrimitiveTypes.Float32,
	ingestor.Float64: arrow.PrimitiveTypes.Float64, ingestor.Bool: arrow.FixedWidthTypes.Boolean,
}

func newColumn(v *ingestor.Variable, choice cf.RangeChoice) (c *column, err error) {
	if v.Unsupported != nil {
		return nil, v.Unsupported
	}
	if err := cf.CheckPacking(v.Attrs); err != nil {
		return nil, err
	}
	attrs := v.Attrs
	if cf.IsTime(v) {
		attrs = cf.WithDefaultFill(v.Type, attrs)
	}
	c = &column{Variable: v, encoding: cf.EncodingOf(v.Type, attrs)}
	if choice != cf.IgnoreRange {
		c.encoding = c.encoding.Within(attrs)
	}
	// Times that cannot be worked out stay numbers, with their units.
	units, unknown := cf.UnitsOf(attrs)
	isTime := unknown == nil && cf.IsTime(v)
	c.units = units
	dataType := numberTypes[c.encoding.Type]
	c.read = c.readNumbers
	switch {
	case v.Type == ingestor.String:
		dataType, c.read = arrow.BinaryTypes.String, c.readText
	case dataType == nil:
		return nil, fmt.Errorf("a table cannot hold the type %s", v.Type)
	case isTime:
		dataType, err = c.timeType()
		c.read = c.readTimes
	case c.encoding.Packed():
		dataType = arrow.PrimitiveTypes.Float64
	}
	c.field = fieldOf(v, dataType, isTime, c.encoding)
	return c, err
}

func (c *column) raw(region ingestor.Region) ([]byte, error) {
	raw := make([]byte, region.Len()*c.Type.Size())
	return raw, c.Data.Read(region, raw)
}

func (c *column) readText(region ingestor.Region) (arrow.Array, error) {
	texts := make([]string, region.Len())
	if err := c.Text.ReadText(region, texts); err != nil {
		return nil, err
	}
	builder := array.NewStringBuilder(memory.DefaultAllocator)
	builder.Reserve(len(texts))
	missing := cf.MissingTexts(c.Attrs)
	for _, text := range texts {
		if slices.Contains(missing, text) {
			builder.AppendNull()
		} else {
			builder.Append(text)
		}
	}
	return builder.NewArray(), nil
}

// readNumbers keeps the stored bytes unless they are packed, so that long integers stay exact.
func (c *column) readNumbers(region ingestor.Region) (arrow.Array, error) {
	values, err := c.raw(region)
	if err != nil {
		return nil, err
	}
	decoded := make([]float64, region.Len())
	c.invalid = c.encoding.Decode(decoded, values)
	switch c.field.Type.ID() {
	case arrow.FLOAT64:
		values = arrow.GetBytes(decoded)
	case arrow.BOOL:
		values = bitmap(len(decoded), func(i int) bool { return decoded[i] != 0 })
	}
	return c.wrap(values, len(decoded), func(i int) bool { return !math.IsNaN(decoded[i]) }), nil
}

func bitmap(n int, set func(int) bool) []byte {
	bits := make([]byte, (n+7)/8)
	for i := range n {
		if set(i) {
			bitutil.SetBit(bits, i)
		}
	}
	return bits
}

func (c *column) wrap(values []byte, n int, present func(int) bool) arrow.Array {
	valid := bitmap(n, present)
	buffers := []*memory.Buffer{memory.NewBufferBytes(valid), memory.NewBufferBytes(values)}
	return array.MakeFromData(array.NewData(c.field.Type, n, buffers, nil, n-bitutil.CountSetBits(valid, 0, n), 0))
}

func (c *column) decodeTimes(region ingestor.Region) ([]cf.Time, error) {
	raw, err := c.raw(region)
	if err != nil {
		return nil, err
	}
	if c.encoding.HasRange() {
		c.invalid = c.encoding.Decode(make([]float64, region.Len()), raw)
	}
	times := make([]cf.Time, region.Len())
	return times, c.units.Decode(times, raw, c.encoding)
}

// timeType is the coarsest timestamp that holds every value, and text where none
// does, as in a model's calendar.
func (c *column) timeType() (arrow.DataType, error) {
	const nanosRange, microsRange = 9.2e9, 9.2e12 // in seconds
	if !c.units.Calendar.Compatible(cf.ProlepticGregorian) {
		return arrow.BinaryTypes.String, nil
	}
	fine, farthest := false, int64(0)
	for region := range ingestor.Slabs(c.Shape, batchValues) {
		times, err := c.decodeTimes(region)
		if err != nil {
			return nil, err
		}
		for _, t := range times {
			if t != cf.Missing {
				fine, farthest = fine || t.Nanos%1000 != 0, max(farthest, t.Seconds, -t.Seconds)
			}
		}
	}
	switch {
	case fine && farthest < nanosRange:
		return arrow.FixedWidthTypes.Timestamp_ns, nil
	case !fine && farthest < microsRange:
		return arrow.FixedWidthTypes.Timestamp_us, nil
	}
	return arrow.BinaryTypes.String, nil
}

func (c *column) readTimes(region ingestor.Region) (arrow.Array, error) {
	times, err := c.decodeTimes(region)
	if err != nil {
		return nil, err
	}
	if stamp, ok := c.field.Type.(*arrow.TimestampType); ok {
		counts, step := make([]int64, len(times)), int64(stamp.Unit.Multiplier())
		for i, t := range times {
			counts[i] = t.Seconds*(1e9/step) + int64(t.Nanos)/step
		}
		return c.wrap(arrow.GetBytes(counts), len(times), func(i int) bool { return times[i] != cf.Missing }), nil
	}
	builder := array.NewStringBuilder(memory.DefaultAllocator)
	for _, t := range times {
		if t == cf.Missing {
			builder.AppendNull()
		} else {
			builder.Append(c.units.Calendar.Format(t))
		}
	}
	return builder.NewArray(), nil
}
