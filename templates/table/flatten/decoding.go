package flatten

import (
	"maps"
	"path"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/ingestor/frame"
)

// groupDecoding has, for each variable's path, the notes on how its groups say that values are decoded.
// A table has no attributes of its own, so its columns keep them, and refuse an item with others.
type groupDecoding map[string]map[string]string

func groupDecodingOf(root *ingestor.Dataset) groupDecoding {
	decoding := groupDecoding{}
	decoding.add("", root, map[string]string{})
	return decoding
}

func (d groupDecoding) add(at string, group *ingestor.Dataset, inherited map[string]string) {
	notes := maps.Clone(inherited)
	for name := range group.Attrs {
		if cf.DecodesGroup(name) {
			notes[frame.DecodingPrefix+"global "+name] = cf.SpellAttribute(group.Attrs, name)
		}
	}
	for _, v := range group.Variables {
		d[path.Join(at, v.Name)] = notes
	}
	for _, child := range group.Groups {
		d.add(path.Join(at, child.Name), child, notes)
	}
}

// noteIn adds the notes to a variable's field. Times and coordinates get none, since other sources may share them.
func (d groupDecoding) noteIn(field arrow.Field, v *ingestor.Variable) arrow.Field {
	isCoordinate := slices.Contains(v.Dims, path.Base(v.Name))
	if len(d[v.Name]) == 0 || isCoordinate || field.Type.ID() == arrow.TIMESTAMP {
		return field
	}
	notes := field.Metadata.ToMap()
	maps.Copy(notes, d[v.Name])
	field.Metadata = arrow.MetadataFrom(notes)
	return field
}
