package page

import (
	"fmt"
	"math"

	"github.com/firecube/firecube/cmd/cli/internal/grid"
	"github.com/firecube/firecube/ingestor/geo"
)

// frame is the outline of a map.
type frame struct {
	Across, Up    ruler
	Width, Height int
	// Aspect is the width over the height, as shown.
	Aspect float64
}

// ruler is one side of a map. Unless it is measured it only counts cells.
type ruler struct {
	Name, units string
	kind        geo.Kind
	low, high   float64
	measured    bool
}

// tick is a label, some percent of the way along.
type tick struct {
	At    float64
	Label string
}

func newFrame(across, up ruler) frame {
	aspect := (across.high - across.low) / (up.high - up.low)
	if across.kind == geo.Longitude && up.kind == geo.Latitude && across.high-across.low < 300 {
		aspect *= max(math.Cos((up.low+up.high)/2*math.Pi/180), 0.2)
	}
	return frame{Across: across, Up: up, Aspect: min(max(aspect, 0.4), 5)}
}

// fit chooses the pixels: no more than the cells need, and at most side each way.
func (f *frame) fit(side, columns, rows int) {
	f.Width = max(min(columns, int(float64(side)*min(f.Aspect, 1))), 1)
	f.Height = max(min(rows, int(float64(side)/max(f.Aspect, 1))), 1)
}

func (r ruler) fraction(position float64) float64 { return (position - r.low) / (r.high - r.low) }

// Title names a ruler whose ticks do not explain themselves.
func (r ruler) Title() string {
	switch {
	case r.kind == geo.Longitude || r.kind == geo.Latitude:
		return ""
	case r.units != "":
		return fmt.Sprintf("%s (%s)", r.Name, r.units)
	}
	return r.Name
}

// Ticks are at round numbers.
func (r ruler) Ticks() (ticks []tick) {
	if !r.measured {
		return nil
	}
	step := r.tickStep()
	for i := range 8 {
		if position := (math.Ceil(r.low/step) + float64(i)) * step; position <= r.high {
			ticks = append(ticks, tick{100 * r.fraction(position), r.spell(position)})
		}
	}
	return ticks
}

func (r ruler) tickStep() float64 {
	rough := (r.high - r.low) / 6
	if isDegrees := r.kind == geo.Longitude || r.kind == geo.Latitude; isDegrees && rough > 20 {
		return 30 * math.Ceil(rough/31)
	}
	return roundStep(rough)
}

func (r ruler) spell(position float64) string {
	sides := map[geo.Kind]string{geo.Longitude: "WE", geo.Latitude: "SN"}[r.kind]
	if sides == "" {
		return fmt.Sprintf("%.8g", position)
	}
	degrees, side := grid.Wrap(position, -180), ""
	if degrees > 1e-9 {
		side = sides[1:]
	} else if degrees < -1e-9 && degrees > -180 {
		side = sides[:1]
	}
	return fmt.Sprintf("%.8g°%s", math.Round(math.Abs(degrees)*1e6)/1e6, side)
}

// roundStep returns the least of 1, 2 or 5 times a power of ten that is no less than rough.
func roundStep(rough float64) float64 {
	power := math.Pow(10, math.Floor(math.Log10(rough)))
	for _, factor := range []float64{1, 2, 5} {
		if factor*power >= rough {
			return factor * power
		}
	}
	return 10 * power
}
