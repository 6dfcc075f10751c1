package raster

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/products/formats/tiff"
)

// describeBands makes what differs between bands a coordinate, so that files with other bands are refused.
func describeBands(dataset *ingestor.Dataset, data *ingestor.Variable, bands []tiff.Band) {
	var numbers []int64
	var descriptions, units []string
	for i, band := range bands {
		numbers = append(numbers, int64(i+1))
		descriptions, units = append(descriptions, band.Description), append(units, band.Units)
	}
	dims, shape := []string{"band"}, []int{len(bands)}
	if len(slices.Compact(slices.Clone(units))) > 1 {
		addCoordinate(dataset, data, ingestor.NewTextVariable("band_units", dims, shape, units, nil))
	} else if units[0] != "" {
		data.Attrs["units"] = units[0]
	}
	if len(bands) == 1 {
		copyItems(data.Attrs, bands[0].Items)
		if descriptions[0] != "" {
			data.Attrs["long_name"] = descriptions[0]
		}
		return
	}
	attrs := ingestor.Attrs{}
	for i, band := range bands {
		own := ingestor.Attrs{}
		copyItems(own, band.Items)
		for key, value := range own {
			attrs[fmt.Sprintf("band_%d_%s", i+1, key)] = value
		}
	}
	dataset.Variables = append(dataset.Variables, ingestor.NewVariable("band", dims, shape, numbers, attrs))
	if strings.Join(descriptions, "") != "" {
		data.Attrs["long_name"] = descriptions
		addCoordinate(dataset, data, ingestor.NewTextVariable("band_description", dims, shape, descriptions, nil))
	}
}

var (
	// decodingItems say how to read the values. GDAL does not act on them, but a CF reader would.
	decodingItems = slices.Concat(cf.EncodingNames, cf.ValidRangeNames)
	// structuralItems are what GDAL carries over about the other variables of a NetCDF file.
	structuralItems = []string{"coordinates", "grid_mapping", "bounds", "ancillary_variables", "dtype", ""}
)

// copyItems leaves out one file's statistics, and what a CF reader would act on.
func copyItems(attrs ingestor.Attrs, items map[string]string) {
	for key, value := range items {
		isActive := slices.Contains(decodingItems, key) || slices.Contains(structuralItems, key)
		if _, taken := attrs[key]; !taken && !isActive && !strings.HasPrefix(key, "STATISTICS_") {
			attrs[key] = value
		}
	}
}

// keepDecodingItems keeps them on the variable under names that no reader acts on. They are not applied, as producers
// differ in what they mean by them: some divide by scale_factor. An item that repeats what is applied is left out.
func keepDecodingItems(data *ingestor.Variable, meta tiff.Metadata) {
	for _, key := range decodingItems {
		var values []string
		isNews := false
		for _, band := range meta.Bands {
			value := cmp.Or(band.Items[key], meta.Items[key])
			values, isNews = append(values, value), isNews || value != "" && !repeats(band, key, value)
		}
		name := "tiff_" + strings.TrimPrefix(key, "_")
		if isNews && len(slices.Compact(slices.Clone(values))) == 1 {
			data.Attrs[name] = values[0]
		} else if isNews {
			data.Attrs[name] = values
		}
	}
}

func repeats(band tiff.Band, key, text string) bool {
	applied := map[string]float64{"scale_factor": band.Scale, "add_offset": band.Offset}
	if noData, err := strconv.ParseFloat(band.NoData, 64); err == nil {
		applied["_FillValue"], applied["missing_value"] = noData, noData
	}
	value, err := strconv.ParseFloat(text, 32)
	own, isApplied := applied[key]
	return err == nil && isApplied && cmp.Compare(float32(value), float32(own)) == 0
}
