package contract

import "errors"

// ErrOutside marks an item that has nothing in the region that was asked for. Job.Reject passes over a new one.
var ErrOutside = errors.New("none of it lies in the box")
