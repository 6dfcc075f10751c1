package columns

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
)

func TestProseGivesWayBeforeFigures(t *testing.T) {
	rows := [][]string{{"t2m", "744x721x1440", "the air's temperature at a height of two metres over ground"}}
	want := [][]string{{"t2m", "744x721x1440", "the air's temperature"}, {"", "", "at a height of two…"}}
	if got := Fit(rows, 40, 2); !cmp.Equal(got, want) {
		t.Error(cmp.Diff(want, got))
	}
}

func TestAColumnGoesBeforeAWordIsBroken(t *testing.T) {
	rows := [][]string{{"NAME", "RATIO", "SHAPE"}, {"wind_speed", "2.3x", "744x721"}}
	want := [][]string{{"NAME", "SHAPE"}, {"wind_speed", "744x721"}}
	if got := Fit(rows, 20, 2, "RATIO", "SHAPE"); !cmp.Equal(got, want) {
		t.Error(cmp.Diff(want, got))
	}
}

func FuzzLinesFitAndLoseNothing(f *testing.F) {
	f.Add("a b", strings.Repeat("Zürich", 40), uint8(30))
	f.Add("", "  indented words ", uint8(0))
	f.Fuzz(func(t *testing.T, left, right string, extra uint8) {
		width, kept := int(extra)+2+Gap, ""
		for _, line := range Fit([][]string{{left, right}}, width, len(left+right)+1) {
			if kept += line[1]; utf8.RuneCountInString(line[0]+line[1])+Gap > width {
				t.Errorf("%q is wider than %d", line, width)
			}
		}
		if want := strings.ReplaceAll(string([]rune(right)), " ", ""); strings.ReplaceAll(kept, " ", "") != want {
			t.Errorf("%q became %q", right, kept)
		}
	})
}
