package delimited

import (
	"fmt"
	"strings"
	"testing"
)

// ames builds a header of format 1001 around its lines from the ninth on.
func ames(separator string, lines ...string) string {
	first := fmt.Sprintf("%d%s1001\n", 8+len(lines), separator)
	return first + "Doe, Jane\nLab\nInstrument\nCampaign\n1 1\n2024 01 31 2024 02 01\n0\n" + strings.Join(lines, "\n") + "\n"
}

func icartt(scales string) string {
	return ames(", ", "Start, seconds", "2", scales, "-9999, -99999", "NO, pptv, Nitric oxide (dry)", "O3, ppbv", "0", "5",
		"ULOD_FLAG: -7777", "ULOD_VALUE: N/A", "LLOD_FLAG: -8888", "LLOD_VALUE: 5", "Start, NO, O3") +
		"100, 3, 5\n101, -9999, -99999.0\n102, -8888, -7.777E+03\n103, -99999, -9999\n"
}

func TestWhatAHeaderDeclaresIsApplied(t *testing.T) {
	const start = "Start:int64[seconds]=100|101|102|103 "
	const ozone = " O3:int64[ppbv]=5|∅|∅|-9999"
	const scaled = start + "NO:float64[pptv]=0.3|∅|∅|-9999.9" + ozone
	plain := ames(" ", "Time (s) from midnight", "2", "0.1", "10", "999 99", "Air temperature (K)", "Ozone [ppb]", "0", "0")
	const plainWant = "Time:int64[s]=60|61 Air temperature:float64[K]=27.3|∅ Ozone:float64[ppb]=∅|40"
	const plainRows = "60 273 99\n61 999 4\n"
	long := []string{"t, s", "1", "2", "-9", "v, m", "0", "3001"}
	long = append(long, strings.Split(strings.Repeat("A comment, long enough to fill the head\n", 3000)+"t, v", "\n")...)
	check(t, []example{
		{"a comment in CDL", "# header_lines : 3\n# value:_FillValue : -9.99\nlat,value\n-9.99,-9.990\n1,2\n", Options{},
			"lat:float64=-9.99|1 value:int64=∅|2"},
		{name: "flags", text: icartt("1, 1"), want: start + "NO:int64[pptv]=3|∅|∅|-99999" + ozone},
		{name: "scale", text: icartt("0.1, 1"), want: scaled},
		{name: "scale with CRLF", text: strings.ReplaceAll(icartt("0.1, 1"), "\n", "\r\n"), want: scaled},
		{name: "scale with header_row", text: icartt("0.1, 1"), options: Options{HeaderRow: new(21)}, want: scaled},
		{name: "scale with skip_rows", text: icartt("0.1, 1"), options: Options{SkipRows: 20}, want: scaled},
		{name: "version 2", text: strings.Replace(icartt("0.1, 1"), "1001", "1001, V02_2016", 1), want: scaled},
		{name: "NASA Ames", text: plain + plainRows, want: plainWant},
		{name: "an archive's line above it", text: "DOE J. O3SONDE 31-JAN-2024\n" + plain + plainRows, want: plainWant},
		{name: "no rows", text: plain, want: "Time:null[s]= Air temperature:float64[K]= Ozone:float64[ppb]="},
		{name: "a long header", text: ames(",", long...) + "1,2\n2,-9\n", want: "t:int64[s]=1|2 v:float64[m]=4|∅"},
		{name: "rows over two lines", text: plain + "60 273\n99\n61 999\n4\n", want: "error: declares 3 columns"},
		{name: "several dimensions", text: strings.Replace(plain, "1001", "2110", 1) + plainRows, want: "error: 2110"},
		{name: "a scale too few", text: icartt("0.1"), want: "error: NASA Ames*mend"},
		{name: "a scale that is no number", text: icartt("x, 1"), want: "error: scale_factor*'NO'"},
		{name: "a table that begins alike", text: "20,1001\n21,1002\n22,1003\n",
			want: "column_1:int64=20|21|22 column_2:int64=1001|1002|1003"},
		{name: "BADC-CSV",
			text: "Conventions,G,BADC-CSV,1\nlong_name,b,Air,K\nscale_factor,b,10\nadd_offset,b,0.5\ndata\na,b\n1,2\nend data\n",
			want: "a:int64=1 b:float64[K]=20.5"},
		{name: "NCCSV",
			text: "*GLOBAL*,Conventions,\"CF-1.6, NCCSV-1.2\"\nship,*DATA_TYPE*,String\nsst,units,degree_C\n" +
				"sst,_FillValue,-99s\nsst,scale_factor,0.01f\n*END_METADATA*\nship,sst\nBell,1234\nBell,-99\n*END_DATA*\n",
			want: "ship:utf8=Bell|Bell sst:float64[degree_C]=12.34|∅"},
		{name: "SeaBASS",
			text: "/begin_header\n/missing=-999\n/below_detection_limit=-888\n/fields=z,chl\n/units=m,mg/m^3\n/end_header\n" +
				"1 0.5\n2 -888\n-999 1\n",
			want: "z:int64[m]=1|2|∅ chl:float64[mg/m^3]=0.5|∅|1"},
		{name: "TOACI1", text: "\"TOACI1\",\"Site\",\"Hourly\"\n\"TMSTAMP\",\"RECNBR\",\"Level\"\n\"2024-01-01\",0,1.5\n",
			want: "TMSTAMP:date32=2024-01-01 RECNBR:int64=0 Level:float64=1.5"},
	})
}
