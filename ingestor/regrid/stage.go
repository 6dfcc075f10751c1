package regrid

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/ingestor/combine"
	"github.com/firecube/firecube/ingestor/host"
	"github.com/firecube/firecube/ingestor/internal/byvariable"
	"github.com/firecube/firecube/ingestor/internal/seen"
)

// Stage is the transform.
type Stage struct {
	Options

	// target is nil until the run's items have settled what the options leave open.
	target atomic.Pointer[target]
	// positions keeps what holds for all items of one source grid, and blocks what has been read of single items.
	positions, blocks cache
	spill             spill

	combining combine.Options
	// masks says that values outside a valid range are missing.
	masks bool
	// datesPixels says that the user gives no other times than the pixels' own.
	datesPixels bool

	// seen has the paths and names of the resampled variables so far.
	seen seen.Names
	// warned has the paths of the variables that were said to be left out.
	warned sync.Map
}

// Start reads the options of the cube that bear on regridding.
func (s *Stage) Start(ctx ingestor.Context) (err error) {
	const usualMemory, share = 192 << 20, 3
	memory := int(cmp.Or(ctx.Run().MemoryLimit, usualMemory))
	s.positions.limit, s.blocks.limit = memory/share, memory/share

	all := ctx.Options()
	s.spill.folder, _ = all["workspace"].(string)
	timeFrom, _ := all["time_from"].(string)
	s.masks = cf.RangeChoiceOf(ctx) != cf.IgnoreRange
	s.datesPixels = timeFrom == "" || timeFrom == "variable:"+timeName
	s.combining, err = combine.OptionsOf(ctx)
	return err
}

// Computes has the pixels' times read even if they are not selected, since they choose each pixel's bin.
func (s *Stage) Computes() (inputs, results []string) { return []string{cf.PixelTimes}, nil }

// Transform puts each dataset on the grid.
func (s *Stage) Transform(ctx ingestor.Context, in map[string]ingestor.Data) (map[string]ingestor.Data, error) {
	out := map[string]ingestor.Data{}
	for name, data := range in {
		if data.Dataset == nil {
			return nil, errors.New("it is a table, and only datasets can be put on a grid")
		}
		regridded, err := s.regrid(ctx, name, data.Dataset)
		if err != nil {
			return nil, err
		}
		out[name] = ingestor.Data{Dataset: regridded}
	}
	return out, nil
}

func (s *Stage) regrid(ctx ingestor.Context, name string, root *ingestor.Dataset) (*ingestor.Dataset, error) {
	it, err := s.open(root)
	if source, isKnown := host.ItemOf(ctx); isKnown {
		it.identity = fmt.Sprintln(ctx.Run().ID, source.URI, source.Size, source.ModTime.UnixNano(), source.ETag, name)
	}
	if err == nil {
		err = it.place()
	}
	// Only the positions have been read so far, and they are not needed again soon.
	if it.forget(); err != nil {
		return nil, err
	}
	regridded := it.rebuild(ctx, root, "")
	regridded.Release = func() error {
		it.forget()
		return nil
	}
	return regridded, nil
}

// methodFor returns how a variable of a raster is resampled.
func (s *Stage) methodFor(at string, v *ingestor.Variable, coarsening float64) Method {
	// Cells of the same size differ by less than this between projections.
	const coarser = 1.2
	s.seen.Add(at, path.Base(at))
	isCount := !v.Type.IsFloat() && !cf.EncodingOf(v.Type, v.Attrs).Packed()
	named, forAll := byvariable.Named(s.Resampling, at), s.Resampling[byvariable.Others]
	switch {
	case named != "":
		return named
	case forAll == Average && isClass(v):
		return Mode
	case forAll.blends() && !canBlend(v):
		return Nearest
	case forAll != "":
		return forAll
	case isCount || !canBlend(v):
		return Nearest
	case coarsening > coarser:
		return Average
	}
	return Bilinear
}

// isClass reports whether a variable's values stand for words or colours.
func isClass(v *ingestor.Variable) bool {
	return v.Type == ingestor.Bool || cf.IsFlag(v.Attrs)
}

// canBlend is false where the value between two others means nothing, as that between 359 and 1 degrees.
func canBlend(v *ingestor.Variable) bool {
	return !isClass(v) && !cf.IsTime(v) && !cf.IsDirection(v.Name, v.Attrs)
}

// CheckNames refuses a name in the option resampling that no item has on a regular or projected grid.
func (s *Stage) CheckNames() error {
	names := s.seen.Sorted()
	for _, name := range slices.Sorted(maps.Keys(s.Resampling)) {
		if name != byvariable.Others && !slices.Contains(names, name) {
			return fmt.Errorf("resampling: no variable '%s' lies on a regular or projected grid%s",
				name, ingestor.DidYouMean(name, names))
		}
	}
	return nil
}
