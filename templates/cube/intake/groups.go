package intake

import (
	"iter"

	"github.com/firecube/firecube/storage/zarr"
)

// GroupsAbove yields the group of a variable, and then each one above it.
// That is the order in which its dimensions are looked up.
func GroupsAbove(variable string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for group := variable; group != ""; {
			group, _ = zarr.Split(group)
			if !yield(group) {
				return
			}
		}
	}
}
