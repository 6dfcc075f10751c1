package hdf5

import (
	"path"
	"strconv"
	"strings"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/products/formats/eos"
)

// eosFields finds the fields of a file's grids and swaths, before any option drops or moves them.
// Other files have none.
func eosFields(root *ingestor.Dataset) (eos.Fields, error) {
	groups := map[string]*ingestor.Dataset{}
	for at, group := range root.Walk("/") {
		groups[at] = group
	}
	information := groups["/HDFEOS INFORMATION"]
	if information == nil {
		return nil, nil
	}
	var text strings.Builder
	for part := 0; ; part++ {
		v := information.Variable("StructMetadata." + strconv.Itoa(part))
		if v == nil {
			break
		}
		lines, err := cf.ReadText(v)
		if err != nil {
			return nil, err
		}
		text.WriteString(strings.Join(lines, "\n"))
	}
	fields := eos.Fields{}
	for _, structure := range eos.Parse(text.String()) {
		folder := "/HDFEOS/GRIDS"
		if structure.IsSwath {
			folder = "/HDFEOS/SWATHS"
		}
		for _, name := range []string{"Geolocation Fields", "Data Fields"} {
			if group := groups[path.Join(folder, structure.Name, name)]; group != nil {
				fields.Add(structure, group.Variables)
			}
		}
	}
	return fields, nil
}
