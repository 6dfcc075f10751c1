package regrid

import (
	"errors"
	"fmt"
	"image"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/ingestor/geo"
	"github.com/firecube/firecube/storage/codec"
)

// This file turns vectors that follow a source's axes to east and north.

const gribFlag = "GRIB_uvRelativeToGrid"

var (
	// alongAxis matches CF's standard names of such components.
	alongAxis = regexp.MustCompile(`(^|_)[xy]_(wind|velocity|stress|displacement|transport)|^grid_(east|north)ward`)
	// vectorWords matches the long names of GRIB's vectors. Its flag is on every field of a grid.
	vectorWords = regexp.MustCompile(`(?i)component|\b[uvxy]\b|(east|north)ward|zonal|meridional|direction`)
	// wrfWinds are the names of that model's winds, which have no attribute that marks them.
	wrfWinds = []string{"U", "V", "U10", "V10", "UU", "VV"}

	compassNames = map[string]string{
		"x_wind": "eastward_wind", "y_wind": "northward_wind",
		"grid_eastward_wind": "eastward_wind", "grid_northward_wind": "northward_wind",
		"sea_water_x_velocity": "eastward_sea_water_velocity", "sea_water_y_velocity": "northward_sea_water_velocity",
		"sea_ice_x_velocity": "eastward_sea_ice_velocity", "sea_ice_y_velocity": "northward_sea_ice_velocity",
	}
	toSecondAxis = map[byte]byte{'u': 'v', 'U': 'V', 'x': 'y', 'X': 'Y'}
)

// followsAxes reports whether a variable is relative to the source's axes, and those are not the target's.
func (it *item) followsAxes(v *ingestor.Variable, l *layer) bool {
	isFlagged := v.Attrs[gribFlag] != nil && vectorWords.MatchString(v.Attrs.Text("long_name"))
	isOfWRF := it.root.Attrs["MAP_PROJ"] != nil && slices.Contains(wrfWinds, v.Name)
	if !isFlagged && !isOfWRF && !alongAxis.MatchString(v.Attrs.Text("standard_name")) {
		return false
	}
	if l.warp == nil { // GRIB's lists of points lie in rows along the parallels, unless they are rotated
		kind := v.Attrs.Text("GRIB_grid")
		return !strings.HasPrefix(kind, "reduced_ll") && !strings.HasPrefix(kind, "reduced_gg")
	}
	return !l.warp.parallel
}

// areComponents reports whether two variables are named as a vector's along x and along y, as u10 and v10 are.
func areComponents(x, y *ingestor.Variable) bool {
	for i := range min(len(x.Name), len(y.Name)) {
		if x.Name[i] != y.Name[i] && toSecondAxis[x.Name[i]] != y.Name[i] {
			return false
		}
	}
	return len(x.Name) == len(y.Name) && x.Name != y.Name
}

// rotated returns the eastward or the northward component in place of one along an axis.
func (it *item) rotated(g geo.Group, v *ingestor.Variable, l *layer) (*ingestor.Variable, error) {
	const cause = "it follows the axes of the source's grid, and "
	const wayOut = "; --rotate-vectors=false keeps it so"
	if l.warp == nil || l.raster.rotated != nil {
		return nil, errors.New(cause + "their directions are not known" + wayOut)
	}
	partners := slices.DeleteFunc(slices.Clone(g.Variables), func(other *ingestor.Variable) bool {
		own := it.layerOf[other]
		isPair := areComponents(v, other) || areComponents(other, v)
		return !isPair || own == nil || own.warp == nil || !it.followsAxes(other, own)
	})
	isNorthUp := l.raster.system.Method == geo.Geographic
	method := it.methodFor(g.PathOf(v.Name), v, l.warp.coarsening)
	own, err := it.resampled(v, l, method)
	switch {
	case err != nil:
		return nil, err
	case isNorthUp:
		return byCompass(own), nil
	case len(partners) != 1:
		return nil, errors.New(cause + "the item lacks the other component, which turning it needs" + wayOut)
	}
	other, err := it.resampled(partners[0], it.layerOf[partners[0]], method)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", partners[0].Name, err)
	}
	if !slices.Equal(own.Dims, other.Dims) || !slices.Equal(own.Shape, other.Shape) {
		return nil, errors.New(cause + other.Name + " has other dimensions" + wayOut)
	}
	north, err := l.warp.north()
	if err != nil {
		return nil, err
	}
	turning := turning{it, own, other, areComponents(v, partners[0]), it.meshOf(l.warp, "north", north, 0.5)}
	result := byCompass(asFloats(own))
	result.Data = turning.reader(result.Type)
	return result, nil
}

// byCompass makes a variable's attributes say that it is relative to east and north.
func byCompass(v *ingestor.Variable) *ingestor.Variable {
	name := v.Attrs.Text("standard_name")
	if v.Attrs = cf.Without(v.Attrs, []string{gribFlag}); compassNames[name] != "" {
		v.Attrs["standard_name"] = compassNames[name]
	} else if alongAxis.MatchString(name) {
		delete(v.Attrs, "standard_name")
	}
	v.Attrs["relative_to"] = "east and north"
	return v
}

// northLength is that of the vectors that point north. It makes a mesh's error a small angle.
const northLength = 10

// north returns where north is at a cell, along the raster's x and y.
func (w *warp) north() (func(cell point) point, error) {
	toDegrees, err := w.target.system.To(w.system.Graticule())
	if err != nil {
		return nil, err
	}
	projection, err := w.system.Projection()
	return func(cell point) point {
		const nudge = 1e-4 // degrees
		lon, lat := toDegrees(w.target.onEarth(cell))
		var from, to point
		from.x, from.y = projection.Forward(lon, max(lat-nudge, nudge-90))
		to.x, to.y = projection.Forward(lon, min(lat+nudge, 90))
		way := to.minus(from)
		if w.system.IsAngular() {
			way.x = math.Remainder(way.x, turn) * math.Cos(from.y*radian)
		}
		return way.times(northLength / math.Hypot(way.x, way.y))
	}, err
}

// turning makes one component by the compass from both along the axes, which are on the target already.
type turning struct {
	*item
	own, other *ingestor.Variable
	isEastward bool
	north      *mesh
}

func (t turning) reader(kind ingestor.DataType) ingestor.Reader {
	fill := cf.EncodingOf(kind, nil).Fill()
	return ingestor.ReaderFunc(func(region ingestor.Region, dst []byte) error {
		own, err := readNumbers(t.own, region)
		if err != nil {
			return err
		}
		other, err := readNumbers(t.other, region)
		if err != nil {
			return err
		}
		sign := 1.0
		if t.isEastward {
			sign = -1
		}
		err = t.eachMap(region, func(_ []int, cells image.Rectangle, at int) error {
			for i, north := range t.north.values(cells) {
				own[at+i] = (own[at+i]*north.y + sign*other[at+i]*north.x) / northLength
			}
			return nil
		})
		elementsOf(kind).encode(dst, own, fill)
		return err
	})
}

func readNumbers(v *ingestor.Variable, region ingestor.Region) ([]float64, error) {
	raw, numbers := codec.Buffer(region.Len()*v.Type.Size()), make([]float64, region.Len())
	defer codec.Recycle(raw)
	err := v.Data.Read(region, raw)
	cf.EncodingOf(v.Type, v.Attrs).Decode(numbers, raw)
	return numbers, err
}
