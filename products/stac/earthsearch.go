package stac

import "errors"

const appliedOffset = "earthsearch:boa_offset_applied"

var errDoubtfulOffset = errors.New("its item says that the offset is still to be applied, " +
	"which is untrue of many such scenes of Earth Search; " +
	"take the collection sentinel-2-c1-l2a, " +
	"or leave these scenes out with --on-error skip")

// dropAppliedOffset mends Earth Search's collection sentinel-2-l2a. Its items state ESA's offset for GeoTIFFs from
// whose pixels it has been taken already, while the JPEG 2000 files are ESA's own.
// See issues 66 and 71 of Element84/earth-search.
func (a *asset) dropAppliedOffset(properties object) error {
	isApplied, isStated := properties[appliedOffset].(bool)
	if !isStated || a.format != tiffImage {
		return nil
	}
	for i, b := range a.stated.bands {
		if b.offset != 0 && !isApplied {
			return errDoubtfulOffset
		}
		a.stated.bands[i].offset = 0
	}
	return nil
}
