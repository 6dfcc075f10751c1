package delimited

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

func TestNoRowIsTakenForAHeading(t *testing.T) {
	check(t, []example{
		{name: "a number in brackets", text: "station,t\nA,(3.03)\nB,0.07\nC,0.08\nD,0.09\n",
			want: "station:utf8=A|B|C|D t:utf8=(3.03)|0.07|0.08|0.09"},
		{name: "codes that are units too", text: "station,t\nA,K\nB,2\nC,3\n", want: "station:utf8=A|B|C t:utf8=K|2|3"},
		{name: "a title of the table's width", text: "Logger,Site,Hourly\nStamp,Record,Level\n2024-01-01,0,1.5\n",
			want: "error: line 2*--header-row 2"},
		{name: "text with no header", text: "Al,Rome\nBo,Paris\nCy,Oslo\n", want: "error: line 1*--header-row 0"},
		{name: "one column of text with no header", text: "Rome\nParis\n", want: "error: line 1*--header-row 0"},
		{name: "a usual name by chance", text: "foo,text\nbar,image\n", want: "error: line 1*--header-row 0"},
		{name: "years in every row", text: "Al,1950,2010\nBo,1960,2020\n", want: "error: line 1*--header-row 0"},
		{name: "a table of notes above", text: "Source,Lat,Lon,Zone\nNSRDB,1,2,3\nYear,Day,GHI,\n2020,1,5,\n2020,2,6,\n2020,3,7,\n",
			want: "error: lines 1 and 3*--header-row"},
		{name: "names with digits and no rows", text: "t2m,u10\n", want: "t2m:null= u10:null="},
		{name: "keys and values", text: "name,Al\ncity,Rome\n", want: "error: line 1*--header-row 0"},
		{name: "text with usual names", text: "Name,Habitat\nOak,Forest\n", want: "Name:utf8=Oak Habitat:utf8=Forest"},
		{name: "text unlike its header", text: "tree,habitat\nOak,Forest\n", want: "tree:utf8=Oak habitat:utf8=Forest"},
		{name: "a first row that begins with #", text: "#f00,1\nred,2\nred,3\n",
			want: "column_1:utf8=#f00|red|red column_2:int64=1|2|3"},
		{name: "words below a first row", text: "1,2\nx,y\n3,4\n5,6\n", want: "column_1:utf8=1|x|3|5 column_2:utf8=2|y|4|6"},
	})
}

func TestAFirstRowWithNoNumberIsNoHeader(t *testing.T) {
	const asks = "line 1 may be the header or a row"
	for _, e := range []example{
		{name: "blanks within values", want: asks,
			text: "Al\tSt. Gallen\t1\nBo\tNew York\t1\nCy\tSt. Gallen\t\nDi\tBern\t2\nEd\tRome\t0\nFi\tParis\t\nGa\tParis\t1\n"},
		{name: "a flag that recurs", text: "Al,T\nBo,1.5\nCy,T\nDi,2.5\nEd,3.5\n", want: asks},
		{name: "a flag that recurs in one column", text: "T\n1.5\nT\n2.5\n3.5\n", want: asks},
		{name: "a word for no value", text: "Al,trace\nBo,1.5\nCy,2.5\n", want: asks},
		{name: "a number with a flag", text: "Al,1.5E\nBo,1.5\nCy,2.5\n", want: asks},
		{name: "a place that recurs", text: "Rome,off\nOslo,1.5\nRome,2.5\n", want: asks},
		{name: "a code like those below", text: "st_7,off\nst_8,1.5\nst_9,2.5\n", want: asks},
		{name: "an empty first value", text: ",Rome\n7,Oslo\n,Bern\n2,Graz\n4,Riga\n", want: asks},
		{name: "an empty first value and a zero", text: ",0\n7,1\n3,5\n", want: asks},
		{name: "numbers that may be years", text: "Rome,1800,2100\nOslo,900,1500\n", want: asks},
		{name: "a name that may be a flag", text: "Ort,T\nOslo,1.5\nRome,2.5\n", want: asks},
		{name: "a flag that does not recur", text: "Al,M\nBo,1.5\nCy,2.5\n", want: asks},
		{name: "a flag that is most of a column", text: "M\n6\nM\n", want: asks},
		{name: "one word again and again", text: "Rome\nRome\nRome\n", want: asks},
		{name: "a padded title", text: "Report,,\n1,2,3\n4,5,6\n", want: asks},
		{name: "two flags", text: "M,T\n1,1.5\n2,2.5\n", want: asks},
		{name: "a model and its error", text: "model,error\nlinear,1.5\ncubic,2.5\n", want: "taken for the header"},
		{name: "numbered names above codes", text: "col1,col2\na1,1\na2,2\n"},
		{name: "a name with a digit above codes", text: "md5,size\n8a1f,1\n90bc,2\n"},
		{name: "depths", text: "Probe,5m,10m\n" + strings.Repeat("A,1,2\n", 5), want: "taken for the header"},
		{name: "uneven years", text: "Land,1990,2000,2005\n" + strings.Repeat("A,1,2,3\n", 5), want: "taken for the header"},
		{name: "years above their like", text: "Rome,1800,2100\n" + strings.Repeat("A,900,1500\n", 5), want: asks},
		{name: "an index of times", text: ",0\n2024-01-01,1.5\n2024-01-02,2.5\n"},
		{name: "a usual name beside it", text: "station,T\nOslo,1.5\nRome,2.5\n"},
		{name: "a flag that is a name", text: "x,error\n1,1.5\n2,2.5\n"},
		{name: "a name above flags", text: "Ort,Regen\nOslo,1.5\nRome,T\nBern,2.5\nGraz,3.5\n"},
		{name: "an index", text: ",Ort\n0,Oslo\n1,Rome\n"},
		{name: "years", text: "Land,2000,2010,2020\nItaly,1,2,3\nPeru,4,5,6\n"},
		{name: "joined files", text: "Ort,Regen\nOslo,1\n\ufeffOrt,Regen\nRome,2\nBern,3\n"},
		{name: "joined files of one column", text: "rain\n1\n2\nrain\n3\n4\n"},
	} {
		got := messagesOf(e.text, e.options)
		if !strings.Contains(got, e.want) || e.want == "" && strings.Contains(got, "header") {
			t.Errorf("%s: got %q, want %q", e.name, got, e.want)
		}
	}
}

func TestNotesAroundATableWithNoHeader(t *testing.T) {
	const rows = "1999,1,?9?9,1.5,7\n1999,2,?9?9,2.5,8\n"
	const want = "column_1:int64=1999|1999 column_2:int64=1|2 column_3:utf8=?9?9|?9?9 column_4:float64=1.5|2.5 " +
		"column_5:int64=7|8"
	textual := func(s string) string { return strings.ReplaceAll(s, "?9?9", "A7B7") }
	check(t, []example{
		{name: "lines of keys", text: textual("LOCATION,Town,36.1\nDESIGN,1,2,3,4,5,6,7\nPERIODS,1\n" + rows), want: textual(want)},
		{name: "a place", text: textual(" Barrow\n 71.3 m\n" + strings.ReplaceAll(rows, ",", " ")), want: textual(want)},
		{name: "a cut first row", text: "1.5,7\n" + rows, want: "error: line 1*--skip-rows 1"},
		{name: "skip_rows", text: textual("1.5,7\n" + rows), options: Options{SkipRows: 1}, want: textual(want)},
		{name: "skip_rows past the end", text: rows, options: Options{SkipRows: 3}, want: "error: --skip-rows"},
	})
}

func TestALineThatMarksTheEndIsNoRow(t *testing.T) {
	var examples []example
	for _, mark := range []string{"END_DATA", "*END_DATA*", "*END_DATA*,", "end data", "END OF FILE", "*END*"} {
		examples = append(examples,
			example{name: mark, text: "id,n\na,1\nb,2\n" + mark + "\n", want: "id:utf8=a|b n:int64=1|2"},
			example{name: mark, text: "id,n\na,1\nb,2\n" + mark + "\n", options: Options{ShortRows: "fill"},
				want: "id:utf8=a|b n:int64=1|2"})
	}
	check(t, append(examples,
		example{name: "one column", text: "n\n1\n2\n3\nEND_DATA\n", want: "n:int64=1|2|3"},
		example{name: "rows below it", text: "id,n\na,1\nEND_DATA\nb,2\n", want: "error: line 3"}))
}

func TestZeroBytesAreRefused(t *testing.T) {
	zeros := strings.Repeat("\x00", 4096)
	check(t, []example{
		{name: "in the last value", text: "a,b\n1,102" + zeros, want: "error: line 2 has zero bytes*padded"},
		{name: "after the last row", text: "a,b\n1,2\n" + zeros, want: "error: line 3 has zero bytes"},
		{name: "one at the end", text: "a,b\n1,102\x00", want: "error: line 2 has zero bytes"},
		{name: "a few behind a value", text: "id,b\nx\x00\x00,1\n", want: "id:utf8=x b:int64=1"},
		{name: "nothing else", text: zeros, want: "error: line 1 has zero bytes"},
		{name: "a late hole", text: "a,b\n" + strings.Repeat("1,2\n", blockSize) + zeros + "3,4\n",
			want: fmt.Sprintf("error: line %d has zero bytes", blockSize+2)},
	})
}

// randomTable returns a file as people might save it, and the number of its rows.
func randomTable(random *rand.Rand) (text string, rows int) {
	pick := func(values ...string) string { return values[random.IntN(len(values))] }
	sometimes := func() bool { return random.IntN(4) == 0 }
	kinds := []struct {
		name, units string
		value       func() string
	}{
		{pick("time", "Datum", "obs"), pick("UTC", ""), func() string { return fmt.Sprintf("2024-01-%02d", 1+random.IntN(28)) }},
		{pick("station", "Ort", "stn"), "", func() string { return pick("Rome", "Paris", "Oslo", "Bern", "Riga", "Graz") }},
		{pick("id", "Tag", "ref"), "", func() string { return fmt.Sprintf("%s%d", pick("A", "s"), random.IntN(99)) }},
		{pick("T", "temp", "Air"), pick("degC", "K"), func() string { return fmt.Sprintf("%.2f", random.NormFloat64()*9) }},
		{pick("p", "level", "Pegel"), pick("hPa", "m"), func() string { return fmt.Sprint(random.IntN(999)) }},
		{pick("rh", "wind"), pick("%", "m/s"), func() string { return pick("1.5", "22", "3.25", "4", "5", "6", "NA", "M") }},
	}
	random.Shuffle(len(kinds), func(i, j int) { kinds[i], kinds[j] = kinds[j], kinds[i] })
	kinds = kinds[:1+random.IntN(len(kinds))]
	delimiter := pick(",", ",", ";", "\t", " ")
	line := func(cell func(column int) string) string {
		cells := make([]string, len(kinds))
		for i := range cells {
			cells[i] = cell(i)
		}
		return strings.Join(cells, delimiter) + "\n"
	}
	if sometimes() && len(kinds) > 1 {
		text = pick("# A comment\n", "Levels of the river in the last year\n", "Levels, daily\n\n", "Site: 12\nHeight: 75 m\n\n")
	}
	if !sometimes() {
		text += pick("", "", "", "# ") + line(func(i int) string { return kinds[i].name })
		if units := line(func(i int) string { return kinds[i].units }); sometimes() && !strings.Contains(text, "#") {
			text += units
		}
	}
	rows = 3 + random.IntN(20)
	for range rows {
		text += line(func(i int) string { return kinds[i].value() })
	}
	return text, rows
}

func TestNoRowIsLost(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	read := 0
	const tables = 3000
	for range tables {
		text, rows := randomTable(random)
		_, values, err := columnsOf(text, Options{})
		if err != nil {
			continue
		}
		if read++; len(values[0]) < rows {
			t.Errorf("%d of %d rows were read from\n%s", len(values[0]), rows, text)
		}
	}
	if read < tables*3/4 {
		t.Errorf("only %d of %d tables were read", read, tables)
	}
}
