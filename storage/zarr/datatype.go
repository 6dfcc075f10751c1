package zarr

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/firecube/firecube/ingestor"
)

// numpyCodes are the version 2 names of the types, without their byte order.
var numpyCodes = map[ingestor.DataType]string{
	ingestor.Bool: "b1", ingestor.String: "O",
	ingestor.Int8: "i1", ingestor.Int16: "i2", ingestor.Int32: "i4", ingestor.Int64: "i8",
	ingestor.Uint8: "u1", ingestor.Uint16: "u2", ingestor.Uint32: "u4", ingestor.Uint64: "u8",
	ingestor.Float16: "f2", ingestor.Float32: "f4", ingestor.Float64: "f8",
	ingestor.Complex64: "c8", ingestor.Complex128: "c16",
}

var (
	timeCode = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^[Mm]8\[([1-9]\d{0,8})?(Y|M|W|D|h|m|s|ms|us|μs|ns|ps|fs|as)\]$`)
	})
	textCode = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[US][1-9]\d{0,7}$`) })
)

// element is how one value lies in a chunk.
type element struct {
	// size is 0 for text of any length.
	size int
	// word is the size of the parts that byte order applies to.
	word int
}

func (a *Array) element() element {
	size := a.Type.Size()
	switch {
	case a.Type == ingestor.Complex64 || a.Type == ingestor.Complex128:
		return element{size, size / 2}
	case a.Type != ingestor.String || a.NumPy == "":
		return element{size, size}
	}
	length, _ := strconv.Atoi(a.NumPy[1:])
	if a.NumPy[0] == 'U' {
		return element{4 * length, 4}
	}
	return element{length, 1}
}

// TimeUnit returns what a datetime64 or timedelta64 array counts: scale times a
// NumPy unit such as "s". The unit is "" for any other array.
func (a *Array) TimeUnit() (unit string, scale int) {
	match := timeCode().FindStringSubmatch(a.NumPy)
	if match == nil {
		return "", 0
	}
	scale, _ = strconv.Atoi(cmp.Or(match[1], "1"))
	return match[2], scale
}

// setNumPyType sets the type from its version 2 name without the byte order.
func (a *Array) setNumPyType(code string) error {
	for kind, known := range numpyCodes {
		if code == known {
			a.Type = kind
			return nil
		}
	}
	switch {
	case timeCode().MatchString(code):
		a.Type, a.NumPy = ingestor.Int64, code
	case textCode().MatchString(code):
		a.Type, a.NumPy = ingestor.String, code
	default:
		return fmt.Errorf("the data type %q is not supported", code)
	}
	return nil
}

// setTypeV3 sets the type from a core data type or a registered extension.
func (a *Array) setTypeV3(named Codec) error {
	code := map[string]string{"numpy.datetime64": "M8", "numpy.timedelta64": "m8"}[named.Name]
	switch {
	case code != "":
		scale := strconv.Itoa(named.number("scale_factor", 1))
		if scale == "1" {
			scale = ""
		}
		code += "[" + scale + named.text("unit", "") + "]"
	case named.Name == "fixed_length_utf32":
		code = "U" + strconv.Itoa(named.number("length_bytes", 0)/4)
	case named.Name == "null_terminated_bytes":
		code = "S" + strconv.Itoa(named.number("length_bytes", 0))
	default:
		code = numpyCodes[ingestor.DataType(named.Name)]
	}
	if code == "" {
		return fmt.Errorf("the data type %q is not supported", named.Name)
	}
	return a.setNumPyType(code)
}

func (a *Array) typeV3() any {
	if a.NumPy == "" {
		return a.Type
	}
	name := map[byte]string{
		'M': "numpy.datetime64", 'm': "numpy.timedelta64", 'U': "fixed_length_utf32", 'S': "null_terminated_bytes",
	}[a.NumPy[0]]
	if strings.HasPrefix(name, "numpy.") {
		unit, scale := a.TimeUnit()
		return Codec{name, object{"unit": unit, "scale_factor": scale}}
	}
	return Codec{name, object{"length_bytes": a.element().size}}
}
