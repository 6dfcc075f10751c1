package regrid

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/geo"
	"github.com/firecube/firecube/ingestor/host"
)

// This file fills in what the options leave open about the target.

const (
	// mostSamples is how many items are looked at. A cloud counts for several, since all of its positions are read.
	mostSamples = 64
	cloudWeight = 16
	// roughDigits are kept of a cell size that no input states.
	roughDigits = 2
)

// sample is what one of an input's layers suggests for the target. It has a raster, or else the spacing of a cloud.
type sample struct {
	raster  *raster
	spacing float64
}

// Settle fixes the target for the rest of the run, and returns the settings that it has added to the options.
func (s *Stage) Settle(from host.Samples) (map[string]any, error) {
	if s.target.Load() != nil {
		return nil, nil
	}
	o := s.Options
	if o.Like != "" {
		err := from.Open(o.Like, func(root *ingestor.Dataset) (err error) { o, err = s.like(root); return err })
		if err != nil {
			return nil, fmt.Errorf("grid_like: %w", err)
		}
	}
	var samples []sample
	if o.CRS == "" || o.Resolution == nil {
		// Bad items are refused one by one when they are read.
		if samples = s.sample(from); samples == nil {
			return nil, nil
		}
	}
	o, err := o.completed(samples)
	if err != nil {
		return nil, err
	}
	t, err := newTarget(o)
	if err != nil {
		return nil, err
	}
	s.target.Store(t)
	settled := map[string]any{
		"grid_crs": o.CRS, "grid_resolution": listed(o.Resolution...), "grid_origin": listed(o.Origin...),
	}
	if o.Bounds != s.Bounds {
		settled["grid_bounds"] = o.Bounds
	}
	if o.Longitudes != s.Longitudes {
		settled["longitudes"] = o.Longitudes
	}
	return settled, nil
}

// listed spells numbers as a user would type them.
func listed(numbers ...float64) string {
	words := make([]string, len(numbers))
	for i, number := range numbers {
		words[i] = strconv.FormatFloat(number, 'f', -1, 64)
	}
	return strings.Join(words, ",")
}

func (s *Stage) sample(from host.Samples) (samples []sample) {
	weight := 0
	for root := range from.Datasets {
		it, err := s.open(root)
		var own []sample
		if err == nil {
			own, err = it.samples(s.Resolution == nil)
		}
		if it.forget(); err != nil {
			continue
		}
		samples, weight = append(samples, own...), weight+1
		if own[0].raster == nil {
			weight += cloudWeight - 1
		}
		if weight >= mostSamples {
			break
		}
	}
	return samples
}

// samples measures clouds only if their spacing is needed.
func (it *item) samples(measures bool) (samples []sample, err error) {
	for _, l := range it.layers {
		var apart spacing
		if l.cloud != nil && measures {
			if apart, err = l.cloud.spacing(); err != nil {
				return nil, err
			}
		}
		samples = append(samples, sample{l.raster, apart.usual})
	}
	return samples, nil
}

// provisionalTarget is the one that the item would settle if it were the run's only one.
func (it *item) provisionalTarget() (*target, error) {
	samples, err := it.samples(it.Resolution == nil)
	if err != nil {
		return nil, err
	}
	o, err := it.completed(samples)
	if err != nil {
		return nil, err
	}
	return newTarget(o)
}

// completed returns the options with a system, a resolution and an origin.
func (o Options) completed(samples []sample) (_ Options, err error) {
	isInferred := o.CRS == "" || o.Resolution == nil
	o.CRS = cmp.Or(o.CRS, commonestSystem(samples))
	system, err := geo.Parse(o.CRS)
	if err != nil {
		return o, err
	}
	if o.Resolution == nil {
		if o.Resolution, err = finest(samples, system); err != nil {
			return o, err
		}
	}
	bounds, _ := geo.ParseBounds(o.Bounds) // they have been validated
	switch {
	case o.Origin != nil:
	case bounds != nil:
		o.Origin = []float64{bounds.XMin, bounds.YMax}
	default:
		o.Origin = []float64{0, 0}
	}
	isOpen := bounds == nil && o.Box == nil && o.Longitudes == ""
	if isInferred && isOpen && system.Method == geo.Geographic && straddleDateLine(samples) {
		o.Longitudes = fromGreenwich
	}
	return o, nil
}

// commonestSystem is that of most rasters. Clouds are on WGS 84.
func commonestSystem(samples []sample) (commonest string) {
	counts := map[string]int{}
	for _, s := range samples {
		system := wgs84().Spell()
		if s.raster != nil {
			system = s.raster.system.Spell()
		}
		counts[system]++
	}
	for system, count := range counts {
		if count > counts[commonest] || count == counts[commonest] && system < commonest {
			commonest = system
		}
	}
	return commonest
}

// finest returns the width and, if it differs, the height of the smallest pixels, in the units of a system.
func finest(samples []sample, system geo.CRS) ([]float64, error) {
	best := point{math.Inf(1), math.Inf(1)}
	for _, s := range samples {
		size, err := s.sizeIn(system)
		if err != nil {
			return nil, err
		}
		if size.x*size.y > 0 && size.x*size.y < best.x*best.y {
			best = size
		}
	}
	if !best.exists() {
		return nil, errors.New("the inputs do not tell how large a cell should be; give --grid-resolution")
	}
	return slices.Compact([]float64{best.x, best.y}), nil
}

func (s sample) sizeIn(system geo.CRS) (point, error) {
	side := s.spacing * earthRadius / metresIn(system)
	if r := s.raster; r != nil {
		sameUnits := r.system.Same(system) || r.system.IsAngular() && system.IsAngular()
		if sameUnits && r.rotated == nil && r.x.centres == nil && r.y.centres == nil {
			const exactDigits = 12
			return point{withDigits(math.Abs(r.x.step), exactDigits), withDigits(math.Abs(r.y.step), exactDigits)}, nil
		}
		convert, err := r.system.To(system)
		if err != nil {
			return nowhere, err
		}
		var sides []float64
		for pixel := range samplesOf(r.pixels()) {
			own := stretch(func(p point) (at point) { at.x, at.y = convert(r.coordinatesAt(p)); return at }, pixel)
			if own > 0 && !math.IsInf(own, 0) {
				sides = append(sides, own)
			}
		}
		side = quantile(sides, 0.5)
	}
	side = withDigits(side, roughDigits)
	return point{side, side}, nil
}

// straddleDateLine reports whether some rasters lie across 180 degrees, and none across Greenwich.
func straddleDateLine(samples []sample) bool {
	straddles := false
	for _, s := range samples {
		if s.raster == nil {
			return false
		}
		convert, err := s.raster.system.To(s.raster.system.Graticule())
		if err != nil {
			return false
		}
		around, fromZero := emptyBox(), emptyBox()
		for pixel := range samplesOf(s.raster.pixels()) {
			lon, lat := convert(s.raster.coordinatesAt(pixel))
			around.add(point{geo.Wrap(lon, -turn/2), lat}, 0)
			fromZero.add(point{geo.Wrap(lon, 0), lat}, 0)
		}
		if fromZero.high.x-fromZero.low.x > turn/2 {
			return false
		}
		straddles = straddles || around.high.x-around.low.x > turn/2
	}
	return straddles
}

// like returns the options with the grid of a dataset. It refuses those that were given or remembered otherwise.
func (s *Stage) like(root *ingestor.Dataset) (Options, error) {
	o := s.Options
	it, err := s.open(root)
	if it.forget(); err != nil {
		return o, err
	}
	r := it.layers[0].raster
	if r == nil || r.rotated != nil || r.x.centres != nil || r.y.centres != nil {
		return o, errors.New("its cells are not evenly spaced along x and y; give --grid-crs and --grid-resolution")
	}
	size, err := sample{raster: r}.sizeIn(r.system)
	if err != nil {
		return o, err
	}
	xs, ys := []float64{r.x.edge, r.x.edgeOf(r.x.count)}, []float64{r.y.edge, r.y.edgeOf(r.y.count)}
	west, north := geo.Tidy(slices.Min(xs), size.x), geo.Tidy(slices.Max(ys), size.y)
	east, south := geo.Tidy(slices.Max(xs), size.x), geo.Tidy(slices.Min(ys), size.y)
	o.CRS, o.Resolution, o.Origin = r.system.Spell(), slices.Compact([]float64{size.x, size.y}), []float64{west, north}
	o.Bounds = cmp.Or(s.Bounds, listed(west, south, east, north))

	other, _ := geo.Parse(s.CRS) // it has been validated
	differs := func(given, own []float64) bool { return given != nil && !slices.Equal(given, own) }
	if s.CRS != "" && !other.Same(r.system) || differs(s.Resolution, o.Resolution) || differs(s.Origin, o.Origin) {
		return o, errors.New("its grid is not that of --grid-crs, --grid-resolution and --grid-origin, " +
			"which the run gives or the product remembers; leave out one or the other")
	}
	return o, nil
}
