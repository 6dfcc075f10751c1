package page

import (
	"context"
	"fmt"
	"html/template"
	"math"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/firecube/firecube/cmd/cli/internal/grid"
	"github.com/firecube/firecube/cmd/cli/internal/inspect"
	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/ingestor/engine/contract"
	"github.com/firecube/firecube/ingestor/geo"
)

// The maps share readBytes of decoding and pagePixels.
const (
	maxMaps    = 200
	maxSteps   = 8
	maxSide    = 800
	readBytes  = 1 << 30
	pagePixels = 16 << 20
	// drawnAtOnce hides a remote store's latency.
	drawnAtOnce = 4
)

// figure is one map.
type figure struct {
	Name, Description, Units string
	frame
	Steps []step
	// A map has either a Legend or Flags.
	Legend    *legend
	Flags     []flagKey
	Graticule []graticuleLine
	// Points is set where most of the map is empty, and not missing.
	Points bool
	Notes  []string
}

type step struct {
	Label string
	Image template.URL
}

// Last is the step that is shown first.
func (f *figure) Last() int { return len(f.Steps) - 1 }

// drawMaps also returns how many variables it left out.
func drawMaps(ctx context.Context, report *inspect.Report) (figures []*figure, undrawn int, err error) {
	if len(report.Places) > 0 {
		return []*figure{drawPlaces(report)}, 0, nil
	}
	var planes []*plane
	for _, v := range report.Variables {
		timeDim, _ := report.TimeAxis(v)
		if p, gridded := planeOf(v, timeDim); gridded {
			planes = append(planes, p)
		}
	}
	figures = make([]*figure, min(len(planes), maxMaps))
	err = contract.Parallel(ctx, drawnAtOnce, len(figures), func(_, i int) error {
		p := planes[i]
		f := &figure{Name: p.Name, Description: p.Description, Units: p.Units, Points: p.x == p.y}
		if err := f.draw(report, p, len(figures)); err != nil {
			f.Steps, f.Notes = nil, []string{fmt.Sprintf("It cannot be drawn: %v", err)}
		}
		figures[i] = f
		return nil
	})
	return figures, len(planes) - len(figures), err
}

func (f *figure) draw(report *inspect.Report, p *plane, among int) error {
	budget := min(max(readBytes/among, 16<<20), readBytes/2)
	// A whole picture is worth more than several steps.
	if p.narrow(2 * budget) {
		const note = "Only the middle %d by %d cells are drawn, since the whole would take too long to read."
		f.Notes = append(f.Notes, fmt.Sprintf(note, p.window.Shape[p.x], p.window.Shape[p.y]))
	}
	along, indexes := p.slider(report)
	indexes = inspect.Spread(indexes, min(max(2*budget/p.cost(), 1), maxSteps))
	if len(indexes) == 0 {
		f.Notes = append(f.Notes, "No step holds data yet.")
		return nil
	}
	r, err := p.rasterize(min(max(int(math.Sqrt(float64(pagePixels/among/len(indexes)))), 128), maxSide))
	if err != nil {
		return err
	}
	f.frame = r.frame
	if r.note != "" {
		f.Notes = append(f.Notes, r.note)
	}
	pictures := make([][]float64, len(indexes))
	for i, index := range indexes {
		start, label := p.position(report, along, index)
		if pictures[i], err = r.read(p.Source, start); err != nil {
			return err
		}
		f.Steps = append(f.Steps, step{Label: label})
	}
	colours := f.chooseColours(p.Source, pictures)
	for i, values := range pictures {
		f.Steps[i].Image = paint(colours, values, r.Width)
	}
	f.Graticule = p.graticule(f.frame)
	return nil
}

// chooseColours also gives the figure what explains them.
func (f *figure) chooseColours(v *ingestor.Variable, pictures [][]float64) colouring {
	if flags, isFlag := newFlagColours(v, pictures); isFlag {
		f.Flags = flags.Keys
		return flags
	}
	colours, hasValues := newScale(pictures)
	if hasValues {
		f.Legend = colours.legend()
	} else {
		f.Notes = append(f.Notes, "Every value that is drawn is missing.")
	}
	return colours
}

func (r *raster) read(v *ingestor.Variable, start int) ([]float64, error) {
	offsets := slices.Clone(r.offsets)
	for i, offset := range offsets {
		if offset >= 0 {
			offsets[i] += start
		}
	}
	return grid.Pick(v, offsets)
}

// slider chooses what to step through: time or, with one time only, a dimension such as level or band.
func (p *plane) slider(report *inspect.Report) (d int, indexes []int) {
	timeDim, held := report.TimeAxis(p.Variable)
	if timeDim >= 0 && len(held) != 1 {
		return timeDim, held
	}
	for d, length := range p.Shape {
		if d != timeDim && d != p.x && d != p.y && length > 1 {
			return d, p.indexAxis(d, false).indexes
		}
	}
	return -1, []int{0}
}

// position returns the offset of the plane at an index along a dimension, and names it.
func (p *plane) position(report *inspect.Report, along, index int) (offset int, label string) {
	timeDim, held := report.TimeAxis(p.Variable)
	var words []string
	for d, stride := range ingestor.Strides(p.Shape, 1) {
		at := 0
		switch d {
		case p.x, p.y:
			continue
		case along:
			at = index
		case timeDim:
			at = held[0]
		}
		offset, words = offset+at*stride, append(words, p.label(d, at))
	}
	return offset, strings.Join(words, " · ")
}

// label falls back on the index where the coordinate cannot be read.
func (p *plane) label(d, index int) string {
	c, name := p.Group.Coordinate(p.Source, d), p.Dims[d]
	one := ingestor.Region{Start: []int{index}, Shape: []int{1}}
	if text := make([]string, 1); c != nil && c.Type == ingestor.String && c.Text.ReadText(one, text) == nil {
		return name + " " + text[0]
	}
	if raw := make([]byte, 8); geo.IsNumeric(c) && c.Data.Read(one, raw[:c.Type.Size()]) == nil {
		raw, encoding := raw[:c.Type.Size()], cf.EncodingOf(c.Type, c.Attrs)
		times, values := make([]cf.Time, 1), make([]float64, 1)
		if units, err := cf.UnitsOf(c.Attrs); err == nil && units.Decode(times, raw, encoding) == nil {
			return units.Calendar.Format(times[0])
		}
		encoding.Decode(values, raw)
		return strings.TrimSpace(fmt.Sprint(name, " ", spell(values[0]), " ", c.Attrs.Text("units")))
	}
	return fmt.Sprintf("%s[%d]", name, index)
}

// drawPlaces colours a table's points by how many fall on each other.
func drawPlaces(report *inspect.Report) *figure {
	f := &figure{Name: "Places", Units: "rows at a spot", frame: frameAround(report.Places, maxSide), Points: true}
	f.Description = humanize.Comma(int64(len(report.Places))) + " rows drawn"
	counts := make([]float64, f.Width*f.Height)
	radius := min(max(int(5-math.Log10(float64(len(report.Places)))), 1), 4) // More points make smaller dots.
	for _, place := range report.Places {
		f.stamp(place, radius, func(pixel int) { counts[pixel]++ })
	}
	colours := scale{floor: math.NaN(), least: 1, low: 1, high: slices.Max(counts)}
	colours.most, colours.logarithmic = colours.high, colours.high > 30
	for i, count := range counts {
		if count == 0 {
			counts[i] = math.NaN()
		}
	}
	f.Steps, f.Legend = []step{{Image: paint(colours, counts, f.Width)}}, colours.legend()
	return f
}
