package intake

import (
	"reflect"
	"slices"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/templates/cube/growth"
	"github.com/firecube/firecube/templates/cube/meaning"
	"github.com/firecube/firecube/templates/cube/view"
)

// Header is what planning needs of an item. Similar items share its parts, so none may be changed.
type Header struct {
	Item *ingestor.Item
	Axes []Axis
	// Labels has one for each dimension, time aside, of which the item may have only a part.
	Labels []*growth.Labels
	// CoverageEnd is the attribute time_coverage_end.
	CoverageEnd string
	*Structure
}

// Structure is the part of a header that the items of a series usually have in common.
type Structure struct {
	Groups    []string
	Variables []*Variable
	// Decoding has, by their paths, the groups with attributes that decode values.
	Decoding map[string]meaning.Group
	// Suggestion is a value of time_from for an item that has no axis.
	Suggestion string
	// Elsewhere says that another process reads the values.
	Elsewhere bool

	timeless   bool
	amendments []amendment
}

// Variable describes the values that an item has for one array.
type Variable struct {
	traits
	Meaning                    meaning.Meaning
	Dims                       []string
	Shape, Chunks, ChunkOffset []int
	// Gains are dimensions that the variable lacks and its array has, at one label of each. They come first in a step.
	Gains []string
	// Box is where the values go, and Whole the array's shape, if they are only a part of it.
	Box   *ingestor.Region
	Whole []int
	// Suggested is the chunk shape that the product asks for.
	Suggested []int
	// Layout is set where a virtual cube can refer to the chunks.
	Layout *ingestor.Layout
	// Mapping holds the attributes of a grid mapping, even one that lies along time.
	Mapping ingestor.Attrs
}

type traits struct {
	Path string
	Form view.Form
	Role Role
	// Axis is the item's axis that serves the variable, or -1.
	Axis int
	// Along is the dimension that is that axis, or -1.
	Along int
	// Timed says that the values belong to the item's steps, whether or not Along them.
	Timed bool
	// Digest is a hash of values that are not Timed.
	Digest uint64
	// Deflated says that the chunks can be had undecoded.
	Deflated bool
	Streamed bool
	// Versioned says that the reader can tell which values have changed.
	Versioned bool
	// Bounded says that the variable has a valid range, outside which it may have values.
	Bounded bool
	// Labelled marks the coordinate of a dimension that grows. Its values are among the header's Labels.
	Labelled bool
	// Sparse says that a missing value stands for one that the item does not have.
	Sparse bool
	// Placeholder and Private mark the two kinds of variable that package computed describes.
	Placeholder, Private bool
	// Place is the attribute combine.AttrPlace.
	Place string
	// Scalar is the path of the scalar coordinate that the variable is or bounds, if data variables name that.
	Scalar string

	// owners are the names of those variables, each after a slash.
	owners string
	index  int
	source string
}

// Name is what the item calls the variable.
func (v *Variable) Name() string { return v.source }

// Equal reports whether two items say the same of a variable.
func (v *Variable) Equal(other *Variable) bool {
	if v == other {
		return true
	}
	return v.traits == other.traits && v.Meaning.Equal(other.Meaning) &&
		slices.Equal(v.Dims, other.Dims) && slices.Equal(v.Gains, other.Gains) && slices.Equal(v.Shape, other.Shape) &&
		slices.Equal(v.Chunks, other.Chunks) && slices.Equal(v.ChunkOffset, other.ChunkOffset) &&
		v.Layout.Equal(other.Layout) &&
		(v.Box == nil && other.Box == nil || reflect.DeepEqual(v.Box, other.Box)) &&
		(v.Mapping == nil && other.Mapping == nil || reflect.DeepEqual(v.Mapping, other.Mapping))
}
