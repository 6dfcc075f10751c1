package cf

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/firecube/firecube/ingestor"
)

const wildcards = "*?["

// isPattern reports whether the option group stands for several groups. A group may have a * in its own name.
func (s *Selection) isPattern(dataset *ingestor.Dataset) bool {
	return strings.ContainsAny(s.Group, wildcards) && indexTree(dataset).groups[path.Join("/", s.Group)] == nil
}

// chooseEach reads each group that matches the pattern as if it had been named alone, and stacks the results.
func (s *Selection) chooseEach(dataset *ingestor.Dataset, prepare Preparer) (*ingestor.Dataset, error) {
	pattern := path.Join("/", s.Group)
	if _, err := path.Match(pattern, ""); err != nil {
		return nil, fmt.Errorf("group: '%s' is no valid pattern", s.Group)
	}
	tree := indexTree(dataset)
	var layers []layer
	failure := fmt.Errorf("group: no group with variables matches '%s'", s.Group)
	for _, at := range slices.Sorted(maps.Keys(tree.groups)) {
		if matches, _ := path.Match(pattern, at); !matches || at == "/" || len(indexTree(tree.groups[at]).paths) == 0 {
			continue
		}
		chosen, err := s.chooseGroup(dataset, at)
		if errors.Is(err, ingestor.ErrNothingSelected) {
			failure = err
			continue
		}
		if err == nil {
			detach(chosen, tree.groups[at])
			err = s.finish(chosen, at, prepare)
		}
		if err != nil {
			return nil, fmt.Errorf("group %s: %w", at[1:], err)
		}
		if own := indexTree(chosen); len(own.paths) > 0 {
			layers = append(layers, layer{labelOf(pattern, at), own})
		}
	}
	if len(layers) == 0 {
		return nil, failure
	}
	stacked, err := stack(layers, s.makesRows, s.DropVariables)
	if err != nil {
		return nil, fmt.Errorf("group=%s: %w", s.Group, err)
	}
	stacked.Release = dataset.Release
	return stacked, nil
}

// detach copies the variables that a group has inherited, so that preparing it changes no other group.
func detach(chosen, group *ingestor.Dataset) {
	for i, v := range chosen.Variables {
		if group.Variable(v.Name) == nil {
			own := *v
			own.Dims, own.Attrs = slices.Clone(v.Dims), maps.Clone(v.Attrs)
			chosen.Variables[i] = &own
		}
	}
}

// labelOf returns the parts of a group's path that the pattern leaves open.
func labelOf(pattern, at string) string {
	var open []string
	names := strings.Split(at, "/")
	for i, part := range strings.Split(pattern, "/") {
		if strings.ContainsAny(part, wildcards) && i < len(names) {
			open = append(open, names[i])
		}
	}
	return strings.Join(open, "/")
}
