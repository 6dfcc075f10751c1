package netcdf4

import (
	"slices"
	"strconv"
	"strings"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/products/formats/hdf5"
)

const phonyPrefix = "phony_dim_"

// Phony returns the name of the unnamed dimension of that number.
func Phony(number int) string { return phonyPrefix + strconv.Itoa(number) }

// IsPhony reports whether a dimension is one that its file leaves unnamed.
func IsPhony(dim string) bool { return strings.HasPrefix(dim, phonyPrefix) }

// bareDimension starts the NAME of a scale that is only there to stand for a dimension.
const bareDimension = "This is a netCDF dimension but not a netCDF variable"

type dimension struct {
	name      string
	length    int
	unlimited bool
}

// dimensions is all that a file has, and who uses them.
type dimensions struct {
	byAddress  map[uint64]*dimension
	byID       map[int]*dimension
	ofScale    map[*hdf5.Dataset]*dimension
	ofVariable map[*hdf5.Dataset][]*dimension
	nextID     int
}

func newDimensions() *dimensions {
	return &dimensions{
		byAddress: map[uint64]*dimension{}, byID: map[int]*dimension{},
		ofScale: map[*hdf5.Dataset]*dimension{}, ofVariable: map[*hdf5.Dataset][]*dimension{},
	}
}

func isScale(attrs ingestor.Attrs) bool { return attrs.Text("CLASS") == "DIMENSION_SCALE" }

func (dims *dimensions) findScales(group *hdf5.Group) {
	for _, d := range group.Datasets {
		if !isScale(d.Attrs) || len(d.Shape) == 0 {
			continue
		}
		dim := &dimension{d.Name, d.Shape[0], d.Unlimited(0)}
		dims.ofScale[d] = dim
		if dims.byAddress[d.Address] == nil {
			dims.byAddress[d.Address] = dim
		}
		// Older libraries leave the ID out where it follows from the order of the scales.
		// An implied one is above all earlier ones, so it displaces none that is stated.
		id := dims.nextID
		if stated, isStated := cf.Number(d.Attrs, "_Netcdf4Dimid"); isStated {
			id = int(stated)
		}
		dims.byID[id] = dim
		dims.nextID = max(dims.nextID, id+1)
	}
	for _, child := range group.Groups {
		dims.findScales(child)
	}
}

// attach gives every variable its dimensions. An unlimited one becomes as long as its longest variable.
func (dims *dimensions) attach(group *hdf5.Group) {
	for _, child := range group.Groups { // the order in which the library numbers unnamed dimensions
		dims.attach(child)
	}
	unnamed := map[dimension][]*dimension{}
	for _, d := range group.Datasets {
		if isScale(d.Attrs) && strings.HasPrefix(d.Attrs.Text("NAME"), bareDimension) {
			continue
		}
		own := make([]*dimension, len(d.Shape))
		for axis, length := range d.Shape {
			dim := dims.named(d, axis)
			if dim == nil || dim.length != length && !dim.unlimited {
				dim = dims.phony(unnamed, dimension{length: length, unlimited: d.Unlimited(axis)}, own)
			}
			own[axis], dim.length = dim, max(dim.length, length)
		}
		dims.ofVariable[d] = own
	}
}

// named returns the dimension that the file gives an axis of a dataset, or nil.
func (dims *dimensions) named(d *hdf5.Dataset, axis int) *dimension {
	if axis == 0 && dims.ofScale[d] != nil {
		return dims.ofScale[d]
	}
	if axis < len(d.Scales) && dims.byAddress[d.Scales[axis]] != nil {
		return dims.byAddress[d.Scales[axis]]
	}
	// A scale cannot have scales, so a coordinate of several dimensions lists their IDs.
	ids, _ := d.Attrs["_Netcdf4Coordinates"].([]int32)
	if id, single := d.Attrs["_Netcdf4Coordinates"].(int32); single {
		ids = []int32{id}
	}
	if axis < len(ids) {
		return dims.byID[int(ids[axis])]
	}
	return nil
}

// phony returns one of a group's unnamed dimensions that is like the given one
// and not yet taken by the variable, making it if need be.
func (dims *dimensions) phony(unnamed map[dimension][]*dimension, like dimension, taken []*dimension) *dimension {
	for _, dim := range unnamed[like] {
		if !slices.Contains(taken, dim) {
			return dim
		}
	}
	dim := &dimension{Phony(dims.nextID), like.length, like.unlimited}
	dims.nextID++
	unnamed[like] = append(unnamed[like], dim)
	return dim
}
