package catalog

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"math"
	"path"
	"strings"
	"time"

	"github.com/firecube/firecube/cmd/cli/internal/coverage"
	"github.com/firecube/firecube/cmd/cli/internal/inspect"
	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/ingestor/geo"
	"github.com/firecube/firecube/templates/table"
)

const (
	datacubeExtension = "https://stac-extensions.github.io/datacube/v2.2.0/schema.json"
	tableExtension    = "https://stac-extensions.github.io/table/v1.2.0/schema.json"
)

// STAC returns a Collection whose assets are the product.
func STAC(ctx context.Context, report *inspect.Report, entry Entry, license string) ([]byte, error) {
	box, err := boxOf(ctx, report)
	if err != nil {
		return nil, err
	}
	west, south, east, north, _ := box.Bounds()
	bbox := []float64{west, south, east, north}
	for i, degrees := range bbox {
		bbox[i] = math.Round(degrees*1e6) / 1e6
	}
	collection := object{
		"type": "Collection", "stac_version": "1.1.0", "id": entry.ID, "title": cmp.Or(report.Attrs["title"], entry.ID),
		"description": markdown(description(report)), "license": license, "links": []object{},
		"extent": object{
			"spatial":  object{"bbox": [][]float64{bbox}},
			"temporal": object{"interval": [][]any{interval(report.Times...)}},
		},
	}
	if report.Kind == "table" {
		describeTable(collection, report, entry)
	} else if err := describeCube(collection, report, entry); err != nil {
		return nil, err
	}
	text, err := json.MarshalIndent(collection, "", "  ")
	return append(text, '\n'), err
}

func describeTable(collection object, report *inspect.Report, entry Entry) {
	columns := []object{}
	for _, column := range report.Columns {
		described := object{"name": column.Name, "type": column.Type}
		columns = append(columns, withText(described, column.Description, column.Units))
	}
	asset := object{"href": entry.URL, "type": "application/vnd.apache.parquet", "roles": []string{"data"}}
	if report.Format == table.DeltaFormat {
		// A client that read the folder as Parquet would get the rows of every version.
		asset["type"], asset["title"] = "application/x-delta", "Delta Lake table"
		entry.StorageOptions = forDeltalake(entry.StorageOptions)
	}
	if len(entry.StorageOptions) > 0 {
		asset["table:storage_options"] = entry.StorageOptions
	}
	dimensions := object{}
	for _, times := range report.Times {
		dimensions[times.Name] = object{"type": "temporal", "extent": interval(times)}
	}
	maps.Copy(collection, object{
		"stac_extensions": []string{datacubeExtension, tableExtension}, "assets": object{"data": asset},
		"cube:dimensions": dimensions, "table:columns": columns, "table:row_count": report.Rows,
	})
}

func describeCube(collection object, report *inspect.Report, entry Entry) error {
	dimensions, variables, assets := object{}, object{}, object{}
	for _, v := range report.Variables {
		names := []string{}
		for d, dim := range v.Dims {
			name := v.Group.PathOf(dim)
			names = append(names, name)
			if dimensions[name] == nil {
				described, err := describeDimension(report, v, d)
				if err != nil {
					return err
				}
				dimensions[name] = described
			}
		}
		role := "data"
		if v.Auxiliary {
			role = "auxiliary"
		}
		variables[v.Name] = withText(object{"type": role, "dimensions": names}, v.Description, v.Units)
	}
	maps.DeleteFunc(variables, func(name string, _ any) bool { return dimensions[name] != nil })
	for _, group := range dataGroups(report) {
		arguments := object{"engine": "zarr"}
		asset := object{
			"href": entry.URL, "type": "application/vnd+zarr", "roles": []string{"data"},
			"xarray:open_kwargs": arguments,
		}
		if group != "" {
			arguments["group"] = group
		}
		if entry.Repository != nil { // no Zarr reader opens it by its address alone
			asset["type"], arguments["consolidated"] = "application/vnd.zarr+icechunk", false
			asset["icechunk:branch"], asset["icechunk:storage_options"] = "main", entry.Repository.Arguments
		} else if len(entry.StorageOptions) > 0 {
			asset["xarray:storage_options"] = entry.StorageOptions
		}
		assets[path.Join("data", group)] = asset
	}
	maps.Copy(collection, object{
		"stac_extensions": []string{datacubeExtension}, "assets": assets,
		"cube:dimensions": dimensions, "cube:variables": variables,
	})
	return nil
}

func describeDimension(report *inspect.Report, v *inspect.Variable, d int) (object, error) {
	if timeDim, _ := report.TimeAxis(v); timeDim == d {
		return temporal(report.CoverageOf(v)), nil
	}
	c := v.Group.Coordinate(v.Source, d)
	numbered := object{"type": "index", "extent": []int{0, max(v.Shape[d]-1, 0)}}
	if c == nil || v.Shape[d] == 0 || v.Shape[d] > maxValues {
		return numbered, nil
	}
	if !geo.IsNumeric(c) {
		if c.Type != ingestor.String || v.Shape[d] > listedValues {
			return numbered, nil
		}
		labels, err := cf.ReadText(c)
		return object{"type": "labels", "values": labels}, err
	}
	if units, err := cf.UnitsOf(c.Attrs); err == nil {
		times, err := units.ReadTimes(c)
		return temporal(coverage.Of(c.Name, units.Calendar, coverage.Distinct(times), nil)), err
	}
	values, err := cf.ReadFloats(c)
	if err != nil || !finite(values) {
		return numbered, err
	}
	described := withText(measured(values, c.Type), c.Attrs.Text("long_name"), c.Attrs.Text("units"))
	kind := geo.KindOf(c)
	system, err := referenceSystem(v.Group, v.Dims[d])
	switch {
	case kind == geo.Other && (c.Attrs.Text("positive") != "" || strings.EqualFold(c.Attrs.Text("axis"), "Z")):
		described["type"], described["axis"] = "spatial", "z"
	// A spatial dimension that names no system would pass for degrees.
	case kind == geo.Longitude || kind == geo.Latitude || kind != geo.Other && system != nil:
		described["type"], described["axis"] = "spatial", "y"
		if kind.Eastward() {
			described["axis"] = "x"
		}
		if kind == geo.X || kind == geo.Y {
			described["reference_system"] = system
		}
	}
	return described, err
}

func temporal(c *coverage.Coverage) object {
	described := object{"type": "temporal", "extent": interval(c), "step": nil}
	if c.Even && !strings.Contains(c.Step, ".") {
		described["step"] = c.Step
	}
	if !c.Calendar.Compatible(cf.Standard) {
		described["description"] = "In the " + markdown(string(c.Calendar)) + " calendar; " +
			"the extent has the nearest Gregorian dates."
	}
	return described
}

// interval spans some coverages in RFC 3339. An end that it cannot spell is left open.
func interval(all ...*coverage.Coverage) []any {
	var first, last string
	for _, c := range all {
		if c.Start != "" {
			start := gregorian(c.Calendar, c.First, false)
			first = min(cmp.Or(first, start), start)
			last = max(last, gregorian(c.Calendar, c.Last, true))
		}
	}
	ends := []any{nil, nil}
	for i, text := range []string{first, last} {
		if _, err := time.Parse(time.RFC3339, text); err == nil && !strings.HasPrefix(text, "0000") {
			ends[i] = text
		}
	}
	return ends
}

// gregorian keeps a date's name, but for a day such as 30 February, which becomes its month's last.
func gregorian(calendar cf.Calendar, t cf.Time, roundUp bool) string {
	if roundUp && t.Nanos > 0 {
		t = cf.Time{Seconds: t.Seconds + 1}
	}
	d := calendar.Date(t)
	lastDay := time.Date(d.Year, time.Month(d.Month)+1, 0, 0, 0, 0, 0, time.UTC).Day()
	moment := time.Date(d.Year, time.Month(d.Month), min(d.Day, lastDay), d.Hour, d.Minute, d.Second, 0, time.UTC)
	return moment.Format(time.RFC3339)
}

func withText(described object, description, unit string) object {
	if description != "" {
		described["description"] = markdown(description)
	}
	if unit != "" {
		described["unit"] = unit
	}
	return described
}

// markdown escapes text for a description, which clients render as CommonMark.
func markdown(text string) string {
	var escaped strings.Builder
	for _, r := range text {
		if strings.ContainsRune("\\`*_[]<>&#", r) {
			escaped.WriteByte('\\')
		}
		escaped.WriteRune(r)
	}
	return escaped.String()
}
