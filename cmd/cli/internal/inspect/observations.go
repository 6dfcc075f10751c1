package inspect

import (
	"context"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
)

const (
	foldersProduct = "netcdf_folders"
	groupOption    = "group"
	rowDimsOption  = "row_dims"
)

// tableAdvice is what speaks for a table of an array file. The zero value is for a cube.
type tableAdvice struct {
	reason string
	// groups is a pattern for the option group, or "".
	groups string
	// needsNoFlag is set if a target's name is enough to get a table.
	needsNoFlag bool
}

// describeBest describes a source as a cube or, if its arrays are lists of observations, as rows.
func (s Source) describeBest(ctx context.Context) (*Report, error) {
	asRows := s
	asRows.Options, asRows.table = maps.Clone(s.Options), &tableAdvice{}
	if s.Options[rowDimsOption] != nil {
		return asRows.describeFirst(ctx)
	}
	r, err := s.describeFirst(ctx)
	if err != nil && strings.Contains(err.Error(), "--output-format parquet") {
		return asRows.describeFirst(ctx)
	}
	if err != nil || r.advice.reason == "" {
		return r, err
	}
	asRows.table = &r.advice
	if r.advice.groups != "" {
		asRows.Options[groupOption] = r.advice.groups
	}
	rows, err := asRows.describeFirst(ctx)
	if err != nil {
		r.note("%s, but a table is refused: %v", r.advice.reason, err)
		return r, nil
	}
	rows.Dimensions, rows.Attrs = r.Dimensions, r.Attrs
	rows.note("%s, so the command makes a table.", r.advice.reason)
	return rows, nil
}

func (s Source) adviseOn(dataset *ingestor.Dataset) tableAdvice {
	if s.Options[groupOption] == nil {
		if pattern := patternOfLists(dataset); pattern != "" {
			return tableAdvice{reason: "The groups " + pattern + " hold lists of the same variables", groups: pattern}
		}
	}
	if cf.HoldsObservations(dataset) {
		return tableAdvice{reason: "It holds observations at points or along tracks", needsNoFlag: true}
	}
	if s.Product == foldersProduct && isMostlyLists(dataset) {
		return tableAdvice{reason: "Its files hold lists"}
	}
	return tableAdvice{}
}

// isMostlyLists reports whether more variables have one dimension than several, coordinates aside.
func isMostlyLists(root *ingestor.Dataset) bool {
	lead := 0
	for _, group := range root.Walk("") {
		for _, v := range group.Variables {
			if len(v.Dims) > 1 {
				lead--
			} else if len(v.Dims) == 1 && v.Dims[0] != v.Name {
				lead++
			}
		}
	}
	return lead > 0
}

// patternOfLists returns a pattern for the largest family of groups that have the same variables, or "".
func patternOfLists(root *ingestor.Dataset) string {
	families := map[string][]string{}
	var largest []string
	for _, child := range root.Groups {
		if !isMostlyLists(child) {
			continue
		}
		key := strings.Join(pathsIn(child), "\x00")
		families[key] = append(families[key], child.Name)
		if len(families[key]) > len(largest) {
			largest = families[key]
		}
	}
	if len(largest) < 2 {
		return ""
	}
	first, last := slices.Min(largest), slices.Max(largest)
	shared := 0
	for shared < min(len(first), len(last)) && first[shared] == last[shared] {
		shared++
	}
	// Other files may have groups with other numbers.
	prefix := strings.TrimRight(strings.ToValidUTF8(first[:shared], ""), "0123456789")
	if prefix == "" || strings.ContainsAny(prefix, `*?[\`) {
		return ""
	}
	return prefix + "*"
}

func pathsIn(root *ingestor.Dataset) (paths []string) {
	for at, group := range root.Walk("") {
		for _, v := range group.Variables {
			paths = append(paths, path.Join(at, v.Name))
		}
	}
	slices.Sort(paths)
	return paths
}
