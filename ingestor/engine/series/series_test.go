package series

import (
	"strings"
	"testing"
	"time"
)

var now = time.Date(2024, 3, 2, 13, 30, 0, 0, time.UTC)

func expand(input string, values Values) (string, error) {
	p, err := Parse(input)
	if err != nil {
		return "", err
	}
	values.Now = now
	addresses, err := p.Expand(values)
	var all []string
	for _, address := range addresses {
		all = append(all, address.Location)
	}
	return strings.Join(all, " "), err
}

func during(start, end, step string) Values {
	values := Values{Options: Options{SeriesStart: start, SeriesEnd: end}}
	if step != "" {
		_ = values.SeriesStep.UnmarshalText([]byte(step))
	}
	return values
}

func TestAPatternGivesEachAddressOnce(t *testing.T) {
	forecast := during("2024-03-01T18", "2024-03-01T18", "")
	forecast.Steps, forecast.Members = "0-6/6", "[1, 2]"
	for _, test := range []struct {
		input  string
		values Values
		want   string
	}{
		{"{time:%Y%m%d}", during("2024-02-28", "", ""), "20240228 20240229 20240301 20240302"},
		{"{time:%d/%H}", during("2024-03-01T06", "2024-03-01", "6h"), "01/06 01/12 01/18"},
		{"{time:%d/%H}", during("-10h", "", "6h"), "02/00 02/06 02/12"},
		{"{time:%Y}/{time:%b}", during("2023-12", "2024-01", ""), "2023/Dec 2024/Jan"},
		{"{time:%m%d}", during("2023-01-31", "2023-03", "1mo"), "0131 0228 0331"},
		{"{time:%y%j}", during("2024-01-01", "2024-01-02", "6h"), "24001 24002"},
		{"{member:02}f{step:03}", forecast, "01f000 02f000 01f006 02f006"},
		{"{time:%H}_{valid_time:%d%H}", forecast, "18_0118 18_0200"},
		{`a%20{t,u}{09..10}?q={"a":1,"b":2}`, Values{}, `a%20t09?q={"a":1,"b":2} a%20t10?q={"a":1,"b":2} ` +
			`a%20u09?q={"a":1,"b":2} a%20u10?q={"a":1,"b":2}`},
	} {
		if got, err := expand(test.input, test.values); got != test.want || err != nil {
			t.Errorf("%s gives %q, %v", test.input, got, err)
		}
	}
}

func TestAFaultNamesItsMend(t *testing.T) {
	for _, test := range []struct {
		input  string
		values Values
		want   string
	}{
		{"{time:%Y}", Values{}, "--series-start 2024"},
		{"{time}", Values{}, "{time:%Y%m%d}"},
		{"{time:%Q}", Values{}, "%j"},
		{"{time:%Y}", during("2030", "", ""), "after --series-end"},
		{"{time:%Y%S}", during("2020", "", ""), "in parts"},
		{"{step}", Values{}, "--steps 0-48/3"},
		{"{step}", Values{Steps: "30m"}, "whole hours"},
		{"{step:x}", Values{}, "{step:03}"},
		{"{member}", Values{}, "--members 1-30"},
	} {
		if _, err := expand(test.input, test.values); err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%s gives %v", test.input, err)
		}
	}
}

func TestAListOutsideAURLStaysAGlob(t *testing.T) {
	for input, want := range map[string]bool{
		"s3://b/{a,b}/*.nc": false, "https://h/{a,b}.nc": true, "s3://b/{step}": true, "https://h/{id}": false,
	} {
		if Is(input) != want {
			t.Errorf("%s: %v", input, !want)
		}
	}
}

func FuzzPattern(f *testing.F) {
	f.Add("https://h/{time:%Y%m%d/%H}/{a,b}{1..3}f{step:03}", "2024-03-01", "0-6/3")
	f.Fuzz(func(t *testing.T, input, start, steps string) {
		values := during(start, "", "1y")
		values.Steps, values.Members = steps, "1"
		if got, err := expand(input, values); err == nil && !strings.Contains(input, "{") && got != input {
			t.Errorf("%q gives %q", input, got)
		}
	})
}
