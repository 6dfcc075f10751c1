package plan

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/combine"
	"github.com/firecube/firecube/storage/zarr"
)

// outsideHome returns a path as the items have it.
func (p *planner) outsideHome(path string) string { return strings.TrimPrefix(path, p.Cube.Home+"/") }

// checkMethodNames refuses a new cube whose methods name a variable that it lacks, as a misspelt one would.
func (p *planner) checkMethodNames() error {
	if len(p.Cube.Arrays) > 0 || len(p.entries) == 0 {
		return nil
	}
	names := []string{combine.Others}
	for _, path := range p.paths {
		if _, name := zarr.Split(path); p.specs[path].Method != "" {
			names = append(names, name, p.outsideHome(path))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(p.Combine.Combine)) {
		if !slices.Contains(names, name) {
			return fmt.Errorf("combine: there is no variable '%s' to combine%s",
				name, ingestor.DidYouMean(name, names[1:]))
		}
	}
	return nil
}
