package delimited

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/firecube/firecube/ingestor/pieces"
)

// tableOf returns a header and twelve rows, whose last values have a format that takes the row's number.
func tableOf(format string) string {
	text := "id,value\n"
	for row := 1; row <= 12; row++ {
		text += fmt.Sprintf("%d,"+format+"\n", row, row)
	}
	return text
}

func TestAValueOfAFixedFormatIsRefusedWhereverItIsCut(t *testing.T) {
	for format, whole := range map[string]string{
		"1013.%02d": "1011.75", "-%d.0": "-13.5", "1.%02de+00": "1.25e-03",
		"2024-01-%02d": "2024-01-13", "2024-01-01 %02d:00:00": "2024-01-01 13:00:00",
	} {
		for length := 1; length <= len(whole); length++ {
			last := whole[:length]
			_, _, err := columnsOf(tableOf(format)+"13,"+last, Options{})
			// A dash alone is also a word for a missing value.
			if isCut := last != whole && last != "-"; errors.Is(err, pieces.ErrCut) != isCut {
				t.Errorf("%s of %s: got %v", last, whole, err)
			}
		}
	}
}

func TestALastLineWithNoEnd(t *testing.T) {
	const warning, refusal = "may be cut; if so, --resume", "line 14 has no line end*--cut-row keep"
	fixed := tableOf("1013.%02d")
	for _, e := range []example{
		{name: "a whole value", text: fixed + "13,999.25"},
		{name: "a short value and a line end", text: fixed + "13,10\n"},
		{name: "a closed quote", text: fixed + `13,"10"`},
		{name: "a comment", text: fixed + "# 10"},
		{name: "a word for a missing value", text: fixed + "13,NA"},
		{name: "a declared missing value", text: fixed + "13,-1", options: Options{NullValues: []string{"-1"}}},
		{name: "a value that came before", text: fixed + "13,0\n14,0"},
		{name: "another word", text: "n,city\n1,Paris\n2,Rome"},
		{name: "a column that is left out", text: fixed + "13,10", options: Options{Columns: []string{"id"}}},
		{name: "the option", text: fixed + "13,10", options: Options{CutRow: "keep"}},
		{name: "no fixed decimals", text: tableOf("%d.5") + "13,14", want: warning},
		{name: "few rows", text: "a,b\n1,1.50\n2,3", want: warning},
		{name: "an integer", text: tableOf("10%02d") + "13,10", want: warning},
		{name: "an integer below many", text: "id,value\n" + strings.Repeat("1,120\n", 40) + "2,9", want: warning},
		{name: "a spreadsheet's decimals", text: "id,value\n" + strings.Repeat("1,1.25\n", 40) + "2,7.5", want: warning},
		{name: "zero", text: fixed + "13,0", want: warning},
		{name: "nines", text: fixed + "13,-999", want: warning},
		{name: "half a word", text: "n,city\n1,Paris\n2,Par", want: warning},
		{name: "no value", text: fixed + "13,", want: warning},
		{name: "a row that is filled", text: strings.ReplaceAll(fixed, "\n", ",x\n") + "13,10",
			options: Options{ShortRows: "fill"}, want: refusal},
		{name: "aligned columns", text: strings.ReplaceAll(fixed+"13,10", ",", "   "), want: refusal},
	} {
		got := messagesOf(e.text, e.options)
		for part := range strings.SplitSeq(e.want, "*") {
			if !strings.Contains(got, part) || e.want == "" && strings.Contains(got, "line end") {
				t.Errorf("%s: got %q, want %q", e.name, got, e.want)
			}
		}
	}
}

func TestAShortRowIsCutOnlyAtTheEndOfTheText(t *testing.T) {
	for end, isCut := range map[string]bool{"13": true, "13\n": false, "13\n14,1.14": false, "13,1,2": false} {
		_, _, err := columnsOf(tableOf("1.%02d")+end, Options{})
		if err == nil || errors.Is(err, pieces.ErrCut) != isCut {
			t.Errorf("%q: got %v", end, err)
		}
	}
}
