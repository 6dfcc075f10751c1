package eos

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/geo"
)

const longitudeAxis, latitudeAxis = 0, 1

var (
	positionNames = [2]string{"longitude", "latitude"}
	positionUnits = [2]string{"degrees_east", "degrees_north"}
)

// position is a swath's longitudes or latitudes, with their name and their dimensions in StructMetadata.
type position struct {
	*ingestor.Variable
	storedName string
	storedDims []string
}

// swathPlacer gives the swath fields of one group their positions.
type swathPlacer struct {
	group   geo.Group
	dropped []string
	// added has the positions that the group has gained, by their swath, axis and dimensions.
	added map[string]*ingestor.Variable
}

// sampling is how the dimensions of a field lie on those of its swath's positions.
type sampling struct {
	dims  []string
	shape []int
	// maps has one for each dimension. isMapped is false if they all leave the indexes as they are.
	maps     []DimensionMap
	isMapped bool
}

func (p swathPlacer) place(f Field, v *ingestor.Variable) {
	positions := f.Structure.positions
	lon, lat := positions[longitudeAxis], positions[latitudeAxis]
	if v == lon.Variable || v == lat.Variable {
		v.Attrs[ingestor.AttrMoves] = "true"
		return
	}
	if lon.Variable == nil || lat.Variable == nil || len(f.Dims) != len(v.Dims) {
		return
	}
	var samplings [2]sampling
	for axis, source := range positions {
		var isFound bool
		samplings[axis], isFound = f.samplingOn(source, v)
		isSource := func(name string) bool { return path.Base(name) == source.storedName }
		isDropped := slices.ContainsFunc(p.dropped, isSource)
		if !isFound || isDropped || samplings[axis].isMapped && !canInterpolate(lon, lat) {
			return
		}
	}
	names := slices.DeleteFunc(strings.Fields(v.Attrs.Text("coordinates")), func(name string) bool {
		return p.group.Find(name) == nil || name == lon.Name || name == lat.Name
	})
	for axis, s := range samplings {
		names = append(names, p.coordinate(f.Structure, axis, s).Name)
	}
	v.Attrs["coordinates"] = strings.Join(names, " ")
}

// samplingOn reports false unless the field has each dimension of the positions, or one that is mapped to it.
func (f Field) samplingOn(source position, v *ingestor.Variable) (s sampling, isFound bool) {
	for i, name := range source.storedDims {
		d, m := slices.Index(f.Dims, name), DimensionMap{Increment: 1}
		if d >= 0 && v.Shape[d] != source.Shape[i] {
			return s, false
		}
		for _, candidate := range f.Structure.Maps {
			if d < 0 && candidate.Geo == name && slices.Contains(f.Dims, candidate.Data) {
				d, m, s.isMapped = slices.Index(f.Dims, candidate.Data), candidate, true
			}
		}
		if d < 0 {
			return s, false
		}
		s.dims, s.shape, s.maps = append(s.dims, v.Dims[d]), append(s.shape, v.Shape[d]), append(s.maps, m)
	}
	return s, true
}

// coordinate returns a variable of the group that has a swath's longitudes or latitudes on a field's dimensions.
func (p swathPlacer) coordinate(swath *Structure, axis int, s sampling) *ingestor.Variable {
	source := swath.positions[axis]
	if p.group.Variable(source.Name) == source.Variable && slices.Equal(source.Dims, s.dims) {
		return source.Variable
	}
	key := fmt.Sprintf("%q %d %q", swath.Name, axis, s.dims)
	if p.added[key] != nil {
		return p.added[key]
	}
	coordinate := *source.Variable
	coordinate.Attrs = maps.Clone(source.Attrs)
	name := source.storedName
	if s.isMapped {
		coordinate = interpolated(swath.positions, axis, s)
		name += "_" + strings.Join(strings.Fields(s.dims[0]), "_")
	}
	coordinate.Attrs["standard_name"], coordinate.Attrs["units"] = positionNames[axis], positionUnits[axis]
	coordinate.Attrs[ingestor.AttrMoves] = "true"
	coordinate.Name, coordinate.Dims = name, s.dims
	for count := 2; p.group.Variable(coordinate.Name) != nil; count++ {
		coordinate.Name = fmt.Sprint(name, "_", count)
	}
	p.added[key] = &coordinate
	p.group.Variables = append(p.group.Variables, &coordinate)
	return &coordinate
}
