package grib

import (
	_ "embed"
	"strconv"
	"strings"
	"sync"

	"github.com/firecube/firecube/ingestor/geo"
)

// This file tells how the first release read a field, since a cube that it stored has to keep its names and its grid.

//go:embed formernames.tsv
var formerNames string

var formerRows = sync.OnceValue(func() table { return readTable(formerNames) })

// former is what the reading of a field notes for Former.
type former struct {
	variant string
	// alone says that the ensemble member went unread.
	alone bool
	// misdated says that the stated end of the period went unread, and was not where it was assumed.
	misdated bool
}

// Former is a field as the first release read it.
type Former struct {
	// Name and ID are those of its parameter.
	Name       string
	ID         int
	Variant    string
	InEnsemble bool
	Grid       *Grid
	// Wrong names what was misread, such as "units". It is empty if all was right, though perhaps named otherwise.
	Wrong string
}

// Former returns the field as the first release read it.
func (f *Field) Former() Former {
	was := Former{
		Name: numberedName(f.Code), Variant: f.former.variant,
		InEnsemble: f.InEnsemble && !f.former.alone, Grid: f.Grid,
	}
	if row := formerRows().rule("", f.question); row != nil {
		was.ID, _ = strconv.Atoi(row[0])
		was.Name = row[1]
		isProbability := strings.Contains(f.Variant, "prob") // its units never came from the table
		if row[len(row)-1] == "wrong" && !isProbability {
			was.Wrong = "units"
		}
	}
	if f.former.misdated {
		was.Wrong = "valid times"
	}
	if grid := f.Grid.former; grid != nil {
		was.Grid = grid
		if grid.HasPositions() {
			was.Wrong = "coordinates"
		}
	}
	return was
}

// placeAsFormerly is place2 as the first release had it.
func (g *Grid) placeAsFormerly(s section, template int) (turned bool) {
	turned = g.place2(s, template)
	switch g.CRS.Method {
	case geo.Mercator2SP:
		return isStated(s, 61)
	case geo.Geographic, geo.RotatedPole:
		unit := microdegree
		if isStated(s, 39) && isStated(s, 43) {
			unit = angleUnit{float64(s.uint(39, 4)), float64(s.uint(43, 4))}
		}
		if g.CRS.Method == geo.RotatedPole {
			g.CRS.Lat0, g.CRS.Lon0 = unit.degrees(s, 73), unit.degrees(s, 77)
		}
		g.spanInUnits(s, unit)
	}
	return turned
}
