package inspect

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/geo"
	"github.com/firecube/firecube/templates/cube/census"
)

// Dimension is named by its path.
type Dimension struct {
	Name   string `json:"name"`
	Length int    `json:"length"`
}

// Variable is named by its path.
type Variable struct {
	Name        string            `json:"name"`
	Type        ingestor.DataType `json:"type"`
	Dims        []string          `json:"dims"`
	Shape       []int             `json:"shape"`
	Chunks      []int             `json:"chunks,omitempty"`
	Shards      []int             `json:"shards,omitempty"`
	Units       string            `json:"units,omitempty"`
	Description string            `json:"description,omitempty"`
	// Auxiliary marks coordinates, bounds and grid mappings.
	Auxiliary bool `json:"auxiliary,omitempty"`
	Size
	// Census is set for a data variable of a cube.
	Census *census.Variable  `json:"coverage,omitempty"`
	Attrs  map[string]string `json:"attributes,omitempty"`
	// Unsupported says why a source's variable cannot be read.
	Unsupported string `json:"unsupported,omitempty"`

	Group  geo.Group          `json:"-"`
	Source *ingestor.Variable `json:"-"`
}

// addDataset lists the dimensions and the variables, those with data first.
func (r *Report) addDataset(dataset *ingestor.Dataset) {
	r.Attrs = spellAttrs(dataset.Attrs)
	listed := map[Dimension]bool{}
	for _, group := range geo.Groups(dataset) {
		auxiliary, first := group.Auxiliary(), len(r.Variables)
		for _, v := range group.Variables {
			described := &Variable{
				Name: group.PathOf(v.Name), Type: v.Type, Chunks: v.Chunks,
				Dims: append([]string{}, v.Dims...), Shape: append([]int{}, v.Shape...),
				Description: cmp.Or(v.Attrs.Text("long_name"), v.Attrs.Text("standard_name")),
				Units:       v.Attrs.Text("units"), Attrs: spellAttrs(v.Attrs),
				Auxiliary: auxiliary[v.Name], Group: group, Source: v,
			}
			if v.Unsupported != nil {
				described.Unsupported = v.Unsupported.Error()
			}
			r.Variables = append(r.Variables, described)
		}
		slices.SortStableFunc(r.Variables[first:], func(a, b *Variable) int { return b.rank() - a.rank() })
		for _, v := range r.Variables[first:] {
			for d := range min(len(v.Dims), len(v.Shape)) {
				if dim := (Dimension{group.PathOf(v.Dims[d]), v.Shape[d]}); !listed[dim] {
					listed[dim], r.Dimensions = true, append(r.Dimensions, dim)
				}
			}
		}
	}
}

// rank is higher for the variables that are listed earlier. It is above 0 for data along a dimension.
func (v *Variable) rank() int {
	if v.Auxiliary {
		return -1
	}
	return min(len(v.Dims), 3)
}

// spellAttrs makes text of all values, since JSON has no NaN.
func spellAttrs(attrs ingestor.Attrs) map[string]string {
	spelled := map[string]string{}
	for name, value := range attrs {
		if text, isText := value.(string); isText {
			spelled[name] = text
		} else if encoded, err := json.Marshal(value); err == nil && !strings.HasPrefix(string(encoded), `"`) {
			spelled[name] = string(encoded)
		} else {
			spelled[name] = fmt.Sprint(value)
		}
	}
	return spelled
}
