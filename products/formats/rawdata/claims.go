package rawdata

import (
	"cmp"
	"fmt"
	"path"

	"github.com/dustin/go-humanize"

	"github.com/firecube/firecube/ingestor"
)

// Values that were never written take no room in a file, so a few bytes can claim
// years of work. Past anyClaim they must be within claimPerByte of the item's size.
const (
	anyClaim     = 16 << 30
	claimPerByte = 100_000
)

// CheckClaims refuses a dataset whose variables are out of all proportion to the size of its item.
func CheckClaims(dataset *ingestor.Dataset, itemSize int64) error {
	var total, most float64
	var largest *ingestor.Variable
	var largestIn string
	for at, group := range dataset.Walk("") {
		for _, v := range group.Variables {
			size := float64(cmp.Or(v.Type.Size(), StringSize))
			for _, length := range v.Shape {
				size *= float64(length)
			}
			total += size
			if size > most {
				most, largest, largestIn = size, v, at
			}
		}
	}
	if total <= max(anyClaim, claimPerByte*float64(itemSize)) {
		return nil
	}
	return fmt.Errorf("it claims %s of values, past the limit of %d GiB or %d times its size; "+
		"leave out the largest, %s of shape %v, with --drop-variables",
		humanize.SIWithDigits(total, 1, "B"), anyClaim>>30, claimPerByte,
		path.Join(largestIn, largest.Name), largest.Shape)
}
