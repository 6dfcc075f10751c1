package delimited

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

func TestUsualSplitsOfATime(t *testing.T) {
	var examples []example
	for _, e := range [][3]string{
		{"YYYYMMDD,HH\n20240101,1\n20240101,24", "", "2024-01-01T01:00:00|2024-01-02T00:00:00"},
		{"date,Hour Ending\n2024-01-01,01\n2024-12-31,24", "", "2024-01-01T01:00:00|2025-01-01T00:00:00"},
		{"date,Hour (PST)\n2024-01-01,0100\n2024-01-01,2400", "", "2024-01-01T01:00:00|2024-01-02T00:00:00"},
		{"d,t\n2024-01-31,5\n2024-01-31,11", "d,t:hour", "2024-01-31T05:00:00|2024-01-31T11:00:00"},
		{"d,t\n2024-01-31,5\n2024-01-31,11", "d,t:time", "2024-01-31T00:05:00|2024-01-31T00:11:00"},
		{"d,a,b\n31.01.2024,6,35", "", "2024-01-31T06:35:00"},
		{"d,a,b,c\n2024-01-31,6,35,10.5", "", "2024-01-31T06:35:10.5"},
		{"Year,DoY,Hour\n2024,366,0.5", "", "2024-12-31T00:30:00"},
		{"year,jday,hhmm\n2024,32,5", "", "2024-02-01T00:05:00"},
		{"year,n\n2024,3", "year,n:day_of_year", "2024-01-03T00:00:00"},
		{"year,month\n2024,3", "", "2024-03-01T00:00:00"},
		{"y,m,d,t\n2024,1,31,06:35", "", "2024-01-31T06:35:00"},
		{"y,m,d,t\n2024,1,31,635", "", "2024-01-31T06:35:00"},
		{"d,m,y\n31,1,2024", "d:day,m:month,y:year", "2024-01-31T00:00:00"},
		{"y,m,d\n2024,Jan,1\n2024,FEBRUARY,2", "", "2024-01-01T00:00:00|2024-02-02T00:00:00"},
		{"y,m\n2024,Jan-Mar", "", "error: line 2*no month"},
		{"y,m,d\n98,1,2\n00,1,2", "y:short_year,m,d", "1998-01-02T00:00:00|2000-01-02T00:00:00"},
		{"y,m,d\n98,1,2", "", "error: line 2*short_year"},
		{"year,doy\n2023,366", "", "error: line 2*impossible"},
		{"date,hour\n2024-01-01,25", "", "error: line 2, column 'hour'"},
		{"y,m,d\n2024,13,1", "", "error: line 2*impossible"},
	} {
		text, columns, want := e[0], e[1], e[2]
		if columns == "" {
			columns, _, _ = strings.Cut(text, "\n")
		}
		if !strings.HasPrefix(want, "error") {
			want = "timestamp:us=" + want
		}
		examples = append(examples, example{text, text, Options{TimestampColumns: strings.Split(columns, ",")}, want})
	}
	check(t, examples)
}

func TestTheOrderOfRowsSettlesARepeatedHour(t *testing.T) {
	var examples []example
	for _, e := range [][3]string{
		{"01:30 02:00 02:30 02:00 02:30 03:00", "", "23:30 00:00 00:30 01:00 01:30 02:00"},
		{"01:00 02:00 02:00 03:00", "", "23:00 00:00 01:00 02:00"},
		{"03:00 02:30 02:00 02:30 02:00 01:30", "", "02:00 01:30 01:00 00:30 00:00 23:30"},
		{"01:30 01:30 02:30 02:30 02:00 02:00", "", "23:30 23:30 00:30 00:30 01:00 01:00"},
		{"01:00 02:00 02:00 03:00 01:00 02:00 02:00 03:00", "", "23:00 00:00 01:00 02:00 23:00 00:00 01:00 02:00"},
		{"01:00 01:00 02:00 02:00 03:00 03:00", "", ""},
		{"01:00 02:00 02:00 02:30 02:30 03:00", "", ""},
		{"01:00 02:00 03:00", "", ""},
		{"01:00 02:00 03:00", "first", "23:00 00:00 02:00"},
		{"01:00 02:00 03:00", "second", "23:00 01:00 02:00"},
	} {
		var want []string
		for clock := range strings.FieldsSeq(e[2]) {
			want = append(want, fmt.Sprintf("2023-10-%dT%s:00Z", 29-oneIf(clock >= "23"), clock))
		}
		described := "timestamp:usZ=" + strings.Join(want, "|")
		if want == nil {
			described = "error: comes twice*--repeated-hour first"
		}
		whole, split := "timestamp\n", "date,time\n"
		for clock := range strings.FieldsSeq(e[0]) {
			whole, split = whole+"2023-10-29T"+clock+"\n", split+"2023-10-29,"+clock+"\n"
		}
		options := Options{Timezone: "Europe/Berlin", RepeatedHour: e[1]}
		examples = append(examples, example{e[0], whole, options, described})
		options.TimestampColumns = []string{"date", "time"}
		examples = append(examples, example{e[0] + " in two columns", split, options, described})
	}
	check(t, examples)
}

func TestARepeatedHourMayLieInSeveralBlocks(t *testing.T) {
	berlin, _ := time.LoadLocation("Europe/Berlin")
	start := time.Date(2023, 10, 28, 23, 0, 0, 0, time.UTC)
	var text strings.Builder
	text.WriteString("time,note\n")
	const seconds = 4 * 3600
	for i := range seconds {
		local := start.Add(time.Duration(i) * time.Second).In(berlin)
		text.WriteString(local.Format(time.DateTime) + "," + strings.Repeat("x", 150) + "\n")
	}
	_, values, err := columnsOf(text.String(), Options{Timezone: "Europe/Berlin"})
	if err != nil || len(values[0]) != seconds {
		t.Fatal(err)
	}
	for i, got := range values[0] {
		if want := start.Add(time.Duration(i) * time.Second).Format(time.RFC3339); got != want {
			t.Fatalf("row %d is %s, want %s", i, got, want)
		}
	}
}
