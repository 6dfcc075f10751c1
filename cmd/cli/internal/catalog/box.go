package catalog

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/firecube/firecube/cmd/cli/internal/grid"
	"github.com/firecube/firecube/cmd/cli/internal/inspect"
	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/ingestor/geo"
)

// boxOf holds all of a product's places. It is empty, which stands for the world, unless all can be told.
func boxOf(ctx context.Context, report *inspect.Report) (box grid.Box, err error) {
	if report.Kind == "table" {
		return report.TableBox(ctx)
	}
	gridsByGroup := map[string]map[*ingestor.Variable]*geo.Grid{}
	added := map[any]bool{} // grids, and pairs of a longitude and a latitude
	for _, v := range report.Variables {
		if v.Auxiliary {
			continue
		}
		if gridsByGroup[v.Group.Path] == nil {
			if gridsByGroup[v.Group.Path], err = v.Group.Grids(); err != nil {
				return box, err
			}
		}
		own := gridsByGroup[v.Group.Path][v.Source]
		lon, lat := v.Group.LonLat(v.Source)
		pair := [2]*ingestor.Variable{lon, lat}
		switch {
		case added[own] || added[pair]:
		case isProjected(own):
			added[own], err = true, addProjected(&box, own)
		case lon != nil && max(ingestor.Whole(lon.Shape).Len(), ingestor.Whole(lat.Shape).Len()) <= maxValues:
			added[pair], err = true, addPlaces(&box, lon, lat)
		case lon != nil || isOnGrid(v):
			return declaredBox(report), nil
		}
		if err != nil {
			return box, err
		}
	}
	if _, _, _, _, found := box.Bounds(); !found {
		box = declaredBox(report)
	}
	return box, nil
}

func isOnGrid(v *inspect.Variable) bool {
	var eastward, northward bool
	for d := range v.Dims {
		kind := v.Group.KindAlong(v.Source, d)
		eastward, northward = eastward || kind.Eastward(), northward || kind.Northward()
	}
	return eastward && northward
}

func addPlaces(box *grid.Box, lon, lat *ingestor.Variable) error {
	lons, lats, err := readBoth(lon, lat)
	if len(lons) == 0 || len(lats) == 0 {
		return err
	}
	if len(lon.Dims) == 1 && len(lat.Dims) == 1 && lon.Dims[0] != lat.Dims[0] {
		if grid.Unwrap(lons) {
			lons = append(lons, -180, 180-1e-9)
		} else {
			lons = withEdges(lons)
		}
		lats = withEdges(lats)
		for i, lat := range lats {
			lats[i] = min(max(lat, -90), 90)
		}
	}
	for i := range max(len(lons), len(lats)) {
		box.Add(lons[i%len(lons)], lats[i%len(lats)])
	}
	if len(lon.Dims) >= 2 && slices.Equal(lon.Dims, lat.Dims) {
		// A row that passes over the antimeridian reaches it, though no cell has its centre there.
		for i := 1; i < len(lons); i++ {
			startsRow := i%lon.Shape[len(lon.Shape)-1] == 0
			if !startsRow && grid.Wrap(lons[i-1], -180)*grid.Wrap(lons[i], -180) < 0 {
				box.AddLine(lons[i-1], lats[i-1], lons[i], lats[i])
			}
		}
	}
	return err
}

// withEdges adds the outer edges of the first and last cells to their centres.
func withEdges(centres []float64) []float64 {
	if last := len(centres) - 1; last > 0 {
		before, after := 1.5*centres[0]-centres[1]/2, 1.5*centres[last]-centres[last-1]/2
		return slices.Concat([]float64{before}, centres, []float64{after})
	}
	return centres
}

func readBoth(x, y *ingestor.Variable) (xs, ys []float64, err error) {
	if xs, err = cf.ReadFloats(x); err == nil {
		ys, err = cf.ReadFloats(y)
	}
	return xs, ys, err
}

// declaredBox reads the geospatial attributes of the ACDD convention.
func declaredBox(report *inspect.Report) (box grid.Box) {
	var edges [4]float64
	for i, name := range []string{"lon_min", "lat_min", "lon_max", "lat_max"} {
		var err error
		if edges[i], err = strconv.ParseFloat(strings.Trim(report.Attrs["geospatial_"+name], "[] "), 64); err != nil {
			return box
		}
	}
	if edges[2] < edges[0] {
		edges[2] += 360
	}
	box.AddParallel(edges[0], edges[2], edges[1])
	box.AddParallel(edges[0], edges[2], edges[3])
	return box
}
