package eos

import (
	"cmp"
	"math"
	"strconv"
	"strings"
)

// Structure is a grid or a swath, as the StructMetadata of its file describes it.
type Structure struct {
	Name    string
	IsSwath bool
	// FieldDims has the names of each field's dimensions.
	FieldDims map[string][]string
	// Maps tie the dimensions of a swath's data to the coarser ones of its positions.
	Maps []DimensionMap

	// settings are the structure's own, such as Projection.
	settings map[string]string
	// positions are a swath's longitudes and latitudes, where they have been found.
	positions [2]position
}

// DimensionMap says that index i of Geo lies at index Offset + i*Increment of Data.
type DimensionMap struct {
	Geo, Data         string
	Offset, Increment float64
	// ScanLength, unless 0, is how many indexes of Geo an instrument sees at once. Such scans may overlap.
	ScanLength int
}

// Parse reads StructMetadata, which is text in the Object Description Language.
func Parse(text string) (structures []*Structure) {
	const structureDepth = 2 // GridStructure, then GRID_1
	var open []string
	var current *Structure
	object := map[string]string{}
	for line := range strings.Lines(text) {
		key, value, _ := strings.Cut(line, "=")
		key, value = strings.TrimSpace(key), strings.TrimSpace(strings.ReplaceAll(value, `"`, ""))
		isInside := len(open) > 0 && (open[0] == "GridStructure" || open[0] == "SwathStructure")
		switch {
		case key == "GROUP" || key == "OBJECT":
			open = append(open, value)
			if isInside && len(open) == structureDepth {
				current = &Structure{IsSwath: open[0] == "SwathStructure"}
				current.FieldDims, current.settings = map[string][]string{}, map[string]string{}
				structures = append(structures, current)
			}
		case key == "END_GROUP" || key == "END_OBJECT":
			if isInside && len(open) > structureDepth {
				current.addObject(object)
			}
			open, object = open[:max(len(open)-1, 0)], map[string]string{}
		case !isInside || len(open) < structureDepth:
		case len(open) > structureDepth:
			object[key] = value
		case key == "GridName" || key == "SwathName":
			current.Name = value
		default:
			current.settings[key] = value
		}
	}
	return structures
}

// addObject takes in a field or a dimension map.
func (s *Structure) addObject(object map[string]string) {
	if name := cmp.Or(object["DataFieldName"], object["GeoFieldName"]); name != "" {
		s.FieldDims[name] = splitList(object["DimList"])
	}
	// A negative increment would make the positions finer than the data.
	offset, offsetErr := strconv.Atoi(object["Offset"])
	increment, _ := strconv.Atoi(object["Increment"])
	if offsetErr == nil && increment > 0 {
		s.Maps = append(s.Maps, DimensionMap{
			Geo: object["GeoDimension"], Data: object["DataDimension"],
			Offset: float64(offset), Increment: float64(increment),
		})
	}
}

func splitList(text string) []string {
	items := strings.Split(strings.Trim(text, "()"), ",")
	for i, item := range items {
		items[i] = strings.TrimSpace(item)
	}
	return items
}

// number returns an element of a setting, which is NaN if it is missing.
func (s *Structure) number(key string, index int) float64 {
	if list := splitList(s.settings[key]); index < len(list) {
		if value, err := strconv.ParseFloat(list[index], 64); err == nil {
			return value
		}
	}
	return math.NaN()
}
