package geo

// ellipsoids are the common ones, by EPSG code and by their names in PROJ.
var ellipsoids = []struct {
	code                      int
	proj, name                string
	radius, inverseFlattening float64
}{
	{7001, "airy", "Airy 1830", 6377563.396, 299.3249646},
	{7004, "bessel", "Bessel 1841", 6377397.155, 299.1528128},
	{7008, "clrk66", "Clarke 1866", 6378206.4, 294.978698213898},
	{7019, "GRS80", "GRS 1980", 6378137, 298.257222101},
	{7022, "intl", "International 1924", 6378388, 297},
	{7024, "krass", "Krassowsky 1940", 6378245, 298.3},
	{7030, "WGS84", "WGS 84", 6378137, 298.257223563},
	{7043, "WGS72", "WGS 72", 6378135, 298.26},
	{7052, "sphere", "Clarke 1866 Authalic Sphere", 6370997, 0},
}

// datums are the common geographic systems, by EPSG code.
var datums = []struct {
	code, ellipsoid int
	system, name    string
}{
	{4148, 7030, "Hartebeesthoek94", "Hartebeesthoek94"},
	{4167, 7019, "NZGD2000", "New_Zealand_Geodetic_Datum_2000"},
	{4230, 7022, "ED50", "European_Datum_1950"},
	{4258, 7019, "ETRS89", "European_Terrestrial_Reference_System_1989"},
	{4267, 7008, "NAD27", "North_American_Datum_1927"},
	{4269, 7019, "NAD83", "North_American_Datum_1983"},
	{4277, 7001, "OSGB36", "Ordnance_Survey_of_Great_Britain_1936"},
	{4283, 7019, "GDA94", "Geocentric_Datum_of_Australia_1994"},
	{4284, 7024, "Pulkovo 1942", "Pulkovo_1942"},
	{4289, 7004, "Amersfoort", "Amersfoort"},
	{4314, 7004, "DHDN", "Deutsches_Hauptdreiecksnetz"},
	{4322, 7043, "WGS 72", "World_Geodetic_System_1972"},
	{4326, 7030, "WGS 84", "WGS_1984"},
	{4617, 7019, "NAD83(CSRS)", "NAD83_Canadian_Spatial_Reference_System"},
	{4674, 7019, "SIRGAS 2000", "Sistema_de_Referencia_Geocentrico_para_las_AmericaS_2000"},
}

// KnownEllipsoid returns a datum with no name on the ellipsoid of that EPSG code.
func KnownEllipsoid(code int) (Datum, bool) {
	for _, e := range ellipsoids {
		if e.code == code {
			return Datum{Ellipsoid: e.name, Radius: e.radius, InverseFlattening: e.inverseFlattening}, true
		}
	}
	return Datum{}, false
}

// KnownDatum returns the geographic system of that EPSG code, if it is a common one.
func KnownDatum(code int) (Datum, bool) {
	for _, d := range datums {
		if d.code == code {
			datum, _ := KnownEllipsoid(d.ellipsoid)
			datum.EPSG, datum.System, datum.Name = code, d.system, d.name
			return datum, true
		}
	}
	return Datum{}, false
}
