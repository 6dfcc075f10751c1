package stac

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/ingestor/geo"
)

// The limits are those of the readers of images.
const (
	maxSide  = 1 << 22
	maxBands = 1 << 16
)

// image is an asset's raster, as its item or its file describes it. What is unknown is zero.
type image struct {
	grid
	bands []band
	// unlisted is what the item says of any band that it does not list.
	unlisted band
	title    string
}

type grid struct {
	// system is an EPSG code or well-known text.
	system        string
	transform     geo.Transform
	height, width int
}

type band struct {
	kind ingestor.DataType
	// isGuessed says that the item states no type. The values are then turned into float32, as odc-stac does.
	isGuessed bool
	noData    *float64
	// scale and offset count if isPacked is set.
	scale, offset float64
	isPacked      bool
	unit          string
}

func (g grid) isKnown() bool { return g.system != "" && g.width > 0 && g.transform != geo.Transform{} }

func (i image) scalesDiffer() bool {
	return slices.ContainsFunc(i.bands, func(b band) bool {
		return b.scale != i.bands[0].scale || b.offset != i.bands[0].offset
	})
}

// statedImage reads the projection and raster extensions, in the forms of STAC 1.0 and 1.1.
func statedImage(key string, fields, properties object) image {
	both := layers{fields, properties}
	stated := image{grid: statedGrid(both), unlisted: statedBand(both), title: fields.text("title")}
	bands := bandsOf(key, fields, properties)
	for _, own := range bands[:min(len(bands), maxBands)] {
		stated.bands = append(stated.bands, statedBand(own))
	}
	return stated
}

// bandsOf returns what is said of each of an asset's bands, of which there is at least one.
func bandsOf(key string, fields, properties object) (bands []layers) {
	listed := fields.objects("raster:bands")
	if listed == nil {
		listed = fields.objects("bands")
	}
	for _, own := range listed {
		bands = append(bands, layers{own, fields, properties})
	}
	if bands != nil {
		return bands
	}
	for _, inherited := range inheritedBands(key, fields, properties) {
		bands = append(bands, layers{fields, inherited, properties})
	}
	return bands
}

// inheritedBands returns those of its item's bands that are in an asset which lists none. The item's list
// may be that of each asset, or that of all its assets together. An empty band stands for an unknown one.
func inheritedBands(key string, fields, properties object) []object {
	all := properties.objects("bands")
	isNamedAsAsset := func(band object) bool {
		return strings.EqualFold(band.text("name"), key) || strings.EqualFold(band.text("eo:common_name"), key)
	}
	if i := slices.IndexFunc(all, isNamedAsAsset); i >= 0 {
		return all[i : i+1]
	}
	mayBeOfOthers := len(all) > 1 && describesValues(fields)
	if slices.ContainsFunc(all, describesValues) && !mayBeOfOthers {
		return all
	}
	return make([]object, max(1, len(fields.objects("eo:bands"))))
}

func describesValues(fields object) bool {
	return layers{fields}.get("data_type", "nodata", "raster:scale", "raster:offset") != nil
}

func statedGrid(fields layers) (g grid) {
	switch system := fields.get("proj:code", "proj:epsg", "proj:wkt2").(type) {
	case string:
		g.system = system
	case float64:
		g.system = fmt.Sprintf("EPSG:%.0f", system)
	}
	shape := listOf[float64](fields.get("proj:shape"))
	if len(shape) != 2 || slices.Min(shape) < 1 || slices.Max(shape) > maxSide {
		return g
	}
	g.height, g.width = int(shape[0]), int(shape[1])
	if t := listOf[float64](fields.get("proj:transform")); len(t) >= 6 {
		g.transform = geo.Transform{t[2], t[0], t[1], t[5], t[3], t[4]}
	} else if b := listOf[float64](fields.get("proj:bbox")); len(b) == 4 {
		g.transform = geo.Transform{b[0], (b[2] - b[0]) / shape[1], 0, b[3], 0, (b[1] - b[3]) / shape[0]}
	}
	return g
}

func statedBand(fields layers) band {
	b := band{kind: ingestor.DataType(fields.text("data_type")), unit: fields.text("unit")}
	if !b.kind.IsFloat() && !b.kind.IsSigned() && !b.kind.IsUnsigned() {
		b.kind, b.isGuessed = ingestor.Float32, true
	}
	// JSON has no numbers for nan and inf.
	if noData, err := strconv.ParseFloat(fmt.Sprint(fields.get("nodata")), 64); err == nil {
		b.noData = &noData
	}
	scale, hasScale := fields.get("scale", "raster:scale").(float64)
	offset, hasOffset := fields.get("offset", "raster:offset").(float64)
	b.scale, b.offset, b.isPacked = cmp.Or(scale, 1), offset, hasScale || hasOffset
	return b
}

// attrs returns those that say how a band's values decode.
func (b band) attrs() ingestor.Attrs {
	attrs := ingestor.Attrs{}
	if b.noData != nil {
		fill := b.fillValue()
		if cf.EncodingOf(b.kind, ingestor.Attrs{"_FillValue": fill}).Fill() != nil {
			attrs["_FillValue"] = fill
		}
	}
	if b.isPacked && (b.scale != 1 || b.offset != 0) {
		attrs["scale_factor"], attrs["add_offset"] = b.scale, b.offset
	}
	if b.unit != "" {
		attrs["units"] = b.unit
	}
	return attrs
}

func (b band) fillValue() any {
	switch value := *b.noData; {
	case b.kind == ingestor.Float32 && !math.IsInf(value, 0):
		// The largest float is often printed short, or rounded past itself.
		return float32(max(-math.MaxFloat32, min(value, math.MaxFloat32)))
	case !b.kind.IsFloat() && value == math.Trunc(value) && math.Abs(value) < 1<<63:
		return int64(value)
	default:
		return value
	}
}

// isAt reports whether two grids have the same outline, to within a hundredth of one of g's pixels.
func (g grid) isAt(other grid) bool {
	tolerance := math.Hypot(g.transform[1], g.transform[4]) / 100
	for _, corner := range [][2]int{{0, 0}, {1, 0}, {0, 1}} {
		x, y := g.transform.At(float64(corner[0]*g.width), float64(corner[1]*g.height))
		otherX, otherY := other.transform.At(float64(corner[0]*other.width), float64(corner[1]*other.height))
		if isNear := math.Hypot(x-otherX, y-otherY) <= tolerance; !isNear {
			return false
		}
	}
	return true
}

// divides reports whether each pixel of a coarser grid is a whole block of g's.
func (g grid) divides(coarse grid) bool {
	isMultiple := g.height%coarse.height == 0 && g.width%coarse.width == 0
	return isMultiple && g.isAt(coarse) && sameSystem(g.system, coarse.system)
}

func sameSystem(a, b string) bool {
	if a == b {
		return true
	}
	first, firstErr := geo.Parse(a)
	second, secondErr := geo.Parse(b)
	return firstErr == nil && secondErr == nil && first.Equal(second)
}
