package page

import (
	"fmt"
	"image/color"
	"math"
	"slices"
	"strings"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/templates/cube/view"
)

// maxFlags is how many values can be told apart by their colours.
const maxFlags = 24

// flagColours gives each value that a flag has in some pictures a colour of its own.
type flagColours struct {
	values []float64
	Keys   []flagKey
}

// flagKey explains one colour.
type flagKey struct {
	Colour color.NRGBA
	Label  string
}

// newFlagColours reports false for a variable that is no flag, or has too many values.
func newFlagColours(v *ingestor.Variable, pictures [][]float64) (f flagColours, ok bool) {
	meanings := strings.Fields(v.Attrs.Text("flag_meanings"))
	declared, masks := view.FormOf(v.Type, v.Attrs).FlagValues(v.Attrs), cf.Numbers(v.Attrs, "flag_masks")
	if !cf.IsFlag(v.Attrs) {
		return f, false
	}
	for _, value := range slices.Concat(pictures...) {
		if at, known := slices.BinarySearch(f.values, value); !known && !math.IsNaN(value) {
			f.values = slices.Insert(f.values, at, value)
		}
		if len(f.values) > maxFlags {
			return f, false
		}
	}
	for i, value := range f.values {
		applying := strings.Join(meaningsOf(value, declared, masks, meanings), ", ")
		label := strings.TrimSpace(fmt.Sprint(value, " ", applying))
		f.Keys = append(f.Keys, flagKey{distinctColour(i), label})
	}
	return f, len(f.values) > 0
}

// meaningsOf returns those that apply to a value, as section 3.5 of the CF conventions has it.
func meaningsOf(value float64, declared, masks []float64, meanings []string) (applying []string) {
	for i, meaning := range meanings {
		own := value
		if i < len(masks) {
			own = float64(int64(value) & int64(masks[i]))
		}
		if i < len(declared) && own == declared[i] || len(declared) == 0 && i < len(masks) && own != 0 {
			applying = append(applying, strings.ReplaceAll(meaning, "_", " "))
		}
	}
	return applying
}

// distinctColour takes eight hues in turn, then lighter ones, and then darker ones.
func distinctColour(number int) color.NRGBA {
	hues := []color.NRGBA{
		{30, 110, 185, 255}, {240, 150, 20, 255}, {20, 160, 110, 255}, {205, 60, 45, 255},
		{150, 95, 190, 255}, {240, 225, 70, 255}, {90, 195, 225, 255}, {130, 90, 60, 255},
	}
	hue := hues[number%len(hues)]
	shade := func(part uint8) uint8 { return [3]uint8{part, part/2 + 127, part / 2}[number/len(hues)] }
	return color.NRGBA{shade(hue.R), shade(hue.G), shade(hue.B), 255}
}

func (f flagColours) shade(value float64) uint8 {
	if at, known := slices.BinarySearch(f.values, value); known {
		return uint8(missingShade + 1 + at)
	}
	return missingShade
}

func (f flagColours) palette() color.Palette {
	palette := color.Palette{color.NRGBA{}}
	for _, key := range f.Keys {
		palette = append(palette, key.Colour)
	}
	return palette
}
