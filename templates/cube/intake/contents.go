// Package intake reads items for the cube: it finds their time axes, says what
// part each variable plays, and keeps a bounded number of them open. It knows
// nothing of what is stored.
package intake

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/storage/zarr"
	"github.com/firecube/firecube/templates/cube/view"
)

// maxDepth is how deeply groups may nest.
const maxDepth = 64

// maxInMemory is how many of an item's variables may be held whole before all are dropped.
const maxInMemory = 8

// contents is an open item, with its groups and variables in lists.
type contents struct {
	root      *ingestor.Dataset
	files     *parking
	groups    []group
	variables []located
	// placed is set for a DirectProduct, whose schema says where each variable goes.
	placed map[*ingestor.Variable]placement

	mu    sync.Mutex
	whole map[int]*ingestor.Variable
}

type group struct {
	*ingestor.Dataset
	path   string
	parent int
	// first is the number of its first variable.
	first int
}

type located struct {
	*ingestor.Variable
	path string
	instructions
}

func (c *contents) list(dataset *ingestor.Dataset, at string, parent int) error {
	if strings.Count(at, "/") >= maxDepth {
		return fmt.Errorf("its groups are nested more than %d deep", maxDepth)
	}
	self := len(c.groups)
	c.groups = append(c.groups, group{dataset, at, parent, len(c.variables)})
	for _, v := range dataset.Variables {
		v, given := withoutInstructions(v)
		c.variables = append(c.variables, located{respelled(v), zarr.Join(at, v.Name), given})
	}
	c.dateBounds(c.groups[self])
	for _, child := range dataset.Groups {
		if err := zarr.CheckName(child.Name); err != nil {
			return fmt.Errorf("group %w", err)
		}
		if err := c.list(child, zarr.Join(at, child.Name), self); err != nil {
			return err
		}
	}
	return nil
}

func boundsOf(v *ingestor.Variable) string {
	return strings.TrimSpace(cmp.Or(v.Attrs.Text("bounds"), v.Attrs.Text("climatology")))
}

// dateBounds gives the bounds of times the units and calendar that they inherit.
func (c *contents) dateBounds(g group) {
	for _, v := range g.Variables {
		name := boundsOf(v)
		if name == "" || !cf.IsTime(v) {
			continue
		}
		i := slices.IndexFunc(g.Variables, func(bounds *ingestor.Variable) bool { return bounds.Name == path.Base(name) })
		if i < 0 {
			continue
		}
		bounds := *c.variables[g.first+i].Variable
		bounds.Attrs = ingestor.Attrs{}
		maps.Copy(bounds.Attrs, c.variables[g.first+i].Attrs)
		if !cf.IsTime(&bounds) {
			bounds.Attrs["units"] = v.Attrs["units"]
		}
		if calendar := v.Attrs.Text("calendar"); calendar != "" && bounds.Attrs.Text("calendar") == "" {
			bounds.Attrs["calendar"] = calendar
		}
		c.variables[g.first+i].Variable = &bounds
	}
}

// maskUnwrittenTimes declares what NetCDF leaves in times that were never written, or xarray could not open them.
func (c *contents) maskUnwrittenTimes() {
	for i, v := range c.variables {
		if cf.IsTime(v.Variable) {
			c.variables[i].Variable = declareDefaultFill(v.Variable)
		}
	}
}

// variable returns what reads a described variable. For a time that no variable
// holds it has attributes only.
func (c *contents) variable(v *Variable) *ingestor.Variable {
	if v.index < 0 {
		return &ingestor.Variable{Type: ingestor.Int64, Attrs: ingestor.Attrs{"standard_name": "time", "axis": "T"}}
	}
	return c.variables[v.index].Variable
}

// inMemory is variable with all values read at once.
func (c *contents) inMemory(v *Variable) (*ingestor.Variable, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.whole[v.index] != nil {
		return c.whole[v.index], nil
	}
	variable := *c.variable(v)
	raw, err := cf.ReadRaw(&variable)
	if err != nil {
		return nil, err
	}
	variable.Data = ingestor.ReaderFunc(func(region ingestor.Region, dst []byte) error {
		ingestor.CopyRegion(dst, region, raw, ingestor.Whole(variable.Shape), variable.Type.Size())
		return nil
	})
	if len(c.whole) == 0 || len(c.whole) > maxInMemory {
		c.whole = map[int]*ingestor.Variable{}
	}
	c.whole[v.index] = &variable
	return &variable, nil
}

// matches amends an item that was opened again, and reports whether it still is what its header says.
func (c *contents) matches(h *Header) bool {
	if !c.amendAgain(h) {
		return false
	}
	for _, v := range h.Variables {
		if v.index >= len(c.variables) {
			return false
		}
		now := c.variable(v)
		same := now.Name == v.source && slices.Equal(now.Shape, v.Shape) && view.FormOf(now.Type, now.Attrs) == v.Form
		if v.index >= 0 && !same {
			return false
		}
	}
	return true
}

// check refuses a variable that cannot become an array.
func (v located) check(direct bool) error {
	names := []string{v.Name}
	if direct {
		names = strings.Split(v.Name, "/")
	}
	for _, name := range names {
		if err := zarr.CheckName(name); err != nil {
			return fmt.Errorf("variable %w", err)
		}
	}
	fitsShape := func(sizes []int) bool { return sizes == nil || len(sizes) == len(v.Shape) }
	switch {
	case v.Unsupported != nil:
		return fmt.Errorf("%s cannot be stored: %w; leave it out with --drop-variables %[1]s", v.path, v.Unsupported)
	case len(v.Dims) != len(v.Shape) || !fitsShape(v.Chunks) || !fitsShape(v.ChunkOffset):
		return fmt.Errorf("%s has the dimensions %v, the shape %v and the chunks %v, which do not agree",
			v.path, v.Dims, v.Shape, v.Chunks)
	case v.Type == ingestor.String && v.Text == nil, v.Type != ingestor.String && v.Data == nil:
		return fmt.Errorf("%s has no reader of its values", v.path)
	}
	unchunked := zarr.Array{Type: v.Type, Shape: v.Shape, Chunks: slices.Repeat([]int{1}, len(v.Shape))}
	if err := unchunked.Check(); err != nil {
		return fmt.Errorf("%s: %w", v.path, err)
	}
	return nil
}

// resolve finds the variable that an attribute in a group refers to, as CF 2.7 says, or -1.
func (c *contents) resolve(byPath map[string]int, g int, reference string) int {
	for ; g >= 0; g = c.groups[g].parent {
		target := path.Join(c.groups[g].path, reference)
		if strings.HasPrefix(reference, "/") {
			target = reference[1:]
		}
		if i, found := byPath[target]; found {
			return i
		}
	}
	return -1
}
