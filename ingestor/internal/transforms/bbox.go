package transforms

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/engine/contract"
	"github.com/firecube/firecube/ingestor/geo"
	"github.com/firecube/firecube/ingestor/pieces"
	"github.com/firecube/firecube/ingestor/window"
)

type cropper struct {
	Sides []float64 `option:"bbox" required:"true" help:"West, south, east and north in degrees. A grid is cut to the smallest window that holds the box, and points and rows outside it are dropped."`

	box window.Box
	tabling
}

func (c *cropper) Validate() (err error) {
	if c.box, err = window.NewBox(c.Sides); err != nil {
		return fmt.Errorf("bbox: %w", err)
	}
	return nil
}

func (c *cropper) Transform(ctx ingestor.Context, in map[string]ingestor.Data) (map[string]ingestor.Data, error) {
	out, err := c.change(ctx, c, in)
	if err != nil || c.rowsOf == nil {
		return out, err
	}
	for name, data := range out {
		if data.Dataset != nil {
			if out[name], err = c.rowsWithin(ctx, data.Dataset); err != nil {
				delete(out, name)
				return out, err
			}
		}
	}
	return out, nil
}

// rowsWithin makes rows of a window, and drops those of its cells that lie outside the box.
func (c *cropper) rowsWithin(ctx ingestor.Context, cut *ingestor.Dataset) (ingestor.Data, error) {
	all, err := c.rowsOf(ctx, cut)
	if err != nil {
		return ingestor.Data{}, err
	}
	if _, _, unplaced := placeColumns(all.Schema()); unplaced != nil { // a projected grid has only its window
		return ingestor.Data{Table: all}, nil
	}
	return changeOwnRows(c, all)
}

func (c *cropper) dataset(root *ingestor.Dataset) (*ingestor.Dataset, error) {
	cut := &cutting{box: c.box, groups: geo.Groups(root), kept: map[dimension][]int{}}
	if err := cut.find(); err != nil {
		return nil, err
	}
	if !cut.hasAxes && len(cut.kept) == 0 {
		if c.rowsOf != nil { // its rows may still have a place, as those of one station do
			return root, nil
		}
		return nil, errors.New("it has neither longitudes and latitudes along a dimension nor a known projection; " +
			"cut it by its own coordinates with the transform subset")
	}
	for dim, indexes := range cut.kept {
		if err := checkCut(root, dim, indexes); err != nil {
			return nil, err
		}
		cut.isEmpty = cut.isEmpty || len(indexes) == 0
		cut.take(dim, indexes)
	}
	if cut.isEmpty && c.rowsOf == nil {
		return nil, fmt.Errorf("%w; check the order west, south, east, north, "+
			"or leave the item out with --input-filters", contract.ErrOutside)
	}
	forgetExtent(root)
	return root, nil
}

// extentName matches the attributes by which ACDD and others state what a whole file covers.
var extentName = regexp.MustCompile(
	`(?i)^(geospatial_(l(at|on)_m(in|ax)|bounds)|(north|south|east|west)ernmost_(l[a-z]+tude|northing|easting))$`)

func forgetExtent(root *ingestor.Dataset) {
	maps.DeleteFunc(root.Attrs, func(name string, _ any) bool { return extentName.MatchString(name) })
}

func (c *cropper) TransformRows(rows pieces.Rows) (pieces.Rows, error) {
	lon, lat, err := placeColumns(rows.Schema())
	if err != nil {
		return rows, err
	}
	return keepRows(rows, func(rows pieces.Rows, among []int32) ([]int32, error) {
		lons, lonFault := numbersNamed(rows, lon)
		lats, latFault := numbersNamed(rows, lat)
		if err := errors.Join(lonFault, latFault); err != nil {
			return nil, err
		}
		stored := asVariable(rows.Schema().Field(findColumn(rows.Schema(), lon))).Type
		return slices.DeleteFunc(among, func(row int32) bool { return !c.box.Holds(lons[row], lats[row], stored) }), nil
	})
}
