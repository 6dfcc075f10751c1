package geo

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
)

// Group is a dataset or one of its groups.
type Group struct {
	*ingestor.Dataset
	Path string
	// Parents enclose the group, the nearest first.
	Parents []*ingestor.Dataset
}

// Groups lists a dataset's root and every group below it.
func Groups(root *ingestor.Dataset) []Group {
	groups := []Group{{Dataset: root}}
	for i := 0; i < len(groups); i++ {
		parent := groups[i]
		for _, child := range parent.Groups {
			groups = append(groups, parent.child(child))
		}
	}
	return groups
}

func (g Group) child(group *ingestor.Dataset) Group {
	return Group{group, g.PathOf(group.Name), append([]*ingestor.Dataset{g.Dataset}, g.Parents...)}
}

// PathOf is the path of one of the group's members.
func (g Group) PathOf(name string) string { return strings.TrimPrefix(g.Path+"/"+name, "/") }

// Find returns the nearest variable of a name, or nil.
func (g Group) Find(name string) *ingestor.Variable {
	found := g.Variable(path.Base(name))
	for _, parent := range g.Parents {
		found = cmp.Or(found, parent.Variable(path.Base(name)))
	}
	return found
}

// Coordinate returns the variable that labels one of a variable's dimensions, or nil.
func (g Group) Coordinate(v *ingestor.Variable, d int) *ingestor.Variable {
	c := g.Find(v.Dims[d])
	if c != nil && c.Unsupported == nil && slices.Equal(c.Dims, v.Dims[d:d+1]) && c.Shape[0] == v.Shape[d] {
		return c
	}
	return nil
}

// Auxiliary returns the names of the group's variables that only describe others.
func (g Group) Auxiliary() map[string]bool {
	names := map[string]bool{}
	for _, v := range g.Variables {
		if kind := KindOf(v); kind == Longitude || kind == Latitude || cf.IsCoordinate(v) {
			names[v.Name] = true
		}
		for _, attribute := range []string{"coordinates", "bounds", "climatology", "grid_mapping"} {
			for name := range strings.FieldsSeq(v.Attrs.Text(attribute)) {
				names[name] = names[name] || name != v.Name
			}
		}
	}
	return names
}

// LonLat returns the variables that give the place of each of a variable's values, or nil.
func (g Group) LonLat(v *ingestor.Variable) (lon, lat *ingestor.Variable) {
	var candidates []*ingestor.Variable
	for name := range strings.FieldsSeq(v.Attrs.Text("coordinates")) {
		candidates = append(candidates, g.Find(name))
	}
	for _, c := range append(candidates, g.Variables...) {
		switch kind := KindOf(c); {
		case kind == Longitude && Spans(v, c):
			lon = cmp.Or(lon, c)
		case kind == Latitude && Spans(v, c):
			lat = cmp.Or(lat, c)
		}
	}
	if lon == nil || lat == nil {
		return nil, nil
	}
	// A satellite's own place is not that of its image.
	for d, dim := range v.Dims {
		if g.KindAlong(v, d) != Other && !slices.Contains(lon.Dims, dim) && !slices.Contains(lat.Dims, dim) {
			return nil, nil
		}
	}
	return lon, lat
}

// KindAlong is the direction of one of a variable's dimensions.
func (g Group) KindAlong(v *ingestor.Variable, d int) Kind {
	return cmp.Or(KindOf(g.Coordinate(v, d)), KindOfName(v.Dims[d]))
}

// Spans reports whether v has all of c's dimensions.
func Spans(v, c *ingestor.Variable) bool {
	for d, name := range c.Dims {
		if i := slices.Index(v.Dims, name); i < 0 || v.Shape[i] != c.Shape[d] {
			return false
		}
	}
	return true
}
