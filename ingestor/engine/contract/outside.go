package contract

import (
	"errors"

	"github.com/firecube/firecube/ingestor"
)

// ErrOutside marks an item that has nothing in the region that was asked for.
var ErrOutside = errors.New("none of it lies in the box")

// IsUnwanted reports whether an item failed only because it has nothing that was asked for.
// Job.Reject passes over such an item if it is new.
func IsUnwanted(err error) bool {
	return errors.Is(err, ErrOutside) || errors.Is(err, ingestor.ErrNothingSelected)
}
