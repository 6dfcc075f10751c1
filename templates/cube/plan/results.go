package plan

import (
	"strings"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/ingestor/combine"
	"github.com/firecube/firecube/storage/zarr"
	"github.com/firecube/firecube/templates/cube/intake"
	"github.com/firecube/firecube/templates/cube/view"
)

// result is how the results of combining a variable are published.
type result struct {
	source *intake.Variable
	method combine.Method
	kind   ingestor.DataType
	// unpacks says that they are plain floats, and not encoded as the source is.
	unpacks bool
	// timeDim is the dimension that is binned, if one is.
	timeDim string
}

// resultOf keeps a variable's encoding if that can hold every result and an empty cell.
func resultOf(v *intake.Variable, method combine.Method, attrs ingestor.Attrs) result {
	kind := v.Form.Type
	showsGaps := cf.EncodingOf(kind, attrs).Fill() != nil
	if !method.Adds() && showsGaps && kind != ingestor.Float16 && (kind.IsFloat() || kind.Size() < 8) {
		return result{source: v, method: method, kind: kind}
	}
	// A sum of integers soon has more digits than float32.
	sumsIntegers := method == combine.Sum && !kind.IsFloat() && !v.Form.IsPacked()
	if kind == ingestor.Float32 || kind.Size() <= 2 && !sumsIntegers {
		return result{source: v, method: method, kind: ingestor.Float32, unpacks: true}
	}
	return result{source: v, method: method, kind: ingestor.Float64, unpacks: true}
}

// cellMethods are the words of CF's appendix E.
var cellMethods = map[combine.Method]string{
	combine.Mean: "mean", combine.Sum: "sum", combine.Min: "minimum", combine.Max: "maximum",
	combine.First: "point (first value)", combine.Last: "point (last value)",
}

func (r result) attrs(source ingestor.Attrs) ingestor.Attrs {
	if r.unpacks {
		source = view.FormOf(r.kind, nil).Attrs(r.source.Form.Type, source)
	}
	// A range says nothing of a sum, and cannot mask a code that has gone into a result.
	attrs := cf.Without(source, cf.RangeNames)
	add := func(name, words string) {
		if text := strings.TrimSpace(attrs.Text(name)); !strings.HasSuffix(text, words) {
			attrs[name] = strings.TrimSpace(text + " " + words)
		}
	}
	if r.timeDim != "" {
		add("cell_methods", r.timeDim+": "+cellMethods[r.method])
	}
	if _, name := zarr.Split(r.source.Path); !r.method.Picks() {
		add("ancillary_variables", name+countSuffix)
	}
	return attrs
}

func (r result) countAttrs(source ingestor.Attrs) ingestor.Attrs {
	_, name := zarr.Split(r.source.Path)
	attrs := ingestor.Attrs{
		"long_name": "number of values in " + name, "standard_name": "number_of_observations", "units": "1",
	}
	for _, placing := range []string{"coordinates", "grid_mapping"} {
		if source[placing] != nil {
			attrs[placing] = source[placing]
		}
	}
	return attrs
}
