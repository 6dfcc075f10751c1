// Package grid gathers places into boxes, and reads scattered values of a variable.
package grid

import "github.com/firecube/firecube/ingestor/geo"

// The commands that draw and describe a product know these parts of package geo by this package's name.
type (
	// Group is a dataset or one of its groups.
	Group = geo.Group
	// Kind is the horizontal direction that a coordinate measures.
	Kind = geo.Kind
)

// The kinds.
const (
	Other     = geo.Other
	Longitude = geo.Longitude
	Latitude  = geo.Latitude
	X         = geo.X
	Y         = geo.Y
)

// The functions that go with them.
var (
	Groups     = geo.Groups
	IsNumeric  = geo.IsNumeric
	KindOf     = geo.KindOf
	KindOfName = geo.KindOfName
)
