package geo

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/firecube/firecube/ingestor/cf"
)

const (
	degree    = `"degree",0.0174532925199433`
	angleUnit = `ANGLEUNIT[` + degree + `]`
	latLon    = `CS[ellipsoidal,2],AXIS["latitude",north],AXIS["longitude",east],` + angleUnit
)

// WKT returns well-known text, or "" for a system known by its code alone.
// It is the source's own text, or else version 1 where that can state the system, as more programs read it.
func (c CRS) WKT() string {
	method := methods[c.Method]
	switch {
	case c.Text != "" || !c.isSpelledOut():
		return c.Text
	case c.Method == Geographic:
		return c.Datum.wkt1()
	case method.wkt1 == "":
		return c.WKT2()
	}
	text := fmt.Sprintf(`PROJCS[%s,%s,PROJECTION["%s"]`, quoted(c.Name), c.Datum.wkt1(), method.wkt1)
	for _, p := range method.parameters {
		if p.wkt1 != "" {
			text += fmt.Sprintf(`,PARAMETER["%s",%s]`, p.wkt1, number(c.inWKT(p.quantity)))
		}
	}
	return text + fmt.Sprintf(`,UNIT[%s]%s]`, c.lengthUnit(), identifier("AUTHORITY", `"%d"`, c.EPSG))
}

// WKT2 returns well-known text of version 2, or "" if the system cannot be stated in it.
func (c CRS) WKT2() string {
	if isWKT2(c.Text) {
		return c.Text
	}
	if !c.isSpelledOut() {
		return ""
	}
	d := c.Datum
	var text string
	switch c.Method {
	case Geographic:
		text = fmt.Sprintf(`GEOGCRS[%s,%s%s]`, d.wkt2(), latLon, identifier("ID", "%d", d.EPSG))
	case RotatedPole:
		base := `BASEGEOGCRS["unknown",DATUM["unknown",ELLIPSOID[` + d.shape() + `]]]`
		text = fmt.Sprintf(`GEOGCRS["Rotated pole",%s,DERIVING%s,%s]`, base, c.conversion(), latLon)
	default:
		text = fmt.Sprintf(`PROJCRS[%s,%s%s]`, c.projection(), c.axes(), identifier("ID", "%d", c.EPSG))
	}
	return d.bound(text)
}

func (c CRS) isSpelledOut() bool { return c.Method != Unknown && c.Datum.Radius != 0 }

// inWKT returns a quantity as well-known text states it, where every length is in the unit of the coordinates.
func (c CRS) inWKT(q quantity) float64 {
	if q == height {
		return c.Height / c.unit()
	}
	return c.value(q)
}

func (c CRS) conversion() string {
	method := methods[c.Method]
	if c.Method == PolarStereographic && math.Abs(c.Lat1) == 90 {
		method = polarVariantA
	}
	text := fmt.Sprintf(`CONVERSION["%s",METHOD["%[1]s"]`, method.wkt2)
	for _, p := range method.parameters {
		unit := "LENGTHUNIT[" + c.lengthUnit() + "]"
		switch {
		case p.wkt2 == "":
			continue
		case p.isAngle():
			unit = angleUnit
		case p.quantity == scaleFactor:
			unit = `SCALEUNIT["unity",1]`
		}
		text += fmt.Sprintf(`,PARAMETER["%s",%s,%s]`, p.wkt2, number(c.inWKT(p.quantity)), unit)
	}
	return text + "]"
}

func (c CRS) projection() string {
	base := c.Datum.wkt2() + identifier("ID", "%d", c.Datum.EPSG)
	return fmt.Sprintf(`%s,BASEGEOGCRS[%s],%s`, quoted(c.Name), base, c.conversion())
}

func (c CRS) axes() string {
	return `CS[Cartesian,2],AXIS["easting",east],AXIS["northing",north],LENGTHUNIT[` + c.lengthUnit() + `]`
}

// packedWKT returns a system whose coordinates are the stored numbers of a projection's packed x and y.
func (c CRS) packedWKT(x, y cf.Encoding) string {
	inMetres, _ := c.InUnit(1)
	steps := `METHOD["Affine parametric transformation",ID["EPSG",9624]]`
	for _, term := range []struct {
		name  string
		code  int
		value float64
	}{
		{"A0", 8623, -x.Offset / x.Scale}, {"A1", 8624, 1 / (x.Scale * c.unit())}, {"A2", 8625, 0},
		{"B0", 8639, -y.Offset / y.Scale}, {"B1", 8640, 0}, {"B2", 8641, 1 / (y.Scale * c.unit())},
	} {
		unit := `SCALEUNIT["coefficient",1]`
		if strings.HasSuffix(term.name, "0") {
			unit = `LENGTHUNIT["metre",1]`
		}
		steps += fmt.Sprintf(`,PARAMETER["%s",%s,%s,ID["EPSG",%d]]`, term.name, number(term.value), unit, term.code)
	}
	const format = `DERIVEDPROJCRS["Packed coordinates",BASEPROJCRS[%s],DERIVINGCONVERSION["Packing",%s],%s]`
	return c.Datum.bound(fmt.Sprintf(format, inMetres.projection(), steps, inMetres.axes()))
}

func (c CRS) lengthUnit() string {
	names := map[float64]string{1: "metre", 1000: "kilometre", 0.3048: "foot", USSurveyFoot: "US survey foot"}
	return quoted(names[c.unit()]) + "," + number(c.unit())
}

func (d Datum) wkt1() string {
	shift := ""
	if len(d.ToWGS84) > 0 {
		var terms []string
		for _, term := range d.helmert() {
			terms = append(terms, number(term))
		}
		shift = ",TOWGS84[" + strings.Join(terms, ",") + "]"
	}
	authority := identifier("AUTHORITY", `"%d"`, d.EPSG)
	return fmt.Sprintf(`GEOGCS[%s,DATUM[%s,SPHEROID[%s]%s],PRIMEM[%s],UNIT[%s]%s]`,
		quoted(d.System), quoted(d.Name), d.shape(), shift, d.meridian(), degree, authority)
}

func (d Datum) wkt2() string {
	return fmt.Sprintf(`%s,DATUM[%s,ELLIPSOID[%s]],PRIMEM[%s,%s]`,
		quoted(d.System), quoted(d.Name), d.shape(), d.meridian(), angleUnit)
}

// bound ties a system to WGS 84 by the datum's shift, if it has one.
func (d Datum) bound(system string) string {
	if len(d.ToWGS84) == 0 {
		return system
	}
	names := [...]string{
		"X-axis translation", "Y-axis translation", "Z-axis translation",
		"X-axis rotation", "Y-axis rotation", "Z-axis rotation", "Scale difference",
	}
	terms := d.helmert()
	terms[6] = 1 + terms[6]/1e6 // WKT 2 gives the ratio, and not the parts per million
	text := `METHOD["Position Vector transformation (geog2D domain)",ID["EPSG",9606]]`
	for i, term := range terms {
		const firstCode = 8605
		text += fmt.Sprintf(`,PARAMETER["%s",%s,ID["EPSG",%d]]`, names[i], number(term), firstCode+i)
	}
	return fmt.Sprintf(`BOUNDCRS[SOURCECRS[%s],TARGETCRS[%s],ABRIDGEDTRANSFORMATION["To WGS 84",%s]]`,
		system, FromEPSG(wgs84).WKT2(), text)
}

// helmert returns all seven terms of the shift.
func (d Datum) helmert() (terms [7]float64) {
	copy(terms[:], d.ToWGS84)
	return terms
}

func (d Datum) meridian() string {
	if d.Meridian == 0 {
		return `"Greenwich",0`
	}
	return quoted(d.MeridianName) + "," + number(d.Meridian)
}

func (d Datum) shape() string {
	return quoted(d.Ellipsoid) + "," + number(d.Radius) + "," + number(d.InverseFlattening)
}

// identifier returns the element that gives an EPSG code in that format, or "" for no code.
func identifier(keyword, format string, code int) string {
	if code == 0 {
		return ""
	}
	return fmt.Sprintf(`,%s["EPSG",`+format+`]`, keyword, code)
}

func quoted(name string) string {
	return `"` + strings.ReplaceAll(cmp.Or(name, "unknown"), `"`, `""`) + `"`
}

func number(value float64) string { return strconv.FormatFloat(value, 'f', -1, 64) }
