package cf

import (
	"fmt"
	"path"
	"slices"

	"github.com/firecube/firecube/ingestor"
)

// SelectAfterNaming lets the options name a variable as a path will. Apply then keeps
// all of a file that has none of their names, and the caller has to select again.
func (s *Selection) SelectAfterNaming() ingestor.Reselector {
	s.namesLater = true
	return s.reselect
}

func (s *Selection) reselect(v *ingestor.Variable, former string) (*ingestor.Variable, error) {
	former = path.Join("/", s.Group, former)
	now := path.Join(path.Dir(former), v.Name)
	s.seen.Add(now)
	isChosen := len(s.Variables) == 0 || matchesAny(s.Variables, former) || matchesAny(s.Variables, now)
	switch {
	case isChosen && !matchesAny(s.DropVariables, now):
		return v, nil
	case slices.Contains(s.inputs, v.Name):
		return markedInputOnly(v), nil
	case isChosen:
		return nil, nil
	}
	return nil, fmt.Errorf("%w: --variables does not name its variable %s; add that, or leave the file out "+
		"with --input-filters", ingestor.ErrNothingSelected, v.Name)
}
