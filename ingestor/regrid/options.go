// Package regrid is the transform that puts every item on one grid. It gives each item the window of that grid
// which it covers, with missing values outside its footprint, and computes values only when they are read.
// Placing those windows side by side is the cube's work.
//
// A raster is a source on a regular or projected grid, and is resampled. A cloud is any other source,
// whose pixels each have a longitude and a latitude. Its pixels are binned, or the nearest one is taken.
package regrid

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/firecube/firecube/ingestor/geo"
	"github.com/firecube/firecube/ingestor/internal/byvariable"
)

// Options describe the target grid, and how values get onto it.
type Options struct {
	CRS        string    `option:"grid_crs" help:"Puts all items on one grid in this reference system: EPSG:CODE, well-known text or a PROJ string. By default it is the inputs' own."`
	Resolution []float64 `option:"grid_resolution" help:"The size of that grid's cells in its own units, as one number or as WIDTH,HEIGHT. By default it is the inputs' finest."`
	Origin     []float64 `option:"grid_origin" help:"X,Y of a corner of any one of its cells. By default it is the north-west corner of grid_bounds, or else 0,0."`
	Like       string    `option:"grid_like" shapes:"nothing" help:"A file or a cube whose reference system, cells and bounds that grid takes."`
	Resampling Methods   `option:"resampling" help:"How a regular or projected grid is resampled: nearest, bilinear, average or mode. By variable, as in {\"*\":\"bilinear\",\"cover\":\"mode\"}."`
	Radius     float64   `option:"grid_radius" help:"How many metres from a cell its nearest pixel of a swath or an irregular grid may lie. By default it follows from their spacing."`
	Overviews  bool      `option:"grid_overviews" help:"Resamples a GeoTIFF from its smallest overview that is as fine as that grid. It is quicker, and values then depend on how the overview was made."`
	Rotate     bool      `option:"rotate_vectors" default:"true" help:"Turns winds and currents that follow the source's axes to east and north. With false they stay as they are."`

	// These three belong to the cube and to other transforms when there is no target grid.
	Bounds     string    `option:"grid_bounds" shapes:"once" help:"XMIN,YMIN,XMAX,YMAX of that grid, in its own units."`
	Box        []float64 `option:"bbox" help:"WEST,SOUTH,EAST,NORTH of what that grid must cover, in degrees."`
	Longitudes string    `option:"longitudes" choices:"-180|0" help:"Where that grid's longitudes start, if it has no bounds."`
}

// Validate refuses options that are malformed or contradict each other.
func (o Options) Validate() error {
	isUnusable := func(value float64) bool { return math.IsNaN(value) || math.IsInf(value, 0) }
	isNoSize := func(size float64) bool { return size <= 0 || isUnusable(size) }
	bounds, err := geo.ParseBounds(o.Bounds)
	switch {
	case err != nil:
		return fmt.Errorf("grid_bounds=%s: %w", o.Bounds, err)
	case len(o.Resolution) > 2 || slices.ContainsFunc(o.Resolution, isNoSize):
		return errors.New("grid_resolution: want one size above 0, or two as in WIDTH,HEIGHT")
	case len(o.Origin) != 0 && len(o.Origin) != 2 || slices.ContainsFunc(o.Origin, isUnusable):
		return errors.New("grid_origin: want two numbers, X,Y")
	case o.Radius < 0 || isUnusable(o.Radius):
		return errors.New("grid_radius: want a number of metres above 0")
	case len(o.Box) != 0 && !isBox(o.Box):
		return errors.New("bbox: want WEST,SOUTH,EAST,NORTH in degrees; --grid-bounds takes the grid's own units")
	case len(o.Box) != 0 && (bounds != nil || o.Like != ""):
		return errors.New("--bbox, --grid-bounds and --grid-like each give the grid its bounds; give only one of them")
	case o.CRS == "":
		return nil
	}
	if _, err := geo.Parse(o.CRS); err != nil {
		return fmt.Errorf("grid_crs: %w", err)
	}
	return nil
}

func isBox(box []float64) bool {
	if len(box) != 4 {
		return false
	}
	west, south, east, north := box[0], box[1], box[2], box[3]
	return -90 <= south && south < north && north <= 90 && max(math.Abs(west), math.Abs(east)) <= turn && west != east
}

// Method is a way to resample a raster.
type Method string

// The methods.
const (
	Nearest  Method = "nearest"
	Bilinear Method = "bilinear"
	Average  Method = "average"
	Mode     Method = "mode"
)

// blends reports whether the method makes values that the source does not have.
func (m Method) blends() bool { return m == Bilinear || m == Average }

// Methods are by the name or the path of a variable.
type Methods map[string]Method

// UnmarshalText reads one method for all variables, or a JSON object of them.
func (m *Methods) UnmarshalText(text []byte) (err error) {
	known := []Method{Nearest, Bilinear, Average, Mode}
	*m, err = byvariable.ParseMethods(text, known, `{"*":"bilinear","cover":"mode"}`)
	return err
}
