package grib

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/firecube/firecube/ingestor/geo"
)

const gridRelativeFlag, oblateEarthFlag, southPoleFlag = 0x08, 0x40, 0x80

func parseGrid2(s section) (*Grid, error) {
	template, points := s.uint(13, 2), s.uint(7, 4)
	known, supported := gridTemplates[template]
	g := &Grid{Kind: known.kind, Nx: s.uint(31, 4), Ny: s.uint(35, 4), CRS: geo.CRS{Datum: earth2(s)}}
	if !supported {
		g.Kind = cmp.Or(listedGrids[template], fmt.Sprintf("template_%d", template))
		return g.asList(points, s[12:]), nil
	}
	if err := s.need(known.length, "grid"); err != nil {
		return nil, err
	}
	g.scanning, g.GridRelative = s.uint(known.scanning, 1), s.uint(known.flags, 1)&gridRelativeFlag != 0
	former := *g
	turned, formerlyTurned := g.place2(s, template), former.placeAsFormerly(s, template)
	if turned != formerlyTurned || g.X != former.X || g.Y != former.Y || g.CRS.Lat0 != former.CRS.Lat0 {
		g.former = &former
		_ = former.arrange2(s, known.length, formerlyTurned) // the same check follows
	}
	return g, g.arrange2(s, known.length, turned)
}

// arrange2 makes a list of a grid whose points form no rectangle. length is that of its template.
func (g *Grid) arrange2(s section, length int, turned bool) error {
	points, size := s.uint(7, 4), s.uint(11, 1)
	inDegrees := g.CRS.Method == geo.Geographic || g.CRS.Method == geo.RotatedPole
	switch {
	case size > 0 && size <= 4 && s.missing(31, 4) && inDegrees:
		if g.reduce(s, length+1, size, turned) != points {
			g.rows = nil
		}
		g.asList(points, s[12:])
	case size > 0 || turned || g.scanning&scanStaggered != 0:
		g.asList(points, s[12:])
	case g.Nx > points || g.Ny > points || g.Points() != points:
		return fmt.Errorf("its grid of %d by %d has %d points; the file is corrupt", g.Nx, g.Ny, points)
	}
	return nil
}

// place2 sets the system and the axes, and reports whether the grid is turned against those axes.
func (g *Grid) place2(s section, template int) (turned bool) {
	degrees := func(octet int) float64 { return float64(s.int(octet, 4)) / 1e6 }
	metres := func(octet int) float64 { return float64(s.uint(octet, 4)) / 1e3 }
	c := &g.CRS
	switch template {
	case 10:
		g.placeMercator(degrees(39), degrees(43), degrees(48), metres(65), metres(69))
		// Producers leave stray values in the orientation, which can only be from 0 to 90 degrees.
		orientation := degrees(61)
		return orientation > 0 && orientation <= 90 && !g.endsAt(degrees(52), degrees(56))
	case 20:
		c.Method, c.Lon0, c.Lat1 = geo.PolarStereographic, math.Remainder(degrees(52), 360), degrees(48)
		if s.uint(64, 1)&southPoleFlag != 0 {
			c.Lat1 = -math.Abs(c.Lat1)
		}
		g.spanMetres(degrees(39), degrees(43), metres(56), metres(60))
	case 30:
		c.Method, c.Lon0 = geo.LambertConformal2SP, math.Remainder(degrees(52), 360)
		c.Lat0, c.Lat1, c.Lat2 = degrees(48), degrees(66), degrees(70)
		if math.Abs(c.Lat0) >= 90 {
			c.Lat0 = c.Lat1
		}
		g.spanMetres(degrees(39), degrees(43), metres(56), metres(60))
	case 140:
		c.Method, c.Lat0, c.Lon0 = geo.LambertAzimuthal, degrees(47), math.Remainder(degrees(51), 360)
		g.spanMetres(degrees(39), degrees(43), metres(56), metres(60))
	default:
		c.Method = geo.Geographic
		if template == 40 || template == 41 {
			g.parallels = s.uint(68, 4)
		}
		if template == 1 || template == 41 {
			c.Method, c.Lat0, c.Lon0 = geo.RotatedPole, degrees(73), degrees(77)
			turned = s.int(81, 4) != 0 && !s.missing(81, 4)
		}
		g.spanInUnits(s, unitOfAngles(s))
	}
	return turned
}

// angleUnit is a number of degrees and its subdivisions.
type angleUnit struct{ basic, parts float64 }

var microdegree = angleUnit{1, 1e6}

func (u angleUnit) degrees(s section, octet int) float64 {
	return float64(s.int(octet, 4)) * u.basic / u.parts
}

// unitOfAngles returns the unit of a grid's corners. Either half of it may be left out, as zero or as missing.
func unitOfAngles(s section) angleUnit {
	unit := microdegree
	if isStated(s, 39) {
		unit.basic = float64(s.uint(39, 4))
	}
	if isStated(s, 43) {
		unit.parts = float64(s.uint(43, 4))
	}
	const pastThePole = 91
	if max(math.Abs(unit.degrees(s, 47)), math.Abs(unit.degrees(s, 56))) > pastThePole {
		return microdegree // the unit is a stray value
	}
	return unit
}

func isStated(s section, octet int) bool { return s.uint(octet, 4) != 0 && !s.missing(octet, 4) }

func (g *Grid) spanInUnits(s section, unit angleUnit) {
	g.spanDegrees(unit.degrees(s, 47), unit.degrees(s, 51), unit.degrees(s, 56), unit.degrees(s, 60))
}

// endsAt reports whether a position is within a cell of a projected grid's last point.
func (g *Grid) endsAt(lat, lon float64) bool {
	projection, _ := g.CRS.Projection()
	x, y := projection.Forward(lon, lat)
	cell := math.Hypot(g.X.Last-g.X.First, g.Y.Last-g.Y.First) / float64(max(g.Nx, g.Ny))
	return math.Hypot(x-g.X.Last, y-g.Y.Last) <= cell
}

// placeMercator picks a central meridian, which GRIB lacks, that keeps the grid in one piece.
func (g *Grid) placeMercator(lat, lon, trueScale, dx, dy float64) {
	g.CRS.Method, g.CRS.Lat1 = geo.Mercator2SP, trueScale
	g.spanMetres(lat, lon, dx, dy)
	projection, _ := g.CRS.Projection()
	if edge, _ := projection.Forward(180, 0); math.Abs(g.X.Last) > math.Abs(edge) {
		g.CRS.Lon0, _ = projection.Inverse((g.X.First+g.X.Last)/2, 0)
		g.CRS.Lon0 = math.Remainder(math.Round(g.CRS.Lon0), 360)
		g.spanMetres(lat, lon, dx, dy)
	}
}

// earth2 follows code table 3.2.
func earth2(s section) geo.Datum {
	shape := s.uint(15, 1)
	if datum, known := geo.KnownEllipsoid(map[int]int{4: 7019, 5: 7030, 9: 7001, 10: 7030}[shape]); known {
		return datum
	}
	metres := func(octet int) float64 { // producers confuse metres and kilometres
		length := s.scaled(octet)
		if length < 10_000 {
			return length * 1000
		}
		return length
	}
	switch {
	case shape == 0:
		return geo.Datum{Radius: 6367470}
	case shape == 1 && metres(16) > 0:
		return geo.Datum{Radius: metres(16)}
	case shape == 2:
		return geo.WithAxes(6378160, 6356775)
	case (shape == 3 || shape == 7) && metres(26) > 0 && metres(21) >= metres(26):
		return geo.WithAxes(metres(21), metres(26))
	case shape == 8:
		return geo.Datum{Radius: 6371200}
	}
	return geo.Datum{Radius: 6371229}
}

func parseGrid1(s section) (*Grid, error) {
	if err := s.need(32, "grid"); err != nil {
		return nil, err
	}
	degrees := func(octet int) float64 { return float64(s.int(octet, 3)) / 1e3 }
	metres := func(octet int) float64 { return float64(s.uint(octet, 3)) }
	kind, flags := s.uint(6, 1), s.uint(17, 1)
	g := &Grid{Nx: s.uint(7, 2), Ny: s.uint(9, 2)}
	g.scanning, g.GridRelative = s.uint(28, 1)&0xe0, flags&gridRelativeFlag != 0
	c := &g.CRS
	c.Datum.Radius = 6367470
	if flags&oblateEarthFlag != 0 {
		c.Datum = geo.WithAxes(6378160, 6356775)
	}
	switch kind {
	case 0:
		g.Kind, c.Method = "regular_ll", geo.Geographic
	case 4:
		g.Kind, c.Method, g.parallels = "regular_gg", geo.Geographic, s.uint(26, 2)
	case 10:
		g.Kind, c.Method, c.Lat0, c.Lon0 = "rotated_ll", geo.RotatedPole, degrees(33), degrees(36)
	case 14:
		g.Kind, c.Method, c.Lat0, c.Lon0 = "rotated_gg", geo.RotatedPole, degrees(33), degrees(36)
		g.parallels = s.uint(26, 2)
	case 1:
		g.Kind = "mercator"
		g.placeMercator(degrees(11), degrees(14), degrees(24), metres(29), metres(32))
		return g, s.need(34, "grid")
	case 3, 5:
		g.Kind, c.Method = "polar_stereographic", geo.PolarStereographic
		c.Lon0, c.Lat1 = math.Remainder(degrees(18), 360), 60
		if kind == 3 {
			g.Kind, c.Method = "lambert", geo.LambertConformal2SP
			c.Lat0, c.Lat1, c.Lat2 = degrees(29), degrees(29), degrees(32)
		} else if s.uint(27, 1)&southPoleFlag != 0 {
			c.Lat1 = -60
		}
		g.spanMetres(degrees(11), degrees(14), metres(21), metres(24))
		return g, nil
	default:
		g.Kind = fmt.Sprintf("type_%d", kind)
		return g.asList(max(1, g.Points()), s[5:32]), nil
	}
	g.spanDegrees(degrees(11), degrees(14), degrees(18), degrees(21))
	turned := c.Method == geo.RotatedPole && s.ibm(39) != 0
	if s.missing(7, 2) {
		at := max(1, s.uint(5, 1)) + 4*s.uint(4, 1) // the rows follow the vertical coordinates
		definition := fmt.Append(slices.Concat(s[5:32], s.octets(at, 2*g.Ny)), c.Lat0, c.Lon0)
		return g.asList(g.reduce(s, at, 2, turned), definition), nil
	}
	if turned {
		return g.asList(g.Points(), s[5:42]), nil
	}
	return g, nil
}
