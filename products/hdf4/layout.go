package hdf4

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/products/formats/eos"
	"github.com/firecube/firecube/products/formats/hdf4"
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
			if cf.IsCoordinate(v) && strings.HasSuffix(v.Name, suffixes[child]) {
				group = child
			}
		}
		group.Variables = append(group.Variables, v)
		takeFieldDims(v, fields[v].Dims)
		if v.Type == rawdata.Char && holdsNumbers(v) {
			makeBytes(v)
		}
	}
	for _, group := range root.Walk("") {
		nameDimensions(group, suffixes[group])
		nameVariables(group)
		rawdata.FoldChars(group)
	}
	return root, fields
}

// holdsNumbers reports whether characters stand for bytes, as they do in some old products.
func holdsNumbers(v *ingestor.Variable) bool {
	isOnGrid := slices.ContainsFunc(v.Dims, func(dim string) bool { return strings.HasPrefix(dim, "XDim") })
	return isOnGrid || v.Attrs["scale_factor"] != nil || v.Attrs["valid_range"] != nil
}

// makeBytes reads characters as unsigned bytes, as GDAL does, unless a fill value or a valid range is negative.
// The library stores those in the type of their dataset, so they may be text too, which has lost its last zeros.
func makeBytes(v *ingestor.Variable) {
	counts := map[string]int{"_FillValue": 1, "missing_value": 1, "valid_min": 1, "valid_max": 1, "valid_range": 2}
	v.Type = ingestor.Uint8
	for name := range counts {
		if numbers := cf.Numbers(v.Attrs, name); len(numbers) > 0 && slices.Min(numbers) < 0 {
			v.Type = ingestor.Int8
		}
	}
	if ends := v.Attrs.Text("valid_range"); len(ends) <= 2 && startsBelowZero(ends) {
		v.Type = ingestor.Int8
	}
	for name, count := range counts {
		if text, isText := v.Attrs[name].(string); isText && len(text) <= count {
			raw := make([]byte, count)
			copy(raw, text)
			v.Attrs[name] = rawdata.Numbers(v.Type, raw)
		}
	}
}

// startsBelowZero reports whether a range of two characters only rises if they are signed.
func startsBelowZero(text string) bool {
	var ends [2]byte
	copy(ends[:], text)
	return ends[0] > math.MaxInt8 && ends[1] <= math.MaxInt8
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
