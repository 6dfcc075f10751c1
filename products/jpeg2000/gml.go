package jpeg2000

import (
	"bytes"
	"cmp"
	_ "embed"
	"encoding/xml"
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/firecube/firecube/ingestor/geo"
	"github.com/firecube/firecube/products/raster"
)

// element is a node of an XML document. GML-JP2 1 and 2 nest the same few elements in different ways.
type element struct {
	XMLName  xml.Name
	System   string    `xml:"srsName,attr"`
	Text     string    `xml:",chardata"`
	Children []element `xml:",any"`
}

// all returns the outermost elements of that name below e.
func (e *element) all(name string) (found []*element) {
	for i := range e.Children {
		if child := &e.Children[i]; child.XMLName.Local == name {
			found = append(found, child)
		} else {
			found = append(found, child.all(name)...)
		}
	}
	return found
}

// first returns the first of them, or an empty element.
func (e *element) first(name string) *element {
	if found := e.all(name); len(found) > 0 {
		return found[0]
	}
	return new(element)
}

// pair reads the first two numbers of a text.
func pair(text string) (values [2]float64, err error) {
	_, err = fmt.Sscan(strings.ReplaceAll(text, ",", " "), &values[0], &values[1])
	if sum := values[0] + values[1]; err != nil || math.IsNaN(sum) || math.IsInf(sum, 0) {
		return values, fmt.Errorf("%q is not two numbers", strings.TrimSpace(text))
	}
	return values, nil
}

// placeByGML reads the rectified grid, if there is one. Its origin is the centre of the first pixel.
func (p *Product) placeByGML(image *raster.Image, document []byte) error {
	var root element
	if err := p.parseXML(document, &root); err != nil {
		return err
	}
	grid := root.first("RectifiedGrid")
	point, vectors := grid.first("origin").first("Point"), grid.all("offsetVector")
	if len(vectors) < 2 {
		return nil
	}
	origin, originErr := pair(cmp.Or(point.first("pos").Text, point.first("coordinates").Text))
	across, acrossErr := pair(vectors[0].Text)
	down, downErr := pair(vectors[1].Text)
	if err := cmp.Or(originErr, acrossErr, downErr); err != nil {
		return err
	}
	name := strings.TrimSpace(cmp.Or(point.System, root.first("Envelope").System, grid.System))
	code, followsEPSG := codeOf(name)
	x, y := 0, 1
	if followsEPSG && isNorthFirst(code) && !namesEastFirst(grid.all("axisName")) {
		x, y = 1, 0
		// With this comment GDAL marks a file whose vectors were exchanged along with their coordinates.
		if bytes.Contains(document, []byte("GDAL_JP2K_ALT_OFFSETVECTOR_ORDER=TRUE")) {
			across, down = down, across
		}
	}
	image.Place.Transform = []float64{
		origin[x] - (across[x]+down[x])/2, across[x], down[x],
		origin[y] - (across[y]+down[y])/2, across[y], down[y],
	}
	switch {
	case code != 0:
		system := geo.FromEPSG(code)
		image.System = func() (*geo.CRS, error) { return &system, nil }
	case name != "":
		image.System = func() (*geo.CRS, error) { return nil, errors.New(name + " is not an EPSG code") }
	}
	return nil
}

var epsgName = regexp.MustCompile(
	`(?i)^(urn:.*:|https?://www\.opengis\.net/def/crs/)?EPSG(?:[:/][\d.]*)?[:/](\d{1,7})$`)

// codeOf returns the EPSG code in a system's name, or 0. Only a URN or a URL also takes EPSG's order of axes.
func codeOf(name string) (code int, followsEPSG bool) {
	const wgs84 = 4326
	if strings.HasSuffix(name, "CRS84") {
		return wgs84, false
	}
	parts := epsgName.FindStringSubmatch(name)
	if parts == nil {
		return 0, false
	}
	code, _ = strconv.Atoi(parts[2]) // it is a few digits
	return code, parts[1] != ""
}

// namesEastFirst reports whether the names of the axes overrule EPSG's order, as they do in Pléiades files.
func namesEastFirst(axes []*element) bool {
	starts := func(axis int, projected, geographic string) bool {
		name := strings.ToLower(strings.TrimSpace(axes[axis].Text))
		return strings.HasPrefix(name, projected) || strings.HasPrefix(name, geographic)
	}
	return len(axes) >= 2 && starts(0, "east", "long") && starts(1, "north", "lat")
}

// northFirst has a range of codes on each line. testdata/north_first.py writes it.
//
//go:embed north_first.txt
var northFirst string

// isNorthFirst reports whether EPSG puts a system's latitude or northing first.
func isNorthFirst(code int) bool {
	for line := range strings.Lines(northFirst) {
		low, high, _ := strings.Cut(strings.TrimSpace(line), " ")
		first, _ := strconv.Atoi(low)
		last, _ := strconv.Atoi(high)
		if code >= first && code <= last {
			return true
		}
	}
	return false
}
