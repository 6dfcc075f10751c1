package delimited

import (
	"strings"
	"testing"
)

func TestATableIsFoundBelowABlockOfMetadata(t *testing.T) {
	const seabass = "/begin_header\n/fields=z,chl\n/end_header\n1,0.5\n2,1.5\n"
	check(t, []example{
		{name: "ICARTT", text: "9, 1001\nDoe, Jane\nNASA\nOzone\n1, 1\nStart, seconds\n1\nR0: first\nStart, O3\n60, 31.5\n61, 32\n", want: "Start:int64=60|61 O3:float64=31.5|32"},
		{name: "BADC-CSV", text: "Conventions,G,BADC-CSV,1\ntitle,G,air\nsource,G,MIDAS\ndata\nday,id,lo,hi\n2024-01-02,5,1,2\n2024-01-03,5,3,4\nend data\n",
			want: "day:date32=2024-01-02|2024-01-03 id:int64=5|5 lo:int64=1|3 hi:int64=2|4"},
		{name: "BADC-CSV longer than the sample", text: "Conventions,G,BADC-CSV,1\n" + strings.Repeat("data_type,v,1\n", sampleRows) + "data\na,b\n1,2\n", want: "a:int64=1 b:int64=2"},
		{name: "PANGAEA", text: "/* DATA DESCRIPTION:\n" + strings.Repeat("\tLATITUDE: 1.5 * LONGITUDE: 2\n", 9) + "*/\na\tb\n1\t2\n", want: "a:int64=1 b:int64=2"},
		{name: "KNMI", text: "SOURCE: KNMI\nNote: moved\nDD = wind (north, east, south)\nFG = speed\n\n# STN,DD,FG\n\n  260,   ,  4\n  260, 90,  5\n", want: "STN:int64=260|260 DD:int64=∅|90 FG:int64=4|5"},
		{name: "TOA5 as wide as its first line", text: "TOA5,site,CR1000\nTIMESTAMP,RECORD,T\nTS,RN,Deg C\n,,Avg\n2024-01-02,1,2.5\n2024-01-03,2,3.5\n",
			want: "TIMESTAMP:date32[TS]=2024-01-02|2024-01-03 RECORD:int64[RN]=1|2 T:float64[Deg C]=2.5|3.5"},
		{name: "no header", text: seabass, options: Options{HeaderRow: new(0)}, want: "column_1:int64=1|2 column_2:float64=0.5|1.5"},
		{name: "SeaBASS", text: seabass, want: "z:int64=1|2 chl:float64=0.5|1.5"},
		{name: "a short first row is no note", text: "1,2\n3,4,5\n6,7,8\n", options: Options{HeaderRow: new(0)}, want: "error: line 1"},
		{name: "rows above notes are never dropped", text: "a,b\n1,2\noff\noff\noff\nc,d\n3,4\n5,6\n", want: "error: line 3"},
	})
}

func TestHeadersOfDataFrames(t *testing.T) {
	check(t, []example{
		{name: "R's row names", text: "\"a\" \"b\"\n\"1\" 1.5 \"x\"\n\"2\" 2.5 \"y\"\n", want: "column_1:int64=1|2 a:float64=1.5|2.5 b:utf8=x|y"},
		{name: "R's named rows", text: "\"mpg\"\n\"Fiat\"\t32.4\n\"Volvo\"\t21.4\n", want: "column_1:utf8=Fiat|Volvo mpg:float64=32.4|21.4"},
		{name: "a quoted title", text: "\"Depths\"\n\"id\",\"h\"\n\"a\",1\n\"b\",2\n", want: "id:utf8=a|b h:int64=1|2"},
		{name: "a pandas series", text: ",0\n0,1.5\n1,2.5\n", want: "column_1:int64=0|1 0:float64=1.5|2.5"},
		{name: "levels above an index of text", text: ",t,t\n,min,max\nsite,,\nBern,1,2\nOslo,3,4\n", want: "site:utf8=Bern|Oslo min:int64=1|3 max:int64=2|4"},
		{name: "levels above an index of two columns", text: ",,t\n,,max\nsite,year,\nBern,2020,2\n", want: "site:utf8=Bern year:int64=2020 t:int64=2"},
		{name: "a pivot table", text: ",p,p,t,t\nyear,2020,2021,2020,2021\nsite,,,,\nBern,1,2,3,4\n", want: "site:utf8=Bern p_2020:int64=1 p_2021:int64=2 t_2020:int64=3 t_2021:int64=4"},
		{name: "a repeated name above a row with no values", text: ",t,t\nBern,1,2\nRome,,\nOslo,3,4\n", want: "column_1:utf8=Bern|Rome|Oslo t:int64=1|∅|3 t_2:int64=2|∅|4"},
		{name: "units above a row with no values", text: ",t,p\n,degC,hPa\nBern,,\nOslo,1,2\n", want: "column_1:utf8=Bern|Oslo t:int64[degC]=∅|1 p:int64[hPa]=∅|2"},
		{name: "text above a row with no values", text: ",name,city\n,Ann,Bern\n,Bob,Oslo\nTotal,,\n", want: "column_1:utf8=∅|∅|Total name:utf8=Ann|Bob|∅ city:utf8=Bern|Oslo|∅"},
		{name: "one level above a row with no values", text: ",site,t\n0,a,1\n1,,\n2,b,3\n", want: "column_1:int64=0|1|2 site:utf8=a|∅|b t:int64=1|∅|3"},
		{name: "escaped quotes before blanks", text: `"note" "v"` + "\n" + `"1" "say \"hi\" now" 2` + "\n" + `"2" "a \"b\"" 3` + "\n", want: `column_1:int64=1|2 note:utf8=say "hi" now|a "b" v:int64=2|3`},
		{name: "an escaped quote before a comma", text: "v,note\n" + `1,"5\", long"` + "\n", want: `v:int64=1 note:utf8=5", long`},
		{name: "a backslash ends a quoted field", text: "id,path,note\n" + `1,"C:\",", a"` + "\n" + `2,"D:\",5" b` + "\n", want: `id:int64=1|2 path:utf8=C:\|D:\ note:utf8=, a|5" b`},
		{name: "escaped quotes and a last backslash", text: "path,n\n" + `"a \"x\" C:\",5` + "\n", want: `path:utf8=a "x" C:\ n:int64=5`},
		{name: "two levels of names", text: ",t,t\n,min,max\nday,,\n2024-01-02,1,2\n2024-01-03,3,4\n", want: "day:date32=2024-01-02|2024-01-03 min:int64=1|3 max:int64=2|4"},
		{name: "numbered columns with no index", text: "0,1,2\n1.5,2.5,3.5\n", want: "error: line 1*--header-row 0"},
		{name: "a matrix", text: ",400,410\n1,2.5,3.5\n2,4.5,5.5\n", want: "error: line 1*--header-row 0"},
		{name: "a column for each depth", text: "time,0.5,1\n2024-01-02,3,4\n2024-01-03,5,6\n", want: "time:date32=2024-01-02|2024-01-03 0.5:int64=3|5 1:int64=4|6"},
		{name: "names and depths", text: "time,rain,10,20\n2024-01-02,0,3,4\n", want: "time:date32=2024-01-02 rain:int64=0 10:int64=3 20:int64=4"},
		{name: "a missing value in one column", text: "v\n1\n\"\"\n\n3\n", want: "v:int64=1|∅|3"},
		{name: "an error in one column", text: "v\n1\n#N/A\n3\n", want: "v:int64=1|∅|3"},
	})
}

func TestTheRowBelowTheHeader(t *testing.T) {
	const twoRows = "Station,Air\nname,temperature\nParis,1.5\nRome,2.5\n"
	check(t, []example{
		{name: "a scale among units", text: "z,lat,sal\nm,degrees_north,1e-3\n1,3.5,35.1\n2,4.5,35.2\n", want: "z:int64[m]=1|2 lat:float64[degrees_north]=3.5|4.5 sal:float64[1e-3]=35.1|35.2"},
		{name: "RDB's formats are no units", text: "agency\tflow\n5s\t14n\nUSGS\t12\nUSGS\t13\n", want: "agency:utf8=USGS|USGS flow:int64=12|13"},
		{name: "units and no rows", text: "time,v\nUTC,m\n", want: "time:null[UTC]= v:null[m]="},
		{name: "one row of codes", text: "class,sex\nA,F\n", want: "class:utf8=A sex:utf8=F"},
		{name: "RDB with no rows", text: "agency\tflow\n5s\t14n\n", want: "agency:null= flow:null="},
		{name: "a logger with no rows and a rare statistic", text: "TOA5,site\nt,n,ET\nTS,RN,mm\n,,ETsz\n", want: "t:null[TS]= n:null[RN]= ET:null[mm]="},
		{name: "a logger of text with no units", text: "TOA5,site\nmsg,state\n,\nSmp,Smp\nstart,ok\nrun,ok\n", want: "msg:utf8=start|run state:utf8=ok|ok"},
		{name: "a logger with no rows and no times", text: "TOA5,site\nn,T\nRN,\n,Smp\n", want: "n:null[RN]= T:null="},
		{name: "a logger with no rows", text: "TOA5,site,CR1000\nt,n,T\nTS,RN,Volts\n,,Avg\n", want: "t:null[TS]= n:null[RN]= T:null[Volts]="},
		{name: "a logger with a dead sensor", text: "TOA5,site\nt,n,T\nTS,RN,Volts\n,,Avg\n2024-01-02,1,NAN\n", want: "t:date32[TS]=2024-01-02 n:int64[RN]=1 T:null[Volts]=∅"},
		{name: "aligned units with gaps", text: "yyyy  mm  tmax  rain\n          degC    mm\n1948   1   8.9  85.5\n", want: "yyyy:int64=1948 mm:int64=1 tmax:float64=8.9 rain:float64=85.5"},
		{name: "a second row of names", text: twoRows, want: "error: line 2*--units-row"},
		{name: "said to be data", text: twoRows, options: Options{UnitsRow: new(false)}, want: "Station:utf8=name|Paris|Rome Air:utf8=temperature|1.5|2.5"},
		{name: "a word beside a code", text: "id,h\ns1,broken\ns2,2\ns3,3\n", want: "id:utf8=s1|s2|s3 h:utf8=broken|2|3"},
		{name: "a word in one column", text: "id\nabc\n12\n13\n", want: "id:utf8=abc|12|13"},
		{name: "infinity", text: "id,h\na,inf\nb,2\nc,3\n", want: "id:utf8=a|b|c h:float64=+Inf|2|3"},
		{name: "limits of detection", text: "a,b,c\n<0.5,<0.1,<2\n1,2,3\n4,5,6\n", want: "a:utf8=<0.5|1|4 b:utf8=<0.1|2|5 c:utf8=<2|3|6"},
		{name: "a flag", text: "id,h\na,<0.5\nb,2\nc,3\n", want: "id:utf8=a|b|c h:utf8=<0.5|2|3"},
	})
}

func TestStationArchives(t *testing.T) {
	const aligned = "yyyy   tmax   rain    sun\n1948    8.9   85.5   10.5\n1949   17.9  126.5  100.5\n"
	check(t, []example{
		{name: "ISD's figures and flags", text: "TMP,SLP\n\"+0056,1\",\"10163,1\"\n\"-0022,5\",\"10164,5\"\n", want: "TMP:utf8=+0056,1|-0022,5 SLP:utf8=10163,1|10164,5"},
		{name: "NDBC's frequencies", text: "#YY MM DD hh .02\n2024 11 12 13 0.5\n", want: "YY:int64=2024 MM:int64=11 DD:int64=12 hh:int64=13 .02:float64=0.5"},
		{name: "RDB with two sites", text: "agency\tday\tflow\n5s\t10d\t14n\nUSGS\t2024-01-02\t12\n#\nagency\tday\tstage\n5s\t10d\t14n\nUSGS\t2024-01-02\t3\n", want: "error: line"},
		{name: "blank cells", text: aligned + "1950           1.5       \n",
			want: "yyyy:int64=1948|1949|1950 tmax:float64=8.9|17.9|∅ rain:float64=85.5|126.5|1.5 sun:float64=10.5|100.5|∅"},
		{name: "a remark", text: aligned + "1950    1.5    2.5    3.5  Provisional\n",
			want: "yyyy:int64=1948|1949|1950 tmax:float64=8.9|17.9|1.5 rain:float64=85.5|126.5|2.5 sun:utf8=10.5|100.5|3.5  Provisional"},
		{name: "a number too many", text: aligned + "1950    1.5    2.5    3.5    4.5\n", want: "error: line 4*5 fields"},
		{name: "cut short", text: aligned + "1950    1.5", want: "error: line 4*2 fields"},
		{name: "out of line", text: aligned + "1950 1.5 2.5             \n", want: "error: line 4*3 fields"},
	})
}
