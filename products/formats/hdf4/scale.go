package hdf4

import (
	"maps"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
)

// isScale reports whether a dataset is marked as a dimension's own. Libraries that leave no mark do not keep
// a dimension apart from a plain dataset of its name.
func (f *file) isScale(v *ingestor.Variable, g group) (bool, error) {
	if !cf.IsCoordinate(v) {
		return false, nil
	}
	for _, ref := range g.refs(tagTable) {
		t, err := f.table(ref)
		if err != nil {
			return false, err
		}
		if t.class == "CoordVar" {
			return true, nil
		}
	}
	return false, nil
}

// scales has the datasets that hold the attributes of dimensions, and maybe their values, by name.
type scales map[string]*ingestor.Variable

// settleNamesakes puts each scale before the plain datasets of its name. Where the scale has no values, a dataset
// along that dimension stands in for it, and gets those of its attributes that it lacks.
func (s scales) settleNamesakes(variables []*ingestor.Variable) (ordered []*ingestor.Variable) {
	isPlaced := map[*ingestor.Variable]bool{}
	for _, v := range variables {
		switch scale := s[v.Name]; {
		case scale == nil:
		case scale.Data == nil && cf.IsCoordinate(v):
			attrs := cf.Without(scale.Attrs, decodingNames)
			maps.Copy(attrs, v.Attrs)
			v.Attrs = attrs
		case scale.Data != nil && !isPlaced[scale]:
			ordered = append(ordered, scale)
			isPlaced[scale] = true
		}
		if !isPlaced[v] {
			ordered = append(ordered, v)
		}
	}
	return ordered
}
