// Package precision stores floats with fewer bits: as another type, and rounded so that they compress well.
// Readers need no codec for either. It knows nothing of items or stores.
package precision

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/ingestor/geo"
	"github.com/firecube/firecube/ingestor/internal/byvariable"
	"github.com/firecube/firecube/ingestor/physical"
)

// Options are dtype and keepbits.
type Options struct {
	Types ByVariable `option:"dtype" help:"Store floats and packed integers as float32 or float64: one type for all, or by variable as in {\"t2m\": \"float32\"}."`
	Bits  ByVariable `option:"keepbits" help:"Round floats and packed integers to this many bits of mantissa, so that they compress: one number for all, or by variable as in {\"*\": 12, \"tp\": 7}."`
}

// ByVariable is an option's values by the name or the path of a variable.
type ByVariable map[string]string

// UnmarshalText reads one value for all, or a JSON object in which null leaves a variable alone.
func (b *ByVariable) UnmarshalText(text []byte) error {
	if !strings.HasPrefix(string(text), "{") {
		*b = ByVariable{byvariable.Others: string(text)}
		return nil
	}
	var values map[string]any
	if err := json.Unmarshal(text, &values); err != nil {
		return fmt.Errorf(`want one value, or JSON such as {"name": value}, quoted for the shell (%w)`, err)
	}
	*b = ByVariable{}
	for name, value := range values {
		if (*b)[name] = ""; value != nil {
			(*b)[name] = fmt.Sprint(value)
		}
	}
	return nil
}

// of returns the value for a variable, and whether the variable is named.
func (b ByVariable) of(at string, isFloat bool) (value string, isNamed bool) {
	for _, name := range []string{at, path.Base(at)} {
		if value, isNamed = b[name]; isNamed {
			return value, true
		}
	}
	if isFloat {
		return b[byvariable.Others], false
	}
	return "", false
}

// Validate refuses other types than floats, and bits that no float has.
func (o *Options) Validate() error {
	if len(o.Types)+len(o.Bits) == 0 {
		return errors.New("'precision' needs --precision.dtype or --precision.keepbits")
	}
	for _, name := range slices.Sorted(maps.Values(o.Types)) {
		if name != "" && mantissas[ingestor.DataType(name)] == 0 {
			return fmt.Errorf("dtype: want float32 or float64, not '%s'", name)
		}
	}
	for _, text := range slices.Sorted(maps.Values(o.Bits)) {
		bits, _ := strconv.Atoi(text) // 0 is refused too
		if text != "" && (bits < 1 || bits > mantissas[ingestor.Float64]) {
			return fmt.Errorf("keepbits: want a whole number from 1 to 52, not '%s'", text)
		}
	}
	return nil
}

// Names returns the variables that the options name.
func (o Options) Names() []string {
	names := slices.AppendSeq(slices.Collect(maps.Keys(o.Types)), maps.Keys(o.Bits))
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return name == byvariable.Others })
}

// For returns what to do with the variable at a path. Unless it is named, only data
// that is floats or packed integers is changed.
func (o Options) For(at string, v *ingestor.Variable, isData bool) (Rounding, error) {
	isPacked := cf.EncodingOf(v.Type, v.Attrs).Packed()
	isFloat := isData && (v.Type.IsFloat() || isPacked) && !cf.IsFlag(v.Attrs) && !cf.IsTime(v)
	kind, typeIsNamed := o.Types.of(at, isFloat)
	digits, bitsAreNamed := o.Bits.of(at, isFloat)
	if kind == "" && digits == "" {
		return Rounding{}, nil
	}
	switch undecodable := physical.CheckDecodable(v); {
	case undecodable != nil && !typeIsNamed && !bitsAreNamed:
		return Rounding{}, nil
	case undecodable != nil:
		return Rounding{}, undecodable
	case cf.IsTime(v) || !geo.IsNumeric(v):
		return Rounding{}, fmt.Errorf("%s holds times or text, not numbers; leave it out of --dtype and --keepbits", at)
	case digits != "" && !isData:
		return Rounding{}, fmt.Errorf("%s is a coordinate, which CF forbids to round; leave it out of --keepbits", at)
	case kind == "" && !v.Type.IsFloat() && !isPacked:
		return Rounding{}, fmt.Errorf("%s holds integers; leave it out of --keepbits, or name it in --dtype too", at)
	}
	var r Rounding
	r.Bits, _ = strconv.Atoi(digits) // it is valid, or else empty
	r.Type = cmp.Or(ingestor.DataType(kind), typeFor(v.Type, isPacked, r.Bits))
	if r.Bits >= mantissas[r.Type] {
		r.Bits = 0
	}
	if r.Type == v.Type && r.Bits == 0 && !isPacked {
		return Rounding{}, nil
	}
	return r, nil
}

// typeFor is the type of rounded values for which no dtype is given.
func typeFor(stored ingestor.DataType, isPacked bool, bits int) ingestor.DataType {
	if stored == ingestor.Float64 || isPacked && bits > mantissas[ingestor.Float32] {
		return ingestor.Float64
	}
	return ingestor.Float32
}
