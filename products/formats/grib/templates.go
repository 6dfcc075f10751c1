package grib

// productTemplate gives the first octet of each part of a product definition, or 0 if it has none.
// Its end is the first octet after the fixed part.
type productTemplate struct {
	process, level, ensemble, statistics, end int
}

// productTemplates are by their number in code table 4.0.
var productTemplates = map[int]productTemplate{
	0:   {12, 23, 0, 0, 35},
	1:   {12, 23, 35, 0, 38},
	2:   {12, 23, 0, 0, 37},
	5:   {12, 23, 0, 0, 48},
	6:   {12, 23, 0, 0, 36},
	7:   {12, 23, 0, 0, 35},
	8:   {12, 23, 0, 35, 59},
	9:   {12, 23, 0, 48, 72},
	10:  {12, 23, 0, 36, 60},
	11:  {12, 23, 35, 38, 62},
	12:  {12, 23, 0, 37, 61},
	15:  {12, 23, 0, 0, 38},
	30:  {12, 0, 0, 0, 15},
	31:  {12, 0, 0, 0, 15},
	32:  {12, 0, 0, 0, 24},
	40:  {14, 25, 0, 0, 37},
	41:  {14, 25, 37, 0, 40},
	42:  {14, 25, 0, 37, 61},
	43:  {14, 25, 37, 40, 64},
	45:  {25, 36, 48, 0, 51},
	46:  {25, 36, 0, 48, 72},
	48:  {36, 47, 0, 0, 59},
	49:  {36, 47, 59, 0, 62},
	50:  {25, 36, 0, 0, 48},
	55:  {18, 29, 0, 0, 41},
	59:  {18, 29, 41, 0, 44},
	60:  {12, 23, 35, 0, 45},
	61:  {12, 23, 35, 45, 69},
	62:  {18, 29, 0, 41, 65},
	63:  {18, 29, 41, 44, 68},
	70:  {17, 28, 0, 0, 40},
	71:  {17, 28, 40, 0, 43},
	72:  {17, 28, 0, 40, 64},
	73:  {17, 28, 40, 43, 67},
	76:  {15, 26, 0, 0, 38},
	77:  {15, 26, 38, 0, 41},
	78:  {15, 26, 0, 38, 62},
	79:  {15, 26, 38, 41, 65},
	80:  {37, 48, 0, 0, 60},
	81:  {37, 48, 60, 0, 63},
	84:  {26, 37, 49, 52, 76},
	85:  {25, 36, 48, 51, 75},
	86:  {12, 23, 0, 0, 39},
	87:  {12, 23, 0, 39, 63},
	103: {23, 34, 0, 0, 46},
	104: {23, 34, 46, 0, 49},
	105: {12, 23, 0, 35, 74},
	106: {12, 23, 59, 35, 77},
	107: {12, 23, 0, 35, 76},
	108: {23, 34, 0, 0, 46},
	109: {23, 34, 46, 0, 49},
	110: {23, 34, 0, 46, 70},
	111: {23, 34, 46, 49, 73},
	112: {12, 23, 0, 35, 87},
	117: {12, 23, 35, 0, 44},
	118: {12, 23, 35, 44, 68},
}

// gridTemplate gives the octets of a grid definition's resolution flags and scanning mode, and its length.
type gridTemplate struct {
	kind                    string
	flags, scanning, length int
}

// gridTemplates are by their number in code table 3.1.
var gridTemplates = map[int]gridTemplate{
	0:   {"regular_ll", 55, 72, 72},
	1:   {"rotated_ll", 55, 72, 84},
	10:  {"mercator", 47, 60, 72},
	20:  {"polar_stereographic", 47, 65, 65},
	30:  {"lambert", 47, 65, 73},
	40:  {"regular_gg", 55, 72, 72},
	41:  {"rotated_gg", 55, 72, 84},
	140: {"lambert_azimuthal_equal_area", 55, 64, 64},
}

// listedGrids name some of the other templates, whose points are read as a list.
var listedGrids = map[int]string{50: "sh", 90: "space_view", 101: "unstructured_grid", 150: "healpix"}
