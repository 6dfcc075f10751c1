package delimited

import (
	"strings"
	"testing"

	"github.com/firecube/firecube/ingestor/host"
)

// parseOptions reads options as they are typed, such as "decimal=comma header_row=2" or "--header-row 2".
func parseOptions(typed string) (options Options, err error) {
	if flag, ok := strings.CutPrefix(typed, "--"); ok {
		name, value, _ := strings.Cut(flag, " ")
		typed = strings.ReplaceAll(name, "-", "_") + "=" + value
	}
	values := map[string]any{}
	for setting := range strings.FieldsSeq(typed) {
		name, value, _ := strings.Cut(setting, "=")
		values[name] = value
	}
	if err := host.DecodeOptions("csv", values, &options); err != nil {
		return options, err
	}
	return options, options.Validate()
}

func TestNullValuesWorkByColumn(t *testing.T) {
	const buoy = "#YY MM mm WDIR WSPD PRES\n2022 1 99 999 99.0 9999.0\n2022 99 1 99 4.0 999.0\n"
	for typed, want := range map[string]string{
		`{"WDIR":999,"wspd":[99],"PRES":"9999"}`: "1|99 99|1 ∅|99 ∅|4 ∅|999",
		`{"mm":99}`:                              "1|99 ∅|1 999|99 99|4 9999|999",
		`[9999,{"WDIR":[99,999]}]`:               "1|99 99|1 ∅|∅ 99|4 ∅|999",
		`WDIR=999,wspd=99,PRES=9999`:             "1|99 99|1 ∅|99 ∅|4 ∅|999",
		`9999,<=1,WDIR=99,999`:                   "1|99 99|1 ∅|∅ 99|4 ∅|999",
		`999,9999`:                               "1|99 99|1 ∅|99 99|4 ∅|∅",
		`[999,"9999"]`:                           "1|99 99|1 ∅|99 99|4 ∅|∅",
		`0,4E0`:                                  "1|99 99|1 999|99 99|∅ 9999|999",
		`none`:                                   "1|99 99|1 999|99 99|4 9999|999",
	} {
		options, err := parseOptions("null_values=" + typed)
		if err != nil {
			t.Fatal(err)
		}
		_, values, err := columnsOf(buoy, options)
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, column := range values[1:] {
			got = append(got, strings.Join(column, "|"))
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s: got %v, want %s", typed, got, want)
		}
	}
}

func TestAnOptionRefusesAFormThatItDoesNotUse(t *testing.T) {
	for _, typed := range []string{
		`null_values={WDIR:999}`, `null_values={"a":{"b":1}}`, `null_values={"a":null}`, `null_values=[1`,
		`null_values=WDIR=`, `null_values=WDIR:999,PRES:9999`, `date_format={"d":"%d/%m/%Y"}`, `date_format=["%Y-%j"]`,
		`timezone={"t":"UTC"}`, `decimal={"a":"comma"}`, `delimiter=[";"]`, `encoding=["latin1"]`, `column_types=["int"]`,
		`column_types={"a":"integral"}`, `header_row=[1,2]`, `header_row=-1`, `skip_rows=1,2`, `skip_rows=-1`,
		`skip_rows=3 header_row=2`, `units_row=2`, `units_row=true header_row=0`, `repeated_hour=first`, `timestamp_columns=a`,
	} {
		name, _, _ := strings.Cut(typed, "=")
		_, err := parseOptions(typed)
		if err == nil || !strings.Contains(strings.ReplaceAll(err.Error(), "-", "_"), name) {
			t.Errorf("%s: got %v", typed, err)
		}
	}
}

// messagesOf returns the warnings and any error of a read.
func messagesOf(text string, options Options) (messages string) {
	source := sourceOf(text, options)
	source.Notice = func(message string) { messages += message + "\n" }
	if _, err := source.Records(); err != nil {
		messages += err.Error()
	}
	return messages
}

func TestAdviceLeadsToTheWholeTable(t *testing.T) {
	const lower = "a:utf8=x|y b:int64=1|2"
	const wordy = "id,a,b\nx,bad,lost\ny,1,2\n"
	miscounted := strings.Replace(icartt("0.1, 1"), "21, 1001", "22, 1001", 1)
	for _, e := range []struct {
		text, given string
		// advice is part of the message, and follow is what a user then sets, if that is more than the advice.
		advice, follow, want string
	}{
		{text: "Al,Rome\nBo,Oslo\n", advice: "--header-row 0", want: "column_1:utf8=Al|Bo column_2:utf8=Rome|Oslo"},
		{text: "Who,Where\nBo,Oslo\n", advice: "--header-row 1", want: "Who:utf8=Bo Where:utf8=Oslo"},
		{text: "al,rome\nBo,Oslo\n", advice: "--header-row 0", want: "column_1:utf8=al|Bo column_2:utf8=rome|Oslo"},
		{text: "Log,Hourly\nOrt,Pegel\nx,1\ny,2\n", advice: "--header-row 2", want: "Ort:utf8=x|y Pegel:int64=1|2"},
		{text: wordy, advice: "--units-row", follow: "units_row=true", want: "id:utf8[x]=y a:int64[bad]=1 b:int64[lost]=2"},
		{text: wordy, advice: "--units-row=false", follow: "units_row=false", want: "id:utf8=x|y a:utf8=bad|1 b:utf8=lost|2"},
		{text: "7,8\n1,2,3\n4,5,6\n", advice: "--skip-rows 1", want: "column_1:int64=1|4 column_2:int64=2|5 column_3:int64=3|6"},
		{text: "k,v\n1,2\n3,4\nsee\n\na,b\nx,1\ny,2\n", given: "header_row=1 delimiter=comma", advice: "--skip-rows",
			follow: "skip_rows=5", want: lower},
		{text: "s,lat,lon\nx,1,2\nt,u,v\n1,3,4\n2,5,6\n", advice: "--header-row", follow: "header_row=3",
			want: "t:int64=1|2 u:int64=3|5 v:int64=4|6"},
		{text: "name\nAl\nBo\nDoe, J\n", advice: "delimiter", follow: "delimiter=none", want: "name:utf8=Al|Bo|Doe, J"},
		{text: "<b>\nx\n", advice: "--delimiter and --header-row", follow: "delimiter=none header_row=1", want: "<b>:utf8=x"},
		{text: "-BEGIN HEADER-\nnote\na,b\nx,1\ny,2\n", advice: "--skip-rows", follow: "skip_rows=2", want: lower},
		{text: miscounted, advice: "--header-row", follow: "header_row=21", want: describe(icartt("0.1, 1"), Options{})},
		{text: "a,b,c\n1,2,3\n4,5\n", advice: "--short-rows fill", want: "a:int64=1|4 b:int64=2|5 c:int64=3|∅"},
		{text: "a,b\nx,1\n# of y,2\n", advice: "--hash-rows keep", want: "a:utf8=x|# of y b:int64=1|2"},
		{text: "a,b\nx,1\ny,2\n# of y,2\n", advice: "--hash-rows skip", want: lower},
		{text: "a,b\nx,1\ny,2\nTotal,3\n", advice: "--totals-row skip", want: lower},
		{text: "a,b\nx,1\nTotal,3\n", advice: "--totals-row keep", want: "a:utf8=x|Total b:int64=1|3"},
		{text: "a;b\nx;1,234\n", advice: "--decimal comma", want: "a:utf8=x b:float64=1.234"},
		{text: "a;b\nx;1,234\n", advice: "--decimal point", want: "a:utf8=x b:int64=1234"},
		{text: "v\n1\n2\n3,4\n", advice: "--decimal comma", want: "v:float64=1|2|3.4"},
		{text: "d,n\n03/04/2024,1\n", advice: "--date-format dmy", want: "d:date32=2024-04-03 n:int64=1"},
		{text: "d,n\n03/04/2024,1\n", advice: "--date-format mdy", want: "d:date32=2024-03-04 n:int64=1"},
		{text: "d,n\n24/04/13,1\n", advice: "%y/%m/%d", follow: "date_format=%y/%m/%d", want: "d:date32=2024-04-13 n:int64=1"},
		{text: "d,n\n13/04/2024,1\n04/13/2024,2\n", advice: "--column-types", follow: `column_types={"d":"text"}`,
			want: "d:utf8=13/04/2024|04/13/2024 n:int64=1|2"},
		{text: "a,b\nZ\xfcrich,1\n", advice: "--encoding windows-1252", want: "a:utf8=Zürich b:int64=1"},
		{text: "a\x00\n\x001\x00\n\x00", advice: "--encoding utf-16le", want: "a:int64=1"},
		{text: "\x00a\x00\n\x001\x00\n", advice: "--encoding utf-16be", want: "a:int64=1"},
		{text: "v,k\n1.5,1\nM,2\n", advice: "--null-values", follow: "null_values=M", want: "v:float64=1.5|∅ k:int64=1|2"},
		{text: "k,v\nRome,(3.03)\nOslo,0.07\n", advice: `"(3.03)" makes the column text`, follow: `column_types={"v":"text"}`,
			want: "k:utf8=Rome|Oslo v:utf8=(3.03)|0.07"},
		{text: "v,k\n1.5,1\nM,2\n", given: `column_types={"v":"float"}`, advice: "--null-values",
			follow: `column_types={"v":"float"} null_values=M`, want: "v:float64=1.5|∅ k:int64=1|2"},
		{text: "v,k\n02.245,1\n13.5,2\n", advice: "--column-types 'v=float'",
			follow: `decimal=point column_types={"v":"float"}`, want: "v:float64=2.245|13.5 k:int64=1|2"},
		{text: "v,k\n\"1013,2\",1\n", advice: "--decimal comma", want: "v:float64=1013.2 k:int64=1"},
		{text: "v,k\nNA,1\n", advice: "--column-types 'v=text'", follow: `column_types={"v":"text"}`, want: "v:utf8=NA k:int64=1"},
		{text: "t\n2023-10-29T02:30\n", given: "timezone=Europe/Berlin", advice: "--repeated-hour second",
			follow: "timezone=Europe/Berlin repeated_hour=second", want: "t:usZ=2023-10-29T01:30:00Z"},
		{text: "t\n2023-03-26T02:30\n", given: "timezone=Europe/Berlin", advice: "never changes to summer time",
			follow: "timezone=+01:00", want: "t:usZ=2023-03-26T01:30:00Z"},
		{text: "d,t\n2024-01-31,5\n", given: "timestamp_columns=d,t", advice: "t:hour", follow: "timestamp_columns=d,t:hour",
			want: "timestamp:us=2024-01-31T05:00:00"},
		{text: "d,t\n2024-01-31,05:00+01:00\n", given: "timestamp_columns=d,t", advice: "set --timezone",
			follow: "timestamp_columns=d,t timezone=UTC", want: "timestamp:usZ=2024-01-31T04:00:00Z"},
	} {
		given, err := parseOptions(e.given)
		if messages := messagesOf(e.text, given); err != nil || !strings.Contains(messages, e.advice) {
			t.Errorf("%q: got %v and %q, want %s", e.text, err, messages, e.advice)
		}
		if e.follow == "" {
			e.follow = e.advice
		}
		followed, err := parseOptions(e.follow)
		if got := describe(e.text, followed); err != nil || got != e.want {
			t.Errorf("%q with %s: got %v and %s, want %s", e.text, e.follow, err, got, e.want)
		}
	}
}

func TestAValueAndItsFlagStayText(t *testing.T) {
	check(t, []example{
		{name: "alone", text: "\"N\",\"SLP\"\n\"7\",\"10132,5\"\n\"7\",\"99999,9\"\n", want: "N:int64=7|7 SLP:utf8=10132,5|99999,9"},
		{name: "short, with quotes all over", text: "\"N\",\"MW1\"\n\"7\",\"50,1\"\n", want: "N:int64=7 MW1:utf8=50,1"},
		{name: "beside decimal commas", text: "t,p\n\"2,25\",\"1013,5\"\n", want: "t:float64=2.25 p:float64=1013.5"},
		{name: "between semicolons", text: "n;p\n7;1013,5\n", want: "n:int64=7 p:float64=1013.5"},
	})
}

func FuzzOptions(f *testing.F) {
	f.Add(`null_values={"a":[99,"M"]} date_format=%d/%m/%y timezone=+01:00 delimiter=; column_types={"a":"float"}`)
	f.Fuzz(func(t *testing.T, typed string) {
		options, err := parseOptions(typed)
		if err != nil {
			return
		}
		if _, values, err := columnsOf("a;b\n99;03/04/24\n", options); err == nil && len(values) > 0 && len(values[0]) > 2 {
			t.Errorf("%q makes %d rows of two lines", typed, len(values[0]))
		}
	})
}
