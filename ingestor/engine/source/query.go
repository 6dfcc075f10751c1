package source

import (
	"encoding/json"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/firecube/firecube/ingestor/engine/series"
	"github.com/firecube/firecube/storage"
)

// Query says what to discover.
type Query struct {
	// Inputs are files, folders and globs, as paths or URIs.
	Inputs []string
	// Filters are globs that narrow the inputs; one that begins with ! excludes.
	Filters []string
	// Extensions and Folders are the product's, as in ingestor.Plugin. With neither, every file is an item.
	Extensions, Folders []string
	// Recognize and Sidecars are the product's too, or nil.
	Recognize func(head []byte) bool
	Sidecars  func(name string) []string
	// Known, if set, reports that the file at a URI has been recognized before, so that it need not be opened.
	Known func(uri string) bool
	// Exclude is the target, which is never an input.
	Exclude string

	// Series has the values of the inputs that are patterns.
	Series series.Values
	// Stored, if set, describes the files of a series that need no request.
	Stored func(uri string) (version storage.Info, isStored bool)
	// Sample, if above 0, ends the look at a series once that many of its files are found.
	Sample int
	// Absent, if set, is told of each series that lacks files. Calls may run concurrently.
	Absent func(Absence)
}

// zarrDocuments mark the root of a Zarr store, whatever its name.
var zarrDocuments = []string{"zarr.json", ".zgroup", ".zarray"}

func hasEnding(name string, endings []string) bool {
	name = strings.ToLower(name)
	return slices.ContainsFunc(endings, func(ending string) bool { return strings.HasSuffix(name, ending) })
}

// knows reports whether a file has one of the product's extensions. Numbers may follow
// it, as in gfs.grib2.f000, but not the endings of side files such as .idx, .md5 or .part.
func (q *Query) knows(name string) bool {
	if len(q.Extensions)+len(q.Folders) == 0 {
		return true
	}
	for !hasEnding(name, q.Extensions) {
		suffix := path.Ext(name)
		if suffix == "" || !isSerial(strings.ToLower(suffix[1:])) {
			return false
		}
		name = strings.TrimSuffix(name, suffix)
	}
	return true
}

// isSerial accepts 7, f000, tm00, 0p25, 20240521_12z and anl, but neither h5 nor sha256.
func isSerial(suffix string) bool {
	letters := strings.IndexAny(suffix, "0123456789")
	return suffix == "anl" || letters == 0 && suffix != "7z" || letters > 0 && letters <= 2 && len(suffix) >= letters+2
}

func hidden(name string) bool { return strings.HasPrefix(name, ".") || name == "__MACOSX" }

// skips reports whether a file or folder is not even looked at. The hidden
// documents of Zarr v2 are kept, for the folder items that they may be part of.
func (q *Query) skips(name string) bool {
	if !hidden(name) {
		return false
	}
	return len(q.Folders) == 0 || !slices.Contains([]string{".zgroup", ".zarray", ".zattrs", ".zmetadata"}, name)
}

func (q *Query) skipsAny(key string) bool {
	for name := range strings.SplitSeq(key, "/") {
		if q.skips(name) {
			return true
		}
	}
	return false
}

// spellsOut reports whether a glob matches a file and says how its name ends, so
// that the user means the file whatever its extension.
func spellsOut(pattern, key string) bool {
	return !strings.HasSuffix(pattern, "*") && doublestar.MatchUnvalidated(pattern, key)
}

// filters holds lower-case globs, each of which may match at any depth.
type filters struct{ include, exclude []string }

func parseFilters(texts []string) (parsed filters, err error) {
	for _, text := range texts {
		// Python Firecube takes a JSON list.
		var list []string
		if json.Unmarshal([]byte(text), &list) != nil {
			list = []string{text}
		}
		for _, filter := range list {
			pattern, excludes := strings.CutPrefix(strings.TrimSpace(filter), "!")
			if pattern == "" || !doublestar.ValidatePattern(filepath.ToSlash(pattern)) {
				return parsed, fmt.Errorf("the input filter %q is not a valid glob", filter)
			}
			pattern = "**/" + strings.TrimPrefix(path.Clean(strings.ToLower(filepath.ToSlash(pattern))), "/")
			if excludes {
				parsed.exclude = append(parsed.exclude, pattern)
			} else {
				parsed.include = append(parsed.include, pattern)
			}
		}
	}
	return parsed, nil
}

// covers reports whether a glob matches a path or a folder or archive on the way to it.
func covers(pattern, key string) bool {
	for ; key != "." && key != "/"; key = path.Dir(key) {
		if doublestar.MatchUnvalidated(pattern, key) {
			return true
		}
	}
	return false
}

func anyMatches(patterns []string, trail string, matches func(pattern, key string) bool) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool { return matches(pattern, strings.ToLower(trail)) })
}

func (f filters) excludes(trail string) bool { return anyMatches(f.exclude, trail, covers) }

func (f filters) includes(trail string) bool {
	return len(f.include) == 0 || anyMatches(f.include, trail, covers)
}

func (f filters) spellOut(trail string) bool { return anyMatches(f.include, trail, spellsOut) }
