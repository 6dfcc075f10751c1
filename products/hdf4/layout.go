package hdf4

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/products/formats/eos"
	"github.com/firecube/firecube/products/formats/hdf4"
	"github.com/firecube/firecube/products/formats/netcdf4"
	"github.com/firecube/firecube/products/formats/rawdata"
)

// layOut puts a file's variables at the root. Where it has several grids or swaths, each gets a group.
func layOut(file *hdf4.File, granule inventory) (*ingestor.Dataset, eos.Fields) {
	root, fields := &ingestor.Dataset{Attrs: file.Attrs}, eos.Fields{}
	described := map[string]*eos.Structure{}
	for _, structure := range eos.Parse(joinedAttribute(file.Attrs, "StructMetadata")) {
		described[structure.Name] = structure
	}
	homes := map[*ingestor.Variable]*ingestor.Dataset{}
	// HDF-EOS calls a dimension DIMENSION:STRUCTURE.
	suffixes := map[*ingestor.Dataset]string{}
	for _, stored := range file.Structures {
		group := root
		if len(file.Structures) > 1 {
			group = &ingestor.Dataset{Name: plainName(stored.Name), Attrs: ingestor.Attrs{}}
			root.Groups = append(root.Groups, group)
		}
		suffixes[group] = ":" + stored.Name
		handOutAttributes(stored, group)
		for _, v := range stored.Fields {
			homes[v] = group
		}
		if structure := described[stored.Name]; structure != nil {
			refineMaps(structure, file.Attrs, granule)
			fields.Add(structure, stored.Fields)
		}
	}
	for _, v := range file.Variables {
		group := cmp.Or(homes[v], root)
		for _, child := range root.Groups {
			if isScale(v) && strings.HasSuffix(v.Name, suffixes[child]) {
				group = child
			}
		}
		group.Variables = append(group.Variables, v)
		takeFieldDims(v, fields[v].Dims)
		if v.Type == rawdata.Char && holdsNumbers(v) {
			v.Type = ingestor.Int8
		}
	}
	for _, group := range root.Walk("") {
		nameDimensions(group, suffixes[group])
		nameVariables(group)
		rawdata.FoldChars(group)
	}
	return root, fields
}

func isScale(v *ingestor.Variable) bool { return slices.Equal(v.Dims, []string{v.Name}) }

// holdsNumbers reports whether characters stand for bytes, as they do in some old products.
func holdsNumbers(v *ingestor.Variable) bool {
	isOnGrid := slices.ContainsFunc(v.Dims, func(dim string) bool { return strings.HasPrefix(dim, "XDim") })
	return isOnGrid || v.Attrs["scale_factor"] != nil || v.Attrs["valid_range"] != nil
}

// takeFieldDims names the dimensions of a field that is stored as a table.
func takeFieldDims(v *ingestor.Variable, names []string) {
	if len(names) == len(v.Dims) && slices.Contains(v.Dims, "") {
		v.Dims = slices.Clone(names)
	}
}

// handOutAttributes gives a structure's attributes to the fields that they name, and the rest to its group.
func handOutAttributes(stored hdf4.Structure, group *ingestor.Dataset) {
	byName := map[string]*ingestor.Variable{}
	for _, v := range stored.Fields {
		byName[v.Name] = v
	}
	for key, value := range stored.Attrs {
		owner, name := group.Attrs, key
		if field, isFill := strings.CutPrefix(key, "_FV_"); isFill && byName[field] != nil {
			owner, name = byName[field].Attrs, "_FillValue"
		} else if field, own, hasDot := strings.Cut(key, "."); hasDot && byName[field] != nil {
			owner, name = byName[field].Attrs, own
		}
		if owner[name] == nil {
			owner[name] = value
		}
	}
}

// refineMaps adds what MODIS means by its dimension maps. It sees 10 km along its track in each scan.
func refineMaps(swath *eos.Structure, global ingestor.Attrs, granule inventory) {
	const coarseIncrement, coarseRows, fineRows = 5, 2, 10 // positions are 5 km or 1 km apart
	positionDims := swath.FieldDims["Latitude"]
	for i := range swath.Maps {
		m := &swath.Maps[i]
		if fraction, found := cf.Number(global, "HDFEOS_FractionalOffset_"+m.Data+"_"+swath.Name); found {
			m.Offset += fraction
		}
		if granule.modisProduct() == "" || slices.Index(positionDims, m.Geo) != 0 {
			continue
		}
		m.ScanLength = fineRows
		if m.Increment >= coarseIncrement {
			m.ScanLength = coarseRows
		}
	}
}

var gridDimNames = map[string]string{"XDim": "x", "YDim": "y"}

// nameDimensions gives a group's dimensions short names, each for one length. Unnamed ones of one length become one,
// as they do in an HDF5 file.
func nameDimensions(group *ingestor.Dataset, suffix string) {
	lengths := map[string]int{}
	scales := map[string]bool{}
	for _, v := range group.Variables {
		scales[v.Name] = scales[v.Name] || isScale(v)
	}
	for _, v := range group.Variables {
		wasScale, taken := isScale(v), map[string]bool{}
		for d, dim := range v.Dims {
			short := plainName(strings.TrimSuffix(dim, suffix))
			isUnnamed := dim == "" || strings.HasPrefix(dim, "fakeDim") && !scales[dim]
			if isUnnamed && v.Type == rawdata.Char && d == len(v.Dims)-1 { // it counts characters, and nothing else
				short, isUnnamed = "characters", false
			}
			if suffix != "" && gridDimNames[short] != "" {
				wasScale = wasScale || len(v.Dims) == 1 && v.Name == short
				short = gridDimNames[short]
			}
			for count := 0; ; count++ {
				name := short
				if isUnnamed {
					name = netcdf4.Phony(count)
				} else if count > 0 {
					name = fmt.Sprint(short, "_", count+1)
				}
				if length, isUsed := lengths[name]; !taken[name] && (!isUsed || length == v.Shape[d]) {
					v.Dims[d], lengths[name], taken[name] = name, v.Shape[d], true
					break
				}
			}
		}
		if wasScale {
			v.Name = v.Dims[0]
		}
	}
}

// nameVariables makes the names of a group's variables unique.
func nameVariables(group *ingestor.Dataset) {
	counts := map[string]int{}
	for _, v := range group.Variables {
		stem := plainName(v.Name)
		for v.Name = stem; counts[v.Name] > 0; v.Name = fmt.Sprint(stem, "_", counts[stem]) {
			counts[stem]++
		}
		counts[v.Name] = 1
	}
}

// plainName returns a name that is no path.
func plainName(name string) string { return cmp.Or(strings.ReplaceAll(name, "/", "_"), "unnamed") }
