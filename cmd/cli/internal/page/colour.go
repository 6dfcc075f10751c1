package page

import (
	"bytes"
	"encoding/base64"
	"html/template"
	"image"
	"image/color"
	"image/png"
	"math"
	"slices"
	"strconv"

	"github.com/firecube/firecube/cmd/cli/internal/inspect"
)

// The palette's entries.
const (
	missingShade = iota
	floorShade
	firstShade
	shades = 64
)

// Both ramps change steadily in lightness. Over a pale floor, more is darker.
var (
	rising = []color.NRGBA{
		{48, 24, 92, 255}, {54, 84, 148, 255}, {32, 144, 146, 255}, {96, 198, 104, 255}, {250, 232, 64, 255},
	}
	deepening = []color.NRGBA{
		{160, 216, 200, 255}, {60, 166, 196, 255}, {44, 92, 176, 255}, {112, 34, 140, 255}, {72, 4, 40, 255},
	}
)

// scale turns values into colours.
type scale struct {
	low, high   float64
	logarithmic bool
	// floor is the least value where much of the field has it, as a dry radar image does, or else NaN.
	floor       float64
	least, most float64
}

// newScale spans all but the outliers of some pictures' values. It reports false if all are missing.
func newScale(pictures [][]float64) (scale, bool) {
	s := scale{floor: math.NaN(), least: math.Inf(1), most: math.Inf(-1)}
	each := func(visit func(float64)) {
		for _, values := range pictures {
			for _, value := range values {
				if !math.IsNaN(value) && !math.IsInf(value, 0) {
					visit(value)
				}
			}
		}
	}
	count := 0
	each(func(value float64) { count, s.least, s.most = count+1, min(s.least, value), max(s.most, value) })
	var above []float64
	each(func(value float64) {
		if value > s.least {
			above = append(above, value)
		}
	})
	s.low, s.high = s.least, s.most
	if len(above) == 0 {
		return s, count > 0
	}
	floored := len(above) < count*7/10 && count >= 100
	above = inspect.Spread(above, 50_000)
	slices.Sort(above)
	quantile := func(share float64) float64 { return above[int(share*float64(len(above)-1))] }
	if low, high := quantile(0.005), quantile(0.995); floored {
		s.floor, s.low, s.high = s.least, low, high
	} else if high > low && count >= 1000 {
		s.low, s.high = low, high
	}
	// A field such as rain spans a wide range, and has most of its values near the low end.
	s.logarithmic = s.low > 0 && s.high > 30*s.low && quantile(0.5) < s.high/6
	if s.logarithmic {
		s.low = max(s.low, s.high/1e4)
	}
	return s, true
}

// fraction is how far along the ramp a value is.
func (s scale) fraction(value float64) float64 {
	switch {
	case s.high == s.low:
		return 0.5
	case value <= s.low:
		return 0
	case value >= s.high:
		return 1
	case s.logarithmic:
		return math.Log(value/s.low) / math.Log(s.high/s.low)
	}
	return (value/2 - s.low/2) / (s.high/2 - s.low/2)
}

func (s scale) shade(value float64) uint8 {
	switch {
	case math.IsNaN(value):
		return missingShade
	case value == s.floor:
		return floorShade
	}
	return firstShade + uint8(s.fraction(value)*(shades-1)+0.5)
}

func (s scale) palette() color.Palette {
	ramp, palette := deepening, color.Palette{color.NRGBA{}, color.NRGBA{250, 250, 246, 255}}
	if math.IsNaN(s.floor) {
		ramp = rising
	}
	for i := range shades {
		at := float64(i) / (shades - 1) * float64(len(ramp)-1)
		from, to := ramp[int(at)], ramp[min(int(at)+1, len(ramp)-1)]
		mix := func(a, b uint8) uint8 { return uint8(float64(a) + (float64(b)-float64(a))*(at-math.Floor(at))) }
		palette = append(palette, color.NRGBA{mix(from.R, to.R), mix(from.G, to.G), mix(from.B, to.B), 255})
	}
	return palette
}

// colouring is a way to show values.
type colouring interface {
	// shade returns an entry of the palette.
	shade(value float64) uint8
	palette() color.Palette
}

// paint returns rows of values as an image within the page.
func paint(c colouring, values []float64, width int) template.URL {
	pixels := make([]uint8, len(values))
	for i, value := range values {
		pixels[i] = c.shade(value)
	}
	return encode(c.palette(), pixels, width)
}

func encode(palette color.Palette, pixels []uint8, width int) template.URL {
	var file bytes.Buffer
	bounds := image.Rect(0, 0, width, len(pixels)/width)
	picture := &image.Paletted{Pix: pixels, Stride: width, Rect: bounds, Palette: palette}
	_ = png.Encode(&file, picture) // memory does not fail
	return template.URL("data:image/png;base64," + base64.StdEncoding.EncodeToString(file.Bytes()))
}

// legend explains a scale.
type legend struct {
	Bar          template.URL
	Ticks        []tick
	Floor, Range string
	// Clipped is set if some values lie past the ends of the bar.
	Clipped bool
}

func (s scale) legend() *legend {
	bar := make([]uint8, shades)
	for i := range bar {
		bar[i] = uint8(firstShade + i)
	}
	l := &legend{Bar: encode(s.palette(), bar, shades), Range: spell(s.least) + " to " + spell(s.most)}
	l.Clipped = s.high < s.most || s.low > s.least && math.IsNaN(s.floor)
	if !math.IsNaN(s.floor) {
		l.Floor = spell(s.floor)
	}
	for _, value := range s.ticks() {
		l.Ticks = append(l.Ticks, tick{100 * s.fraction(value), spell(value)})
	}
	return l
}

func (s scale) ticks() (values []float64) {
	if s.high == s.low {
		return []float64{s.low}
	}
	step := roundStep(s.high/7 - s.low/7)
	for i := range 10 {
		value := (math.Ceil(s.low/step) + float64(i)) * step
		if s.logarithmic { // The ticks are 1, 3, 10, 30 and so on, without the threes over a wide range.
			value = math.Pow(10, math.Floor(math.Log10(s.low))+float64(i/2)) * float64(1+2*(i%2))
			if i%2 == 1 && s.high > 1000*s.low {
				continue
			}
		}
		if value >= s.low && value <= s.high {
			values = append(values, value)
		}
	}
	return values
}

func spell(value float64) string { return strconv.FormatFloat(value, 'g', 6, 64) }
