// Package odim presents a Cartesian radar product in the OPERA Data Information
// Model (ODIM_H5, version 2) as a CF dataset. It knows nothing of HDF5 itself.
package odim

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
)

// image is one two-dimensional array, with the metadata that applies to it.
type image struct {
	stored *ingestor.Variable
	// path is that of its group, such as dataset1/data2.
	path []string
	metadata
}

// metadata is the attributes of the what, where and how groups. Those nearest to an array win.
type metadata struct{ what, where, how ingestor.Attrs }

// IsComposite reports whether a file holds a composite, an image or a Cartesian volume.
func IsComposite(file *ingestor.Dataset) bool {
	return slices.Contains([]string{"COMP", "IMAGE", "CVOL"}, attrsOf(file, "what").Text("object"))
}

// Composite returns a file's images, named by their quantity, on their grid and
// at their nominal time. Images on different grids go into groups.
func Composite(file *ingestor.Dataset) (*ingestor.Dataset, error) {
	top := metadata{}.within(file)
	nominal, err := timeVariable("time", top.what, "")
	if err != nil {
		return nil, err
	}
	nominal.Attrs["standard_name"] = "time"
	images := findImages(file, nil, top)
	if len(images) == 0 {
		return nil, errors.New("it holds no image")
	}
	root := &ingestor.Dataset{Attrs: merge(top.how, top.where, top.what, file.Attrs)}
	delete(root.Attrs, "date") // they would describe only the first file of a series
	delete(root.Attrs, "time")

	groups := map[gridKey]*ingestor.Dataset{}
	for i, name := range imageNames(images) {
		im := images[i]
		g, err := gridOf(im)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", strings.Join(im.path, "/"), err)
		}
		if groups[g.gridKey] == nil {
			ownTime := *nominal
			groups[g.gridKey] = &ingestor.Dataset{
				Name: strings.Join(im.path, "_"), Time: "time", Variables: append(g.variables(), &ownTime),
			}
			root.Groups = append(root.Groups, groups[g.gridKey])
		}
		if err := im.addTo(groups[g.gridKey], name, g); err != nil {
			return nil, fmt.Errorf("%s: %w", strings.Join(im.path, "/"), err)
		}
	}
	if only := root.Groups[0]; len(root.Groups) == 1 {
		root.Variables, root.Time, root.Groups = only.Variables, only.Time, nil
	}
	return root, nil
}

func attrsOf(group *ingestor.Dataset, child string) ingestor.Attrs {
	for _, g := range group.Groups {
		if g.Name == child {
			return g.Attrs
		}
	}
	return nil
}

func merge(layers ...ingestor.Attrs) ingestor.Attrs {
	merged := ingestor.Attrs{}
	for _, layer := range layers {
		maps.Copy(merged, layer)
	}
	return merged
}

func (m metadata) within(group *ingestor.Dataset) metadata {
	return metadata{
		what:  merge(m.what, attrsOf(group, "what")),
		where: merge(m.where, attrsOf(group, "where")),
		how:   merge(m.how, attrsOf(group, "how")),
	}
}

func findImages(group *ingestor.Dataset, path []string, m metadata) (images []image) {
	if v := group.Variable("data"); v != nil && len(path) > 0 {
		images = append(images, image{v, path, m})
	}
	for _, child := range group.Groups {
		inherited := m
		if strings.HasPrefix(child.Name, "quality") { // the packing of the data says nothing of its quality
			inherited.what = maps.Clone(m.what)
			maps.DeleteFunc(inherited.what, func(key string, _ any) bool {
				return key == "quantity" || slices.Contains(packingAttrs, key)
			})
		}
		images = append(images, findImages(child, append(slices.Clip(path), child.Name), inherited.within(child))...)
	}
	return images
}

// imageNames are the quantities, or the names of the groups that have none. Equal ones gain their paths.
func imageNames(images []image) []string {
	names, uses := make([]string, len(images)), map[string]int{}
	for i, im := range images {
		names[i] = strings.ReplaceAll(cmp.Or(im.what.Text("quantity"), im.path[len(im.path)-1]), "/", "_")
		uses[names[i]]++
	}
	for i, im := range images {
		if path := strings.Join(im.path, "_"); uses[names[i]] > 1 {
			names[i] = strings.TrimPrefix(names[i]+"_", im.path[len(im.path)-1]+"_") + path
		}
	}
	return names
}

// timeVariable reads a pair of attributes such as startdate and starttime.
func timeVariable(name string, what ingestor.Attrs, prefix string) (*ingestor.Variable, error) {
	date, clock := what.Text(prefix+"date"), what.Text(prefix+"time")
	moment, err := cf.Standard.Parse(date + "T" + clock)
	if err != nil || clock == "" {
		return nil, fmt.Errorf("what/%sdate %q and what/%stime %q are not a time", prefix, date, prefix, clock)
	}
	attrs := ingestor.Attrs{"units": "seconds since 1970-01-01", "calendar": "standard"}
	return ingestor.NewVariable(name, nil, nil, []int64{moment.Seconds}, attrs), nil
}

// number reads an attribute that some producers write as text.
func number(attrs ingestor.Attrs, name string) (float64, bool) {
	if value, err := strconv.ParseFloat(strings.TrimSpace(attrs.Text(name)), 64); err == nil {
		return value, true
	}
	return cf.Number(attrs, name)
}
