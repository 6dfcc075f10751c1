package delimited

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/firecube/firecube/ingestor"
)

type textFile struct{ *strings.Reader }

func (textFile) Close() error { return nil }

func sourceOf(text string, options Options) Source {
	return Source{Open: func() (ingestor.File, error) { return textFile{strings.NewReader(text)}, nil }, Options: options}
}

// columnsOf reads a table into a heading, as name:type[units], and values for each column.
func columnsOf(text string, options Options) (headings []string, values [][]string, err error) {
	records, err := sourceOf(text, options).Records()
	if err != nil {
		return nil, nil, err
	}
	defer records.Release()
	for _, field := range records.Schema().Fields() {
		heading := field.Name + ":" + strings.NewReplacer("timestamp[", "", ", tz=UTC]", "Z", "]", "").Replace(fmt.Sprint(field.Type))
		if units, ok := field.Metadata.GetValue(ingestor.FieldUnits); ok {
			heading += "[" + units + "]"
		}
		headings, values = append(headings, heading), append(values, nil)
	}
	for records.Next() {
		for i, column := range records.RecordBatch().Columns() {
			for row := range column.Len() {
				values[i] = append(values[i], strings.Replace(column.ValueStr(row), array.NullValueStr, "∅", 1))
			}
		}
	}
	return headings, values, records.Err()
}

func describe(text string, options Options) string {
	headings, values, err := columnsOf(text, options)
	if err != nil {
		return "error: " + err.Error()
	}
	for i := range headings {
		headings[i] += "=" + strings.Join(values[i], "|")
	}
	return strings.Join(headings, " ")
}

type example struct {
	name, text string
	options    Options
	// want is the whole description or, after "error: ", parts of the message between stars.
	want string
}

func check(t *testing.T, examples []example) {
	t.Helper()
	for _, e := range examples {
		got := describe(e.text, e.options)
		matches := got == e.want
		if parts, isError := strings.CutPrefix(e.want, "error: "); isError {
			matches = strings.HasPrefix(got, "error: ")
			for part := range strings.SplitSeq(parts, "*") {
				matches = matches && strings.Contains(got, part)
			}
		}
		if !matches {
			t.Errorf("%s:\n got %.400s\nwant %s", e.name, got, e.want)
		}
	}
}

func TestFilesAsPeopleSaveThemGiveTheSameTable(t *testing.T) {
	const header, rows = "id,depth,n\n", "a,1.5,2\nb,-20.25,3\n"
	var examples []example
	for name, text := range map[string]string{
		"clean":                  header + rows,
		"byte-order mark":        "\ufeff" + header + rows,
		"UTF-16":                 "\xff\xfe" + strings.Join(strings.Split(header+rows, ""), "\x00") + "\x00",
		"CRLF":                   strings.ReplaceAll(header+rows, "\n", "\r\n"),
		"CR":                     strings.ReplaceAll(header+rows, "\n", "\r"),
		"doubled CR":             strings.ReplaceAll(header+rows, "\n", "\r\r\n"),
		"no last line end":       header + strings.TrimSpace(rows),
		"tabs":                   strings.ReplaceAll(header+rows, ",", "\t"),
		"bars":                   strings.ReplaceAll(header+rows, ",", "|"),
		"padding":                strings.ReplaceAll(header+rows, ",", " ,  "),
		"aligned":                "  id   depth n\n   a     1.5 2 \n   b  -20.25 3\n",
		"decimal commas":         "id;depth;n\na;1,5;2\nb;-20,25;3\n",
		"quoted decimal commas":  "id,depth,n\na,\"1,5\",2\nb,\"-20,25\",3\n",
		"aligned decimal commas": "id depth n\na 1,5 2\nb -20,25 3\n",
		"all quoted":             "\"id\",\"depth\",\"n\"\n\"a\", \"1.5\",\"2\"\n\"b\",\"-20.25\",\"3\"\n",
		"blank rows":             "\n" + header + "a,1.5,2\n\n  \n,,\n\"\",\"\",\"\"\nb,-20.25,3\n,,\n",
		"comments":               "# it's \"odd\n# a,b,c\n" + header + "a,1.5,2\n# x,y,z\nb,-20.25,3\n",
		"header in a comment":    "# about\n# id,depth,n\n#\n" + rows,
		"title":                  "Depths of the bay\n\n" + header + rows,
		"padded title":           "Depths,,\nExported,2024-01-01,\n,,\n" + header + rows,
		"group names":            ",Measured,\n" + header + rows,
		"Excel's hint":           "sep=;\n" + strings.ReplaceAll(header+rows, ",", ";"),
		"spare separators":       strings.ReplaceAll(header+rows, "\n", ",\n"),
		"spare in rows only":     header + strings.ReplaceAll(rows, "\n", ",\n"),
		"spare in header only":   "id,depth,n,\n" + rows,
		"footnotes":              header + rows + "\nSource: the harbour office\n",
		"code fence":             "```csv\n" + header + rows + "```\n",
		"joined files":           header + "a,1.5,2\n" + header + "b,-20.25,3\n",
		"joined with marks":      header + "a,1.5,2\n\ufeff" + header + "b,-20.25,3\n",
		"comments with %":        "% about\n% id,depth,n\n" + rows,
		"padding in quotes":      "id,depth,n\na,\"  1.5\",2\nb,\"-20.25 \",3\n",
		"a rule":                 "id depth n\n-- ----- -\na 1.5 2\nb -20.25 3\n",
		"typographic minus":      header + "a,1.5,2\nb,−20.25,3\n",
		"exponents":              header + "a,1.5e0,2\nb,-2.025E+01,+3\n",
	} {
		examples = append(examples, example{name: name, text: text, want: "id:utf8=a|b depth:float64=1.5|-20.25 n:int64=2|3"})
	}
	check(t, examples)
}

func TestTheTableIsFound(t *testing.T) {
	check(t, []example{
		{name: "units row", text: "t,h\nUTC,m\n2024-01-02 03:00,1\n", want: "t:usZ[UTC]=2024-01-02T03:00:00Z h:int64[m]=1"},
		{name: "units in brackets", text: "id,h\n,[m]\na,1\nb,2\n", want: "id:utf8=a|b h:int64[m]=1|2"},
		{name: "units in comments", text: "#YY MM WSPD\n#yr mo m/s\n2024 11 5.5\n", want: "YY:int64[yr]=2024 MM:int64[mo]=11 WSPD:float64[m/s]=5.5"},
		{name: "data logger", text: "TOA5,site\nTS1,REC,T\nTS,RN,Deg C\n,,Avg\n2024-01-02,1,2.5\n2024-01-03,2,3.5\n", want: "TS1:date32[TS]=2024-01-02|2024-01-03 REC:int64[RN]=1|2 T:float64[Deg C]=2.5|3.5"},
		{name: "a word beside a number is no unit", text: "id,h,n\na,broken,5\nb,2,6\nc,3,7\n", want: "id:utf8=a|b|c h:utf8=broken|2|3 n:int64=5|6|7"},
		{name: "a word for missing is no unit", text: "d,h\n1,m\n2,2\n3,m\n4,4\n5,5\n6,6\n", want: "d:int64=1|2|3|4|5|6 h:utf8=m|2|m|4|5|6"},
		{name: "keys and values above", text: "Station,Paris\nHeight,75\n\nday,h\n2024-01-02,1\n2024-01-03,2\n2024-01-04,3\n", want: "day:date32=2024-01-02|2024-01-03|2024-01-04 h:int64=1|2|3"},
		{name: "words first, after a blank line", text: "id,h\na,x\n\nb,y\nc,x\nd,x\ne,x\n" + strings.Repeat("f,1\n", 7), want: "id:utf8=a|b|c|d|e|f|f|f|f|f|f|f h:utf8=x|y|x|x|x|1|1|1|1|1|1|1"},
		{name: "no header", text: "1,2.5\n3,4.5\n", want: "column_1:int64=1|3 column_2:float64=2.5|4.5"},
		{name: "no header, and decimal commas", text: "1,5;2,25\n3,5;4,75\n", want: "column_1:float64=1.5|3.5 column_2:float64=2.25|4.75"},
		{name: "a column for each year", text: "land,2019,2020\nfr,1,2\nde,3,4\n", want: "land:utf8=fr|de 2019:int64=1|3 2020:int64=2|4"},
		{name: "no header, and a first row of NA", text: "NA,NA\n1,2\n3,4\n", want: "column_1:int64=∅|1|3 column_2:int64=∅|2|4"},
		{name: "rows with # kept", text: "what,n\na,1\n# of users,3\n", options: Options{HashRows: "keep"}, want: "what:utf8=a|# of users n:int64=1|3"},
		{name: "rows with # skipped", text: "what,n\na,1\n#b,3\n", options: Options{HashRows: "skip"}, want: "what:utf8=a n:int64=1"},
		{name: "short rows filled", text: "a,b,c\n1,2,x\n3\n4,5.5\n6,7,y\n", options: Options{ShortRows: "fill"}, want: "a:int64=1|3|4|6 b:float64=2|∅|5.5|7 c:utf8=x|∅|∅|y"},
		{name: "header only", text: "a,b\n", want: "a:null= b:null="},
		{name: "empty", text: "", want: ""},
		{name: "comments only", text: "# none today\n", want: ""},
		{name: "text only", text: "name,city\nAl,New York\nBo,Rome\n", want: "name:utf8=Al|Bo city:utf8=New York|Rome"},
		{name: "one column", text: "city\nNew York\nLa Paz\n", want: "city:utf8=New York|La Paz"},
		{name: "one column of times", text: "at\n2024-01-02 03:00\n2024-01-02 04:00\n", want: "at:us=2024-01-02T03:00:00|2024-01-02T04:00:00"},
		{name: "one column with decimal commas", text: "h\n1,5\n2,25\n", want: "h:float64=1.5|2.25"},
		{name: "aligned words", text: "city      h\nNew York  1\nRome      2\nLa Paz    3\n", want: "city:utf8=New York|Rome|La Paz h:int64=1|2|3"},
		{name: "repeated and absent names", text: ",a,a,b\n1,2,3,4\n", want: "column_1:int64=1 a:int64=2 a_2:int64=3 b:int64=4"},
		{name: "values that begin with #", text: "colour,n\n#ff0000,1\nred,2\n#N/A,3\n", want: "colour:utf8=#ff0000|red|#N/A n:int64=1|2|3"},
		{name: "quoted line breaks and quotes", text: "a,n\n\"x\r\n# \"\"y\"\",\",1\n5\" nail,2\n\"Big\" Ben,3\n", want: "a:utf8=x\n# \"y\",|5\" nail|\"Big\" Ben n:int64=1|2|3"},
		{name: "header_row", text: "a,b\n1,2\nc,d\n3,4\n", options: Options{HeaderRow: new(3)}, want: "c:int64=3 d:int64=4"},
		{name: "no header_row", text: "a,b\nc,d\n", options: Options{HeaderRow: new(0)}, want: "column_1:utf8=a|c column_2:utf8=b|d"},
		{name: "totals skipped", text: "a,n\nx,1\nTotal,1\n", options: Options{TotalsRow: "skip"}, want: "a:utf8=x n:int64=1"},
		{name: "columns", text: "a,b,c\n1,2,3\n", options: Options{Columns: []string{"C", "a"}}, want: "c:int64=3 a:int64=1"},
		{name: "encoding", text: "a,n\nZ\xfcrich,1\n", options: Options{Encoding: "latin1"}, want: "a:utf8=Zürich n:int64=1"},
		{name: "bad bytes in a comment", text: "# \xb0C\na,n\nx,1\n", want: "a:utf8=x n:int64=1"},
	})
}

func TestATypeHoldsEveryValue(t *testing.T) {
	column := func(values string) string { return "v;k\n" + strings.ReplaceAll(values, "|", ";1\n") + ";1\n" }
	var examples []example
	for _, e := range []struct {
		values, want string
		options      Options
	}{
		{values: "1|2|1.5", want: "float64=1|2|1.5"},
		{values: "35|0035|7", want: "utf8=35|0035|7"},
		{values: "9223372036854775807||-1", want: "int64=9223372036854775807|∅|-1"},
		{values: "9223372036854775808|1", want: "utf8=9223372036854775808|1"},
		{values: "9007199254740993|1.5", want: "utf8=9007199254740993|1.5"},
		{values: "1700000000.123456789|1.5", want: "utf8=1700000000.123456789|1.5"},
		{values: "1.000000000000000056e-01|0.30000000000000004", want: "float64=0.1|0.30000000000000004"},
		{values: "1E5|12e3|300", want: "utf8=1E5|12e3|300"},
		{values: "1E5|12e3|0.5", want: "float64=100000|12000|0.5"},
		{values: "1e5|1E+05|3", want: "float64=100000|100000|3"},
		{values: "1,5|#NV|#VALEUR!", want: "float64=1.5|∅|∅"},
		{values: "2024-01-31 23:00|2024-01-31 24:00|2024-02-01 01:00", want: "us=2024-01-31T23:00:00|2024-02-01T00:00:00|2024-02-01T01:00:00"},
		{values: "1e999|1", want: "utf8=1e999|1"},
		{values: "+4915112345678|1", want: "utf8=+4915112345678|1"},
		{values: "1|NA|-|NaN|-inf", want: "float64=1|∅|∅|∅|-Inf"},
		{values: "FR|NA|", want: "utf8=FR|NA|∅"},
		{values: "1,234.5|12,000", want: "float64=1234.5|12000"},
		{values: "1.234,5|12\u00a0000", want: "float64=1234.5|12000"},
		{values: "1.234|2.345", want: "float64=1.234|2.345"},
		{values: "1,234|2,345", options: Options{Decimal: "point"}, want: "int64=1234|2345"},
		{values: "TRUE|false", want: "bool=true|false"},
		{values: "2024-01-31|2024/2/1|3 Feb 2024|Feb 4, 2024", want: "date32=2024-01-31|2024-02-01|2024-02-03|2024-02-04"},
		{values: "03/04/2024|13/04/2024", want: "date32=2024-04-03|2024-04-13"},
		{values: "3/4/2024 1:05 PM|4/13/2024 12:00 AM", want: "us=2024-03-04T13:05:00|2024-04-13T00:00:00"},
		{values: "03.04.2024", want: "date32=2024-04-03"},
		{values: "03/04/2024", options: Options{DateFormat: "mdy"}, want: "date32=2024-03-04"},
		{values: "3/4/24|13/04/24", options: Options{DateFormat: "DD/MM/YY"}, want: "date32=2024-04-03|2024-04-13"},
		{values: "03/04/2024|soon", want: "utf8=03/04/2024|soon"},
		{values: "2023-02-28|2023-02-29", want: "utf8=2023-02-28|2023-02-29"},
		{values: "2024-01-31|2024-01-31T06:35:10.5", want: "us=2024-01-31T00:00:00|2024-01-31T06:35:10.5"},
		{values: "2024-01-31 00:00:00.123456789", want: "ns=2024-01-31T00:00:00.123456789"},
		{values: "2024-01-31 00:00-07:00|2024-01-31 01:00-07:00|2024-01-31 00:00+0530", want: "usZ=2024-01-31T07:00:00Z|2024-01-31T08:00:00Z|2024-01-30T18:30:00Z"},
		{values: "2024-01-31 12:00|2024-07-31 12:00", options: Options{Timezone: "Europe/Paris"}, want: "usZ=2024-01-31T11:00:00Z|2024-07-31T10:00:00Z"},
		{values: "2024-01-31 12:00|2024-01-31 13:00|2024-01-31T12:00Z", options: Options{Timezone: "+01:00"}, want: "usZ=2024-01-31T11:00:00Z|2024-01-31T12:00:00Z|2024-01-31T12:00:00Z"},
		{values: "-999|-999.0|-9990|1.5", options: Options{NullValues: []string{"-999"}}, want: "float64=∅|∅|-9990|1.5"},
		{values: "−3.03|-3.03|−3.5", options: Options{NullValues: []string{"-3.03"}}, want: "float64=∅|∅|-3.5"},
		{values: "−3.03|-3.03|−3.5", options: Options{NullValues: []string{"−3.03"}}, want: "float64=∅|∅|-3.5"},
		{values: "007|8.0", options: Options{ColumnTypes: map[string]string{"V": "int"}}, want: "int64=7|8"},
		{values: "1|NA", options: Options{ColumnTypes: map[string]string{"v": "text"}}, want: "utf8=1|NA"},
		{values: "20240131", options: Options{ColumnTypes: map[string]string{"v": "date"}}, want: "date32=2024-01-31"},
	} {
		ones := strings.Repeat("|1", strings.Count(e.values, "|"))
		examples = append(examples, example{e.values, column(e.values), e.options, "v:" + e.want + " k:int64=1" + ones})
	}
	check(t, examples)
}

func TestATimestampIsJoinedFromColumns(t *testing.T) {
	dateAndTime := Options{TimestampColumns: []string{"d", "t"}}
	check(t, []example{
		{"date and time", "n,d,t\n1,2024-01-31,08:16:39\n2,20240131,0035\n3,2024-01-31,24:00\n4,,1:00\n", dateAndTime,
			"n:int64=1|2|3|4 timestamp:us=2024-01-31T08:16:39|2024-01-31T00:35:00|2024-02-01T00:00:00|∅"},
		{"no leading zeros", "d,t\n2024-01-31,5\n2024-01-31,1145\n", dateAndTime, "timestamp:us=2024-01-31T00:05:00|2024-01-31T11:45:00"},
		{"hours or minutes", "d,t\n2024-01-31,5\n2024-01-31,11\n", dateAndTime, "error: line 2, column 't'"},
		{"in a zone", "d,t\n2024-01-31,8:16 PM\n", Options{TimestampColumns: []string{"d", "t"}, Timezone: "-05"}, "timestamp:usZ=2024-02-01T01:16:00Z"},
		{"year to hour", "y,m,d,h\n2024,01,31,06\n", Options{TimestampColumns: []string{"y", "m", "d", "h"}}, "timestamp:us=2024-01-31T06:00:00"},
		{"no such day", "y,m,d\n2023,2,29\n", Options{TimestampColumns: []string{"y", "m", "d"}}, "error: line 2*2023-02-29"},
		{"no time of day", "d,t\n2024-01-31,25:00\n", dateAndTime, "error: line 2, column 't'*25:00"},
	})
}

func TestDoubtsAndFaultsNameTheirLineAndTheWayOut(t *testing.T) {
	check(t, []example{
		{name: "too many fields", text: "a,b\n1,2\n3,4,5\n6,7\n", want: "error: line 3*3 fields"},
		{name: "too few fields", text: "a,b,c\n\"x\ny\",2,3\n3,4\n6,7,8\n", want: "error: line 4*2 fields"},
		{name: "a short first row", text: "a,b,c\n1,2\n3,4,5\n", want: "error: line 2*2 fields"},
		{name: "the only row is short", text: "a,b,c\n1,2\n", want: "error: line 2"},
		{name: "a long last row", text: "a,b\nx,1.5\ny,2,5\n", want: "error: line 3: *3 fields"},
		{name: "a comma in one column of text", text: "name\nAl\nBo\nDoe, J\n", want: "error: line 4*delimiter"},
		{name: "a comma in one column of numbers", text: "v\n1\n2\n3,4\n", want: "error: --decimal comma"},
		{name: "too wide", text: strings.Repeat("a,", MaxColumns) + "a\n", want: "error: columns*limit"},
		{name: "cut short", text: "a,b\nParis,2\nRo", want: "error: line 3*1 field"},
		{name: "cut short after a blank line", text: "a,b\n1,2\n\n3", want: "error: line 4"},
		{name: "every row is longer", text: "a,b\n1,2,3\n4,5,6\n", want: "error: line 1*line 2"},
		{name: "a note between rows", text: "a,b\n1,2\nsensor off\n3,4\n", want: "error: line 3"},
		{name: "a second table", text: "a,b\n1,2\n3,4\n5,6\n\nc,d,e\n1,2,3\n", want: "error: line"},
		{name: "a second header", text: "a,b\n1,2\n5,6\nb,a\n3,4\n", want: "error: line 4*second header"},
		{name: "a row or a comment", text: "what,n\nvisits,1\n# of users,3\nsales,5\n", want: "error: line 3*--hash-rows"},
		{name: "a first row with no numbers", text: "x,NA,\ny,2,3\nz,5,6\n", want: "error: line 1*--header-row 0"},
		{name: "a first row whose words recur", text: "Al,Rome\nBo,Rome\nCy,Rome\n", want: "error: line 1*--header-row 0"},
		{name: "two headers", text: "src,lat,lon\nx,1,2\nyear,ghi,dni\n2020,3,4\n2021,5,6\n2022,7,8\n", want: "error: lines 1 and 3*--header-row"},
		{name: "units or data", text: "id,a,b\nx,bad,lost\ny,1,2\nz,3,4\n", want: "error: line 2*--units-row"},
		{name: "a time with a blank between blanks", text: "at v\n2024-01-02 03:00 1.5\n", want: "error: line 1 has 2 fields"},
		{name: "header or row", text: "x,1,2\ny,3,4\n", want: "error: line 1*--header-row 0"},
		{name: "open quote", text: "a,b\n1,2\n\"x,3\n4,5\n", want: "error: line 3*quote"},
		{name: "day or month", text: "d,n\n03/04/2024,1\n05/04/2024,2\n", want: "error: column 'd'*03/04/2024*--date-format"},
		{name: "both orders", text: "d,n\n13/04/2024,1\n04/13/2024,2\n", want: "error: line 3, column 'd'*order"},
		{name: "short year", text: "d,n\n13/04/24,1\n", want: "error: column 'd'*--date-format"},
		{name: "decimals or thousands", text: "a;n\nx;1,234\n", want: "error: line 2, column 'n'*--decimal "},
		{name: "thousands points", text: "a;n\nx;12.000\ny;7\n", want: "error: line 2, column 'n'*--decimal "},
		{name: "totals", text: "a,n\nx,1\nTotal,1\n", want: "error: line 3*--totals-row"},
		{name: "bad bytes", text: "a,n\nx,1\nZ\xfcrich,1\n", want: "error: line 3, column 'a'*encoding"},
		{name: "bad bytes in the header", text: "T \xb0C,n\n1,1\n", want: "error: encoding"},
		{name: "bad bytes in another encoding", text: "a,n\nx\x81,1\n", options: Options{Encoding: "shift_jis"}, want: "error: line 2*encoding"},
		{name: "a workbook", text: "PK\x03\x04\x14\x00", want: "error: save it as CSV"},
		{name: "UTF-16 with no mark", text: "i\x00d\x00,\x00n\x00\n\x00", want: "error: encoding"},
		{name: "a web page", text: "<html>\n<p>Not found</p>\n", want: "error: no table"},
		{name: "the clocks change", text: "t,n\n2024-10-27 02:30,1\n", options: Options{Timezone: "Europe/Paris"}, want: "error: line 2*timezone"},
		{name: "not the forced type", text: "a,n\nx,1\ny,1.5\n", options: Options{ColumnTypes: map[string]string{"n": "int"}}, want: "error: line 3, column 'n'"},
		{name: "no such column", text: "depth,n\n1,1\n", options: Options{Columns: []string{"dept"}}, want: "error: did you mean 'depth'"},
	})
}

func TestEvidenceInALaterBlockCounts(t *testing.T) {
	const rows = 2 * blockSize / 20
	text := "n;late;d;note\r\n" + strings.Repeat("1;;03/04/2024;\"a\r\nb\"\r\n", rows) + "1,5;x;04/13/2024;c\r\n"
	headings, values, err := columnsOf(text, Options{})
	if got := strings.Join(headings, " "); err != nil || got != "n:float64 late:utf8 d:date32 note:utf8" {
		t.Fatalf("got %s, %v", got, err)
	}
	if len(values[0]) != rows+1 || values[0][rows] != "1.5" || values[2][0] != "2024-03-04" || values[3][rows-1] != "a\nb" {
		t.Errorf("%d rows, ending in %s, first dated %s", len(values[0]), values[0][len(values[0])-1], values[2][0])
	}
	check(t, []example{
		{name: "line of a late fault", text: text + "1;2\r\n", want: fmt.Sprintf("error: line %d:", 2*rows+3)},
		{name: "a late decimal comma", text: "a;b\n" + strings.Repeat("1.234;1234567890123\n", rows) + "1.234;2,5\n", want: "error: decimal=comma"},
	})
}

func TestNumbersAreThoseOfStrconv(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	text := "f,i\n"
	var floats, integers []string
	for range 20000 {
		value := random.NormFloat64() * math.Pow10(random.IntN(8))
		floats = append(floats, strconv.FormatFloat(value, 'f', random.IntN(9)-1, 64))
		integers = append(integers, strconv.FormatInt(int64(random.Uint64())>>random.IntN(64), 10))
	}
	var body strings.Builder
	for i := range floats {
		body.WriteString(floats[i] + "," + integers[i] + "\n")
	}
	_, values, err := columnsOf(text+body.String(), Options{})
	if err != nil {
		t.Fatal(err)
	}
	for i := range floats {
		want, _ := strconv.ParseFloat(floats[i], 64)
		if got, _ := strconv.ParseFloat(values[0][i], 64); got != want || values[1][i] != integers[i] {
			t.Fatalf("%s,%s was read as %s,%s", floats[i], integers[i], values[0][i], values[1][i])
		}
	}
}

func FuzzRecords(f *testing.F) {
	for _, seed := range []string{
		"a,b\n1,2.50\n\"x\n\"\"\",NA\n", "# c\nt;v\nUTC;m\n2024-01-02 03:04:05.5+01:00;1.234,5\n", "a  b\n 1  03/04/2024\n\nnote\n", "sep=|\r#a|b\r1|true|\r",
		"a   b  c\n1   2  3\n4   5  6\n7      8 x\n", "TOA5,x\nt,n,v\nTS,RN,m\n,,Avg\n1,2,3\n", "a\nb,c\nd\ne\n#f,g\n1,2\n3,4\n", "\"a\" \"b\"\n\"1\" 2 3\n", ",a,a\n,b,c\nday,,\n1,2,3\n4,5,6\n",
	} {
		f.Add(seed, byte(0))
	}
	for _, seed := range []string{
		icartt("0.1, 1"), "*GLOBAL*,a,b\nv,scale_factor,2f\n*END_METADATA*\nk,v\n1,2\n*END_DATA*\n",
		"/begin_header\n/missing=9\n/fields=a,b\n/units=m,s\n/end_header\n1 9\n", "a,b\n2023-10-29,02:30\n2023-10-29,230\n",
	} {
		f.Add(seed, byte(6))
		f.Add(seed, byte(0))
	}
	choices := []Options{{}, {HeaderRow: new(2)}, {ShortRows: "fill", HashRows: "keep"}, {HeaderRow: new(0), Delimiter: "spaces"}, {TimestampColumns: []string{"a", "b"}}, {Delimiter: ",", UnitsRow: new(true), DateFormat: "%d/%m/%y", Timezone: "UTC"},
		{TimestampColumns: []string{"a", "b"}, Timezone: "Europe/Berlin"}, {SkipRows: 1, NullValues: []string{`{"a": 1}`}}}
	f.Fuzz(func(t *testing.T, text string, choice byte) {
		headings, values, err := columnsOf(text, choices[int(choice)%len(choices)])
		for i := range headings {
			if err == nil && (len(values[i]) != len(values[0]) || len(values[i]) > len(text)) {
				t.Errorf("column %s has %d rows, and the first %d", headings[i], len(values[i]), len(values[0]))
			}
		}
	})
}
