package zarr

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/firecube/firecube/ingestor"
)

func newVariable(ctx context.Context, store Source, name string, array *Array, format int) *ingestor.Variable {
	v := &ingestor.Variable{
		Dims: make([]string, len(array.Shape)), Shape: array.Shape, Type: array.Type,
		Attrs: publicAttrs(array.Attrs), Chunks: array.Chunks,
	}
	copy(v.Dims, array.Dims)
	// Zero is version 2's default fill. Only the writers that name dimensions mean "missing" by it.
	if format == 2 && array.Dims == nil && isZero(array.Fill) {
		delete(v.Attrs, "_FillValue")
	}
	reader, err := NewReader(ctx, store, name, array)
	if err == nil {
		err = array.CheckCount()
	}
	switch unit, scale := array.TimeUnit(); {
	case err != nil:
		v.Unsupported = err
	case array.Type == ingestor.String:
		v.Text = reader
		delete(v.Attrs, "_Encoding") // it describes bytes, and these become text
	case unit != "":
		v.Unsupported = asCFTime(v, reader, array.NumPy[0] == 'M', unit, int64(scale))
	default:
		v.Data = reader
	}
	return v
}

const notATime = math.MinInt64

var cfUnits = map[string]string{
	"D": "days", "h": "hours", "m": "minutes", "s": "seconds",
	"ms": "milliseconds", "us": "microseconds", "μs": "microseconds", "ns": "nanoseconds",
}

// asCFTime presents NumPy's datetime64 or timedelta64 as integers with CF units.
func asCFTime(v *ingestor.Variable, reader ingestor.Reader, isDate bool, unit string, scale int64) error {
	inMonths := isDate && (unit == "Y" || unit == "M")
	switch {
	case unit == "W":
		unit, scale = "D", 7*scale
	case inMonths && unit == "Y":
		unit, scale = "D", 12*scale
	case inMonths:
		unit = "D"
	case cfUnits[unit] == "":
		return fmt.Errorf("CF has no unit for its times in %q", unit)
	}
	v.Attrs["_FillValue"] = int64(notATime)
	if isDate {
		v.Attrs["units"], v.Attrs["calendar"] = cfUnits[unit]+" since 1970-01-01", "proleptic_gregorian"
	} else { // xarray decodes durations by their dtype attribute
		resolution := map[string]string{"ms": "ms", "us": "us", "μs": "us", "ns": "ns"}[unit]
		v.Attrs["units"], v.Attrs["dtype"] = cfUnits[unit], "timedelta64["+cmp.Or(resolution, "s")+"]"
	}
	v.Data = ingestor.ReaderFunc(func(region ingestor.Region, dst []byte) error {
		if err := reader.Read(region, dst); err != nil {
			return err
		}
		return rescale(dst, scale, inMonths)
	})
	return nil
}

// rescale multiplies int64 counts, and turns them into days if they are then months.
func rescale(values []byte, scale int64, inMonths bool) error {
	limit := math.MaxInt64 / scale
	if inMonths {
		limit = math.MaxInt32 / scale
	}
	for ; len(values) > 0; values = values[8:] {
		count := int64(binary.LittleEndian.Uint64(values))
		if count == notATime {
			continue
		}
		if count > limit || count < -limit {
			return errors.New("a time is out of range")
		}
		count *= scale
		if inMonths {
			count = time.Date(1970, time.January+time.Month(count), 1, 0, 0, 0, 0, time.UTC).Unix() / (24 * 60 * 60)
		}
		binary.LittleEndian.PutUint64(values, uint64(count))
	}
	return nil
}
