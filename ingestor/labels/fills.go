package labels

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"path"
	"reflect"
	"slices"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
)

const fillAttr = "_FillValue"

// declareFills gives the variables that fill_values names, by path or by name, their fill value.
func (l *Labeller) declareFills(root *ingestor.Dataset) error {
	if len(l.FillValues) == 0 {
		return nil
	}
	for at, group := range root.Walk("") {
		for _, v := range group.Variables {
			whole := path.Join(at, v.Name)
			l.seen.Add(whole, v.Name)
			fill, given := l.FillValues[whole]
			if !given {
				fill, given = l.FillValues[v.Name]
			}
			if !given {
				continue
			}
			if err := declareFill(v, fill); err != nil {
				return fmt.Errorf("fill_values: %s: %w", whole, err)
			}
		}
	}
	return nil
}

func declareFill(v *ingestor.Variable, fill json.Number) error {
	sign := v.Attrs["_Unsigned"]
	unmarked := cf.EncodingOf(v.Type, ingestor.Attrs{"_Unsigned": sign})
	marked := cf.EncodingOf(v.Type, ingestor.Attrs{"_Unsigned": sign, fillAttr: fill})
	if marked == unmarked || cf.DefaultFill(v.Type) == nil {
		return fmt.Errorf("its type %s cannot hold %s; give a value as it is stored, before any scale or offset",
			unmarked.Type, fill)
	}
	markers := ingestor.Attrs{"_Unsigned": sign, fillAttr: v.Attrs[fillAttr], "missing_value": v.Attrs["missing_value"]}
	if own := cf.EncodingOf(v.Type, markers); own != unmarked {
		decoded := make([]float64, 1)
		if own.Decode(decoded, marked.Fill()); math.IsNaN(decoded[0]) {
			return nil
		}
		return fmt.Errorf("it has the fill value %v already, which %s contradicts; leave it out of --fill-values",
			elementOf(v.Type, own.Fill()), fill)
	}
	setAttr(v, fillAttr, elementOf(v.Type, marked.Fill()))
	return nil
}

// elementOf returns a stored element as a number of its own Go type, as the attribute needs it.
func elementOf(kind ingestor.DataType, raw []byte) any {
	element := reflect.New(reflect.TypeOf(cf.DefaultFill(kind)))
	_, _ = binary.Decode(raw, binary.LittleEndian, element.Interface()) // it has the type's size
	return element.Elem().Interface()
}

// checkFills refuses a name that no item so far has. Where paths name the variables, its file may be yet to come.
func (l *Labeller) checkFills() error {
	known := l.seen.Sorted()
	for _, name := range slices.Sorted(maps.Keys(l.FillValues)) {
		if len(known) == 0 || slices.Contains(known, name) {
			continue
		}
		err := fmt.Errorf("fill_values: there is no variable '%s'%s", name, ingestor.DidYouMean(name, known))
		if !l.hasField(variableField) {
			return err
		}
		l.logger.Warn("a fill value is for none of the items so far", "error", err)
	}
	return nil
}
