package netcdf4

import (
	"fmt"
	"slices"
	"strings"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/products/formats/hdf5"
	"github.com/firecube/firecube/products/formats/rawdata"
)

// add puts a dataset into a group. A compound one becomes a group of its own with a variable for each member,
// so that its name still chooses all of it.
func add(parent *ingestor.Dataset, d *hdf5.Dataset, dims []*dimension) {
	if !d.IsCompound() {
		parent.Variables = append(parent.Variables, variable(d, dims))
		return
	}
	group := &ingestor.Dataset{Name: strings.TrimPrefix(d.Name, nonCoordinatePrefix), Attrs: visible(d.Attrs)}
	members := d.Members()
	handOutAttributes(group.Attrs, members)
	taken := map[string]bool{}
	for _, member := range members {
		member.Name = strings.ReplaceAll(member.Name, "/", "_")
		for member.Name == "" || taken[member.Name] {
			member.Name += "_"
		}
		taken[member.Name] = true
		own := slices.Clone(dims)
		for axis, length := range member.Shape[len(dims):] {
			own = append(own, &dimension{name: fmt.Sprint(member.Name, "_dim_", axis), length: length})
		}
		add(group, member, own)
	}
	rawdata.FoldChars(group)
	parent.Groups = append(parent.Groups, group)
}

// sharedAttrs say the same of each member as of the whole.
var sharedAttrs = []string{
	"coordinates", "grid_mapping", "DIMENSION_LABELS", "DimensionNames", "scale_factor", "add_offset", "missing_value",
}

// handOutAttributes gives each member the shared attributes, and its part of those that are records, as _FillValue is.
func handOutAttributes(attrs ingestor.Attrs, members []*hdf5.Dataset) {
	for name, value := range attrs {
		record, isRecord := value.(map[string]any)
		if !isRecord && slices.Contains(sharedAttrs, name) {
			for _, member := range members {
				member.Attrs[name] = value
			}
			delete(attrs, name)
			continue
		}
		handedOut := 0
		for _, member := range members {
			if own, found := record[member.Name]; found {
				member.Attrs[name] = own
				handedOut++
			}
		}
		if handedOut > 0 && handedOut == len(record) {
			delete(attrs, name)
		}
	}
}
