// Package transforms holds the built-in transforms. Each changes every dataset or
// table that it is given, and reads no values that it does not need.
package transforms

import (
	"fmt"
	"maps"
	"slices"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/ingestor/host"
	"github.com/firecube/firecube/ingestor/internal/batches"
	"github.com/firecube/firecube/ingestor/pieces"
)

func init() {
	register[selection]("select", "Keeps or drops variables or columns")
	register[rename]("rename", "Renames variables, dimensions or columns")
	register[subset]("subset", "Keeps what lies in ranges of coordinates or columns")
	register[attributes]("attributes", "Sets or removes attributes")
	register[filter]("filter", "Keeps the rows for which an expression is true")
}

func register[T any](name, summary string) {
	ingestor.Register(ingestor.Plugin{Name: name, Kind: ingestor.KindTransform, Summary: summary, New: newOf[T]})
}

// changer makes a result that borrows from its input, and so has nothing to release.
type changer interface {
	dataset(*ingestor.Dataset) (*ingestor.Dataset, error)
	pieces.Transform
}

func changeEach(c changer, in map[string]ingestor.Data) (out map[string]ingestor.Data, err error) {
	out = map[string]ingestor.Data{}
	for _, name := range slices.Sorted(maps.Keys(in)) {
		var result ingestor.Data
		if data := in[name]; data.Dataset != nil {
			result.Dataset, err = c.dataset(clone(data.Dataset))
		} else {
			result.Table, err = batches.Map(data.Table, c.TransformRows)
		}
		if err != nil {
			return nil, err
		}
		out[name] = result
	}
	return out, nil
}

// clone copies all of a dataset but its values, so that it can be changed in place.
func clone(source *ingestor.Dataset) *ingestor.Dataset {
	group := &ingestor.Dataset{Name: source.Name, Time: source.Time, Attrs: cf.Without(source.Attrs)}
	for _, v := range source.Variables {
		copied := *v
		copied.Dims, copied.Shape, copied.Chunks = slices.Clone(v.Dims), slices.Clone(v.Shape), slices.Clone(v.Chunks)
		copied.Attrs = cf.Without(v.Attrs)
		group.Variables = append(group.Variables, &copied)
	}
	for _, child := range source.Groups {
		group.Groups = append(group.Groups, clone(child))
	}
	return group
}

func variablesOf(root *ingestor.Dataset) (variables []*ingestor.Variable, names []string) {
	for _, group := range root.Walk("") {
		for _, v := range group.Variables {
			variables, names = append(variables, v), append(names, v.Name)
		}
	}
	return variables, names
}

// Strictness decides about a name that an item lacks, which is more often a typo than a gap.
type Strictness struct {
	AllowMissing bool `option:"allow_missing" shapes:"hint" help:"Go on where an item lacks a named variable or column."`
}

// Join lets a remembered transform name variables that the run does not select.
func (s *Strictness) Join(peers host.Peers) { s.AllowMissing = s.AllowMissing || peers.Partial }

func (s Strictness) missing(transform, what, name string, present []string) error {
	if s.AllowMissing {
		return nil
	}
	return fmt.Errorf("%w (--%s.allow-missing accepts items without it)", noSuch(what, name, present), transform)
}

func noSuch(what, name string, present []string) error {
	return fmt.Errorf("there is no %s '%s'%s", what, name, ingestor.DidYouMean(name, present))
}
