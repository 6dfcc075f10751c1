package page

import (
	"fmt"
	"strings"
)

// profileHeight is in the units of a profile's picture, in which each share is 1 wide.
const profileHeight = 20

// profile is the outline of what is present along time. A share that is not all or nothing never looks so.
func profile(shares []float64) string {
	const noise = 1e-9
	var path strings.Builder
	fmt.Fprintf(&path, "M0 %d", profileHeight)
	for _, share := range shares {
		height := share * profileHeight
		if noise < share && share < 1-noise {
			height = min(max(height, 1), profileHeight-1)
		}
		fmt.Fprintf(&path, "V%.1fh1", max(profileHeight-height, 0))
	}
	fmt.Fprintf(&path, "V%dz", profileHeight)
	return path.String()
}
