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

// describeBest is Describe, but of the rows that a source gives if its arrays are lists of observations.
func (s Source) describeBest(ctx context.Context) (*Report, error) {
	asRows := s
	asRows.Options, asRows.Build, asRows.table = maps.Clone(s.Options), s.BuildRows, &tableAdvice{}
	if s.Options[rowDimsOption] != nil {
		return asRows.Describe(ctx)
	}
	r, err := s.Describe(ctx)
	if err != nil && strings.Contains(err.Error(), "--output-format parquet") {
		return asRows.Describe(ctx)
	}
	if err != nil || r.advice.reason == "" {
		return r, err
	}
	if asRows.table = &r.advice; r.advice.groups != "" {
		asRows.Options[groupOption] = r.advice.groups
	}
	rows, err := asRows.Describe(ctx)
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
		if families[key] = append(families[key], child.Name); len(families[key]) > len(largest) {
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

// productOfFolder returns the product for a folder that a plugin claims by its name.
// Of Sentinel-3's products, only some have the table of fires, and the others are NetCDF files.
func productOfFolder(plugin ingestor.Plugin, folder ingestor.Item) string {
	holds := func(ending string) bool {
		return slices.ContainsFunc(folder.Members, func(m ingestor.Item) bool {
			return strings.HasSuffix(m.Name, ending)
		})
	}
	if slices.Contains(plugin.Folders, ".sen3") && holds(".nc") && !holds(".csv") {
		return foldersProduct
	}
	return plugin.Name
}
