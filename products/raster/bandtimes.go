package raster

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
)

// dimensionItem starts the metadata item in which GDAL keeps a band's place on a dimension of its source.
const dimensionItem = "NETCDF_DIM_"

// timesOfBands returns a time coordinate if each band is of another time. It is a scalar for a single band.
func timesOfBands(dataset *ingestor.Dataset) *ingestor.Variable {
	data, band := dataset.Variables[0], dataset.Variable("band")
	if band == nil || band == data {
		return timesFromItems(dataset.Attrs, data.Attrs, []string{""})
	}
	prefixes := make([]string, band.Shape[0])
	for i := range prefixes {
		prefixes[i] = fmt.Sprintf("band_%d_", i+1)
	}
	if times := timesFromItems(dataset.Attrs, band.Attrs, prefixes); times != nil {
		return times
	}
	if descriptions, ok := data.Attrs["long_name"].([]string); ok {
		return timesFromDescriptions(descriptions)
	}
	return nil
}

// timesFromItems reads the dimension that has the units of a time. Each band's items have its prefix.
func timesFromItems(global, items ingestor.Attrs, prefixes []string) *ingestor.Variable {
	for _, key := range slices.Sorted(maps.Keys(items)) {
		dim, found := strings.CutPrefix(key, prefixes[0]+dimensionItem)
		attrs := ingestor.Attrs{"units": global.Text(dim + "#units")}
		if calendar := global.Text(dim + "#calendar"); calendar != "" {
			attrs["calendar"] = calendar
		}
		if _, err := cf.UnitsOf(attrs); !found || err != nil {
			continue
		}
		var values []float64
		for _, prefix := range prefixes {
			value, err := strconv.ParseFloat(items.Text(prefix+dimensionItem+dim), 64)
			if err != nil {
				return nil
			}
			values = append(values, value)
		}
		return timeCoordinate(values, attrs)
	}
	return nil
}

// timesFromDescriptions reads descriptions that differ only in their date, such as 2024-01-31 or NDVI_202401.
func timesFromDescriptions(descriptions []string) *ingestor.Variable {
	words := func(text string) string { return strings.Join(strings.FieldsFunc(text, unicode.IsDigit), "") }
	var seconds []float64
	for _, description := range descriptions {
		named := cf.TimesInName(description)
		// What looks like a year may be a wavelength.
		if len(named) != 1 || named[0].Doubtful || named[0].IsYear() || words(description) != words(descriptions[0]) {
			return nil
		}
		seconds = append(seconds, float64(named[0].Time.Seconds))
	}
	return timeCoordinate(seconds, ingestor.Attrs{"units": "seconds since 1970-01-01"})
}

// timeCoordinate returns nil if a time is repeated, since the bands then differ in something else too.
func timeCoordinate(values []float64, attrs ingestor.Attrs) *ingestor.Variable {
	attrs["standard_name"] = "time"
	if len(values) == 1 {
		return ingestor.NewVariable("time", nil, nil, values, attrs)
	}
	if len(slices.Compact(slices.Sorted(slices.Values(values)))) < len(values) {
		return nil
	}
	return ingestor.NewVariable("time", []string{"time"}, []int{len(values)}, values, attrs)
}

// makeBandsTimes turns the band dimension into time, and drops what only numbered or dated the bands.
func makeBandsTimes(dataset *ingestor.Dataset, times *ingestor.Variable) {
	data := dataset.Variables[0]
	isNumbers := func(v *ingestor.Variable) bool { return v.Name == "band" }
	dataset.Variables = slices.DeleteFunc(dataset.Variables, isNumbers)
	for _, v := range dataset.Variables {
		if len(v.Dims) > 0 && v.Dims[0] == "band" {
			v.Dims = append([]string{"time"}, v.Dims[1:]...)
		}
	}
	delete(data.Attrs, "long_name") // it lists one file's bands
	maps.DeleteFunc(dataset.Attrs, func(key string, _ any) bool { return strings.HasPrefix(key, dimensionItem) })
	dataset.Variables, dataset.Time = append(dataset.Variables, times), "time"
}
