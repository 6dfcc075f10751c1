package intake

import (
	"slices"
	"strings"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/geo"
	"github.com/firecube/firecube/storage/zarr"
)

// gainDimension makes a scalar the dimension of itself, its bounds, and the data in its group and below.
// A place that goes with the label, such as that of a station, gains it too.
func (c *contents) gainDimension(h *Header, scalar *Variable) {
	group, _ := zarr.Split(scalar.Path)
	bounds := zarr.Join(group, boundsOf(c.variable(scalar)))
	for _, v := range h.Variables {
		inGroup := group == "" || strings.HasPrefix(v.Path, group+"/")
		if !inGroup || v.index < 0 || slices.Contains(v.Dims, scalar.source) {
			continue
		}
		isPlace := v.Role == Coordinate && len(v.Dims) == 0 && !v.Labelled && isPlace(c.variable(v))
		isData := v.Role == Data && !v.Labelled
		if v == scalar || v.Path == bounds || isData || isPlace {
			v.Gains = append(slices.Clip(v.Gains), scalar.source)
		}
	}
}

func isPlace(v *ingestor.Variable) bool {
	name := v.Attrs.Text("standard_name")
	identifies := v.Attrs["cf_role"] != nil || name == "platform_name"
	return identifies || geo.KindOf(v) != geo.Other || strings.HasSuffix(name, "altitude")
}
