package catalog

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/firecube/firecube/cmd/cli/internal/grid"
	"github.com/firecube/firecube/cmd/cli/internal/inspect"
	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/ingestor/geo"
)

const (
	// maxValues is the largest coordinate that is read, and listedValues the longest whose values are listed.
	maxValues    = 1 << 24
	listedValues = 200
)

func finite(values []float64) bool {
	return !slices.ContainsFunc(values, func(value float64) bool { return math.IsNaN(value) || math.IsInf(value, 0) })
}

// measured describes a dimension by the values of its coordinate.
func measured(values []float64, stored ingestor.DataType) object {
	if stored == ingestor.Float32 {
		for i, value := range values {
			values[i], _ = strconv.ParseFloat(strconv.FormatFloat(value, 'g', -1, 32), 64) // so that 0.1 stays 0.1
		}
	}
	described := object{"type": "other", "extent": []float64{slices.Min(values), slices.Max(values)}, "step": nil}
	step, even := (values[len(values)-1]-values[0])/float64(len(values)-1), len(values) > 1
	for i, value := range values {
		even = even && math.Abs(value-values[0]-float64(i)*step) <= math.Abs(step)/100
	}
	if even {
		described["step"] = math.Abs(step)
	} else if len(values) <= listedValues {
		described["values"] = values
	}
	return described
}

// referenceSystem is the EPSG code or the well-known text of a group's grid mapping, or nil.
func referenceSystem(group grid.Group) any {
	for _, v := range group.Variables {
		mapping := group.Find(v.Attrs.Text("grid_mapping"))
		if mapping == nil {
			continue
		}
		if code, err := strconv.Atoi(strings.TrimPrefix(mapping.Attrs.Text("epsg_code"), "EPSG:")); err == nil {
			return code
		}
		if text := cmp.Or(mapping.Attrs.Text("crs_wkt"), mapping.Attrs.Text("spatial_ref")); text != "" {
			return text
		}
	}
	return nil
}

// boxOf holds all of a product's places. It is empty, which stands for the world, unless all can be told.
func boxOf(ctx context.Context, report *inspect.Report) (box grid.Box, err error) {
	if report.Kind == "table" {
		return report.TableBox(ctx)
	}
	places, projected := map[[2]*ingestor.Variable]bool{}, map[string]grid.Group{}
	for _, v := range report.Variables {
		if v.Auxiliary {
			continue
		}
		if lon, lat := v.Group.LonLat(v.Source); lon != nil {
			places[[2]*ingestor.Variable{lon, lat}] = true
		} else if isOnGrid(v) {
			projected[v.Group.Path] = v.Group
		}
	}
	for _, group := range projected {
		if known, err := addProjected(&box, group); !known || err != nil {
			return declaredBox(report), err
		}
	}
	for pair := range places {
		if max(ingestor.Whole(pair[0].Shape).Len(), ingestor.Whole(pair[1].Shape).Len()) > maxValues {
			return declaredBox(report), nil
		}
		if err := addPlaces(&box, pair[0], pair[1]); err != nil {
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
	return err
}

// withEdges adds the outer edges of the first and last cells to their centres.
func withEdges(centres []float64) []float64 {
	if last := len(centres) - 1; last > 0 {
		return slices.Concat([]float64{1.5*centres[0] - centres[1]/2}, centres, []float64{1.5*centres[last] - centres[last-1]/2})
	}
	return centres
}

func readBoth(x, y *ingestor.Variable) (xs, ys []float64, err error) {
	if xs, err = cf.ReadFloats(x); err == nil {
		ys, err = cf.ReadFloats(y)
	}
	return xs, ys, err
}

// addProjected takes in a grid whose system the crs package can compute, such as a UTM zone.
func addProjected(box *grid.Box, group grid.Group) (known bool, err error) {
	code, _ := referenceSystem(group).(int)
	system, x, y := geo.FromEPSG(code), group.Variable("x"), group.Variable("y")
	projection, unknown := system.Projection()
	if unknown != nil || !grid.IsNumeric(x) || !grid.IsNumeric(y) {
		return false, nil
	}
	xs, ys, err := readBoth(x, y)
	for _, x := range inspect.Spread(withEdges(xs), 33) {
		for _, y := range inspect.Spread(withEdges(ys), 33) {
			box.Add(invert(projection, x, y, system.Lon0))
		}
	}
	return true, err
}

// invert finds by Newton's method the place that a projection takes to x and y.
func invert(projection geo.Projection, x, y, lon float64) (float64, float64) {
	const nudge = 1e-5
	lat := 0.0
	for range 12 {
		x0, y0 := projection.Forward(lon, lat)
		x1, y1 := projection.Forward(lon+nudge, lat)
		x2, y2 := projection.Forward(lon, lat+nudge)
		scale := nudge / ((x1-x0)*(y2-y0) - (x2-x0)*(y1-y0))
		lon, lat = lon+((x-x0)*(y2-y0)-(y-y0)*(x2-x0))*scale, lat+((y-y0)*(x1-x0)-(x-x0)*(y1-y0))*scale
	}
	return lon, lat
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
	for i := range 17 {
		box.Add(edges[0]+(edges[2]-edges[0])*float64(i)/16, edges[1+2*(i%2)])
	}
	return box
}
