package stac

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/ingestor/geo"
	"github.com/firecube/firecube/products/raster"
)

// chunkSide is a multiple of the usual sides of tiles, which no item states.
const chunkSide = 1024

// assembly is a scene's dataset in the making.
type assembly struct {
	*ingestor.Dataset
	closers []func() error
	// undated are the assets that have no times of their own, and so take the item's.
	undated []*asset
}

func (p *Product) assemble(ctx ingestor.Context, s *scene) (_ *ingestor.Dataset, err error) {
	a := &assembly{Dataset: &ingestor.Dataset{Attrs: ingestor.Attrs{}}}
	a.Release = a.close
	defer func() {
		if err != nil {
			_ = a.close() // the first error says more
		}
	}()
	var images []*imageFile
	for _, own := range s.assets {
		open := func() (*ingestor.Dataset, error) { return p.readers.open(ctx, own) }
		if own.format.isImage() {
			file := &imageFile{asset: own, open: open}
			images = append(images, file)
			a.closers = append(a.closers, file.close)
			a.undated = append(a.undated, own)
			err = file.plan(p.ReadHeaders)
		} else {
			err = a.addArrays(own, open)
		}
		if err != nil {
			return nil, own.blame(err)
		}
	}
	// Repeated pixels would spoil an interpolation.
	interpolates := strings.Contains(fmt.Sprint(ctx.Options()["resampling"]), "bilinear")
	if err := a.addImages(images, !interpolates); err != nil {
		return nil, err
	}
	return a.Dataset, a.addTime(s.time)
}

func (a *assembly) close() (err error) {
	for _, closer := range a.closers {
		err = errors.Join(err, closer())
	}
	return err
}

// sheet is a grid with the coordinates that it has in a dataset.
type sheet struct {
	grid
	dims []string
	// attrs tie a variable to those coordinates.
	attrs ingestor.Attrs
}

// addImages puts each on the finest grid that divides its own, so that bands of 10 and 20 m line up with nothing lost.
func (a *assembly) addImages(files []*imageFile, mayRepeat bool) error {
	pixels := func(f *imageFile) int { return f.planned.height * f.planned.width }
	slices.SortStableFunc(files, func(a, b *imageFile) int { return cmp.Compare(pixels(b), pixels(a)) })
	var sheets []sheet
	for _, file := range files {
		own := file.planned.grid
		fits := func(s sheet) bool { return s.divides(own) && (mayRepeat || own.divides(s.grid)) }
		i := slices.IndexFunc(sheets, fits)
		if i < 0 {
			suffix := ""
			if len(sheets) > 0 {
				suffix = "_" + file.name
			}
			fresh, err := a.addSheet(own, suffix)
			if err != nil {
				return file.blame(err)
			}
			i, sheets = len(sheets), append(sheets, fresh)
		}
		if err := a.addBands(file, sheets[i]); err != nil {
			return file.blame(err)
		}
	}
	return nil
}

// addSheet adds a grid's coordinates, whose names end in the suffix.
func (a *assembly) addSheet(g grid, suffix string) (sheet, error) {
	system, err := geo.Parse(g.system)
	if err != nil {
		return sheet{}, fmt.Errorf("its reference system: %w; --read-headers goes by the files", err)
	}
	coordinates, attrs := raster.Coordinates(g.height, g.width, g.transform, system)
	suffixed := func(names []string) (longer []string) {
		for _, name := range names {
			longer = append(longer, name+suffix)
		}
		return longer
	}
	for key := range attrs {
		attrs[key] = strings.Join(suffixed(strings.Fields(attrs.Text(key))), " ")
	}
	for _, v := range coordinates {
		v.Name, v.Dims = v.Name+suffix, suffixed(v.Dims)
		if err := a.addCoordinate(v); err != nil {
			return sheet{}, err
		}
	}
	return sheet{g, suffixed([]string{"y", "x"}), attrs}, nil
}

func (a *assembly) addBands(file *imageFile, on sheet) error {
	for i, b := range file.planned.bands {
		v := &ingestor.Variable{
			Name: file.name, Dims: on.dims, Shape: []int{on.height, on.width}, Type: b.kind, Attrs: b.attrs(),
			Chunks: []int{min(on.height, chunkSide), min(on.width, chunkSide)},
		}
		if len(file.planned.bands) > 1 {
			v.Name = fmt.Sprintf("%s_%d", file.name, i+1)
		}
		maps.Copy(v.Attrs, on.attrs)
		if file.planned.title != "" {
			v.Attrs["long_name"] = file.planned.title
		}
		fill := cf.EncodingOf(v.Type, v.Attrs).Fill()
		if fill != nil {
			// Neighbouring tiles of one time overlap, and one may have data where the other has none.
			v.Attrs[ingestor.AttrSparse] = "true"
		}
		v.Data = bandReader{
			file: file, band: i, fill: fill,
			rows: on.height / file.planned.height, columns: on.width / file.planned.width,
		}
		if err := a.addData(v); err != nil {
			return err
		}
	}
	return nil
}

// addArrays adds an asset such as a NetCDF file. Its only variable takes its name, while several keep theirs.
func (a *assembly) addArrays(own *asset, open func() (*ingestor.Dataset, error)) error {
	dataset, err := open()
	if err != nil {
		return err
	}
	a.closers = append(a.closers, dataset.Close)
	axis, err := cf.TimeOptions{}.FindAxis(dataset, "")
	if err != nil {
		return err
	}
	if axis == nil {
		a.undated = append(a.undated, own)
	}
	a.Time = cmp.Or(a.Time, dataset.Time)
	a.Groups = append(a.Groups, dataset.Groups...)
	maps.Copy(a.Attrs, dataset.Attrs)
	auxiliary := geo.Groups(dataset)[0].Auxiliary()
	var data []*ingestor.Variable
	for _, v := range dataset.Variables {
		if !cf.IsCoordinate(v) && !auxiliary[v.Name] && len(v.Dims) > 0 {
			data = append(data, v)
		} else if err := a.addCoordinate(v); err != nil {
			return err
		}
	}
	for _, v := range data {
		if len(data) == 1 {
			v.Name = own.name
		}
		if err := a.addData(v); err != nil {
			return err
		}
	}
	return nil
}

func (a *assembly) addData(v *ingestor.Variable) error {
	if a.Variable(v.Name) != nil {
		return fmt.Errorf("the item has a variable %s already; choose among its assets with --assets", v.Name)
	}
	a.Variables = append(a.Variables, v)
	return nil
}

// addCoordinate lets assets share one that is the same in each.
func (a *assembly) addCoordinate(v *ingestor.Variable) error {
	other := a.Variable(v.Name)
	if other == nil {
		a.Variables = append(a.Variables, v)
		return nil
	}
	same, err := cf.SameValues(v, other)
	sameSystem := v.Attrs.Text("crs_wkt") == other.Attrs.Text("crs_wkt")
	if err == nil && (!same || !sameSystem) {
		err = fmt.Errorf("its %s differs from another asset's; "+
			"give each a target of its own with --assets", v.Name)
	}
	return err
}

// addTime gives the dataset the item's time, unless an asset has times of its own.
func (a *assembly) addTime(when cf.Time) error {
	axis, err := cf.TimeOptions{}.FindAxis(a.Dataset, "")
	if err != nil {
		return err
	}
	if axis != nil {
		return a.checkUndated(axis, when)
	}
	units := cf.Units{Step: time.Microsecond, Calendar: cf.Standard}
	attrs := ingestor.Attrs{"standard_name": "time", "units": units.String()}
	a.Time = "time"
	return a.addData(ingestor.NewVariable(a.Time, nil, nil, []int64{when.Go().UnixMicro()}, attrs))
}

// checkUndated refuses an asset that would be stored at the times of another, since a dataset has only one axis.
func (a *assembly) checkUndated(axis *cf.Axis, when cf.Time) error {
	if len(a.undated) == 0 || slices.Equal(axis.Times, []cf.Time{when}) {
		return nil
	}
	return a.undated[0].blame(errors.New("it has the item's time, and another asset has other times; " +
		"give each a target of its own with --assets"))
}
