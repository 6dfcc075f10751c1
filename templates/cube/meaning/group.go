package meaning

import (
	"fmt"
	"slices"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
)

// Group is the attributes by which a group says how all its variables are decoded, such as a global Slope.
type Group []decodingAttr

// OfGroup reads a group's attributes.
func OfGroup(attrs ingestor.Attrs) Group {
	return slices.DeleteFunc(decodingOf(attrs), func(attr decodingAttr) bool {
		return !cf.DecodesGroup(attr.name)
	})
}

// SharedWith returns those of the attributes that another group has too.
func (g Group) SharedWith(other Group) Group {
	return slices.DeleteFunc(slices.Clone(g), func(own decodingAttr) bool {
		return !slices.ContainsFunc(other, func(theirs decodingAttr) bool { return theirs.name == own.name })
	})
}

// Check refuses an item whose values would be decoded wrongly by the attributes of the cube's group.
func (g Group) Check(item Group) error {
	return checkDecoding(g, item, "it", func(name, _ string) string {
		return fmt.Sprintf("%s --attributes.global '%s=null'", adviceToTransform, name)
	})
}
