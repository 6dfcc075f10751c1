package adopt

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/ingestor/host"
	"github.com/firecube/firecube/storage/zarr"
	"github.com/firecube/firecube/templates/cube/intake"
	"github.com/firecube/firecube/templates/cube/model"
	"github.com/firecube/firecube/templates/cube/timeline"
)

// pythonGroup is where Python Firecube puts data unless a plugin names another group.
const pythonGroup = "default"

var adoptedItem = ingestor.Item{URI: model.AdoptedURI, Name: "the adopted cube"}

// describe returns a layout that keeps every array as it is stored, and the times of each axis.
// What the store cannot say, such as an axis's time_step, stays as the log has it.
func (f *foreign) describe(logged *model.Cube, options cf.TimeOptions) (model.Layout, []timeline.Times, error) {
	layout := logged.Layout
	layout.Groups, layout.Arrays, layout.Axes = f.Groups, nil, slices.Clone(logged.Axes)
	layout.Options.ZarrFormat = f.Format
	header, err := f.header(options)
	if err != nil {
		return layout, nil, err
	}
	numbers, times := make([]int, len(header.Axes)), make([]timeline.Times, len(layout.Axes))
	for i, own := range header.Axes {
		if own.Index != nil {
			return layout, nil, copyInstead(fmt.Errorf("the times along %s do not ascend", own.Dim))
		}
		numbers[i] = slices.IndexFunc(layout.Axes, func(a model.Axis) bool { return a.Group == own.Group })
		if numbers[i] < 0 {
			numbers[i] = len(layout.Axes)
			layout.Axes, times = append(layout.Axes, model.Axis{Group: own.Group}), append(times, nil)
		}
		axis := &layout.Axes[numbers[i]]
		axis.Dim, axis.Calendar, times[numbers[i]] = own.Dim, own.Calendar, own.Times
		if axis.Grid != nil {
			if slots, _ := axis.Grid.In(axis.Calendar).Covering(own.Times); !slices.Equal(slots, own.Times) {
				axis.Grid = nil // the other tool has left the regular axis
			}
		}
	}
	if len(header.Axes) < len(layout.Axes) {
		return layout, nil, copyInstead(errors.New("one of its time axes is gone"))
	}
	for _, v := range header.Variables {
		a, err := arrayOf(*f.Arrays[v.Path], v, numbers, logged.Array(v.Path))
		if err != nil {
			return layout, nil, copyInstead(err)
		}
		if a.Zarr.Shards != nil && !a.Foreign {
			layout.Options.Sharding = new(true)
		}
		layout.Arrays = append(layout.Arrays, a)
	}
	return layout, times, nil
}

func (f *foreign) header(options cf.TimeOptions) (*intake.Header, error) {
	reader := &intake.Reader{Job: f.job, Product: host.AbilitiesOf(f), Options: options}
	defer reader.CloseAll()
	header, err := reader.Describe(&adoptedItem, false)
	blamed, isBlamed := errors.AsType[*ingestor.ItemError](err)
	switch {
	case errors.Is(err, cf.ErrMissingTime):
		return nil, errors.New("some of its steps have no time; give them one, or shorten the cube to those that have")
	case isBlamed:
		return nil, blamed.Err
	case err == nil && len(header.Axes) == 0:
		return nil, errNoAxis
	}
	return header, err
}

// arrayOf describes a stored array. axes are the cube's numbers of the header's, and logged may be nil.
func arrayOf(stored zarr.Array, v *intake.Variable, axes []int, logged *model.Array) (*model.Array, error) {
	a := model.Array{Path: v.Path, Role: v.Role, Axis: model.Static, Along: v.Along}
	if v.Along != model.Static {
		a.Axis, stored.Shape = axes[v.Axis], model.WithTime(model.WithoutTime(stored.Shape, v.Along), v.Along, 0)
	} else {
		a.Parts = []model.Part{{Box: ingestor.Whole(stored.Shape), Digest: model.DigestOf(v)}}
	}
	found := a.WithZarr(&stored)
	_, name := zarr.Split(v.Path)
	switch unit, _ := stored.TimeUnit(); {
	case logged != nil && logged.Foreign:
		found.Foreign, found.Role, found.Parts = true, intake.Data, nil
	case found.Timed() && v.Role != intake.Time && unit != "" && found.Form().Units.Step == 0:
		return nil, fmt.Errorf("%s is stored as NumPy's %s, which cannot be appended to", v.Path, stored.NumPy)
	case !found.Timed() && v.Timed:
		return nil, fmt.Errorf("%s has no time dimension", v.Path)
	case name == model.PresenceName && found.Timed() && len(stored.Shape) == 1 && stored.Type == ingestor.Uint8:
		found.Role = intake.Presence
	case logged != nil && logged.Axis == found.Axis && logged.Form() == found.Form():
		found.StandIn = logged.StandIn
	}
	return found, nil
}

// chooseHome finds where a file's root goes in a cube that has its data in a group.
func chooseHome(layout model.Layout, given string) (string, error) {
	var groups []string
	for _, axis := range layout.Axes {
		groups = append(groups, axis.Group)
	}
	switch named := strings.Trim(given, "/"); {
	case given != "" && !slices.Contains(groups, named):
		return "", fmt.Errorf("there is no group '%s' with a time axis%s", given, ingestor.DidYouMean(named, groups))
	case given != "":
		return named, nil
	case slices.ContainsFunc(layout.Arrays, func(a *model.Array) bool { return !strings.Contains(a.Path, "/") }):
		return "", nil
	case len(groups) == 1:
		return groups[0], nil
	case slices.Contains(groups, pythonGroup):
		return pythonGroup, nil
	}
	return "", nil
}
