package geo

import (
	_ "embed" // for the table of systems
	"fmt"
	"sort"
	"strconv"
	"strings"
)

// wgs84 is the EPSG code of the geographic system of GPS.
const wgs84 = 4326

// epsgTable is a part of the EPSG Geodetic Parameter Dataset, which IOGP owns. The script
// testdata/epsg.py writes it and describes its columns. Its lines are sorted, so it is searched in place.
//
//go:embed epsg.tsv
var epsgTable string

// FromEPSG returns the system of that code. Its Method is Unknown unless the table spells it out.
func FromEPSG(code int) CRS {
	if datum, known := KnownDatum(code); known {
		return CRS{EPSG: code, Method: Geographic, Datum: datum}
	}
	row := epsgRow("P", code)
	if row == nil {
		return CRS{EPSG: code}
	}
	c := CRS{EPSG: code, Name: row[0], Unit: atof(row[3])}
	c.Datum, _ = KnownDatum(atoi(row[1]))
	if method := epsgRow("M", atoi(row[2])); method != nil {
		c.Method = methodsByName()[plainName(method[0])]
	}
	for i, text := range row[4:] {
		*c.field(originLatitude + quantity(i)) = atof(text)
	}
	return c
}

// KnownDatum returns the geographic system of that EPSG code, if it counts in degrees.
func KnownDatum(code int) (Datum, bool) {
	row := epsgRow("G", code)
	if row == nil {
		return Datum{}, false
	}
	d, _ := KnownEllipsoid(atoi(row[2]))
	d.EPSG, d.System, d.Name, d.Meridian, d.MeridianName = code, row[0], row[1], atof(row[3]), row[4]
	return d, true
}

// KnownEllipsoid returns a datum with no name on the ellipsoid of that EPSG code.
func KnownEllipsoid(code int) (Datum, bool) {
	row := epsgRow("E", code)
	if row == nil {
		return Datum{}, false
	}
	return Datum{Ellipsoid: row[0], Radius: atof(row[1]), InverseFlattening: atof(row[2])}, true
}

// KnownLength returns the metres in the unit of that EPSG code.
func KnownLength(code int) (float64, bool) {
	row := epsgRow("U", code)
	if row == nil {
		return 0, false
	}
	return atof(row[0]), true
}

// knownShifts returns the shifts from the geographic system of that EPSG code to WGS 84.
func knownShifts(code int) (all shifts) {
	for _, cell := range epsgRow("H", code) {
		var numbers [11]float64
		for i, word := range strings.Fields(cell) {
			numbers[i] = atof(word)
		}
		all = append(all, regionalShift{numbers[0], numbers[1], numbers[2], numbers[3], helmert(numbers[4:])})
	}
	return all
}

// datumNamed returns the code of the first geographic system that has a name or is on a datum of it, or else 0.
func datumNamed(name string) int {
	name = plainName(strings.TrimPrefix(name, "D_")) // Esri's prefix
	for line := range strings.Lines(epsgTable) {
		if line[0] != 'G' {
			continue
		}
		if row := strings.Split(line[1:], "\t"); plainName(row[1]) == name || plainName(row[2]) == name {
			return atoi(row[0])
		}
	}
	return 0
}

// epsgRow returns the columns that follow a code of one kind, or nil.
func epsgRow(kind string, code int) []string {
	key := fmt.Sprintf("%s%06d\t", kind, code)
	offset := sort.Search(len(epsgTable), func(offset int) bool { return epsgLineAt(offset) >= key })
	columns, found := strings.CutPrefix(epsgLineAt(offset), key)
	if !found {
		return nil
	}
	return strings.Split(columns, "\t")
}

func epsgLineAt(offset int) string {
	start := strings.LastIndexByte(epsgTable[:offset], '\n') + 1
	line, _, _ := strings.Cut(epsgTable[start:], "\n")
	return line
}

// atof reads a cell of the table, where an empty one is 0.
func atof(cell string) float64 {
	value, _ := strconv.ParseFloat(cell, 64)
	return value
}

func atoi(cell string) int { return int(atof(cell)) }
