package ingestor

// These attributes let items fill parts of a cube along dimensions other than time.
// They are instructions to the cube, which does not store them.
const (
	// AttrLabels marks the coordinate of a dimension of which each item may have only some labels.
	// Its value is the order of the labels in the cube: Unordered, Ascending or Descending.
	// The coordinate has the dimension of its own name, or none. A scalar one becomes
	// a dimension of every data variable in its group and below.
	AttrLabels = "firecube_labels"
	// AttrRoom, on such a coordinate, lists numbers to make room for before their items arrive.
	AttrRoom = "firecube_room"
	// AttrSparse, set to "true" on a data variable, says that a missing value stands for one that
	// the item does not have. It never conflicts with another item's value, nor replaces it.
	AttrSparse = "firecube_sparse"
	// AttrMoves, set to "true" on an auxiliary coordinate, says that each item has its own, as a swath has its
	// positions. It is then no part of the grid, and is stored for each step.
	AttrMoves = "firecube_moves"
)

// The values of AttrLabels.
const (
	// Unordered labels, such as names or members, are added at the end as they arrive.
	Unordered = "unordered"
	// Ascending and Descending labels keep their order, so one that belongs before stored ones is late.
	Ascending  = "ascending"
	Descending = "descending"
	// Lattice labels are the evenly spaced cells of a grid. Their AttrRoom, if any, is the grid's two bounds.
	Lattice = "lattice"
)
