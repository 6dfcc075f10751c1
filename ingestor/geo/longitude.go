package geo

import "math"

// Turn is the degrees of a whole circle.
const Turn = 360

// Wrap returns the same longitude in the turn that begins at west.
func Wrap(lon, west float64) float64 { return lon - Turn*math.Floor((lon-west)/Turn) }
