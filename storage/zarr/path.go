package zarr

import (
	"errors"
	"fmt"
	"path"
	"strings"
	"unicode"
	"unicode/utf8"
)

// unnamedInXarray is the name that xarray gives an array with none. Readers take it, although it is reserved.
const unnamedInXarray = "__xarray_dataarray_variable__"

// CheckName reports whether an array or a group can have that name.
func CheckName(name string) error {
	var cause error
	switch {
	case strings.Trim(name, ".") == "":
		cause = errors.New("it is empty or only dots")
	case strings.ContainsAny(name, `/\`):
		cause = errors.New("it holds a slash")
	case strings.HasPrefix(name, "__") && name != unnamedInXarray:
		cause = errors.New("names that start with __ are reserved")
	case IsMetadata(strings.ToLower(name)) || strings.ToLower(name) == ".firecube":
		cause = errors.New("the store keeps its metadata under that name")
	case !utf8.ValidString(name) || strings.ContainsFunc(name, unicode.IsControl):
		cause = errors.New("it holds a control character or is not UTF-8")
	case len(name) > 255:
		cause = errors.New("it is longer than 255 bytes")
	default:
		return nil
	}
	return fmt.Errorf("%q cannot be a name in Zarr: %w; rename it or leave it out", name, cause)
}

// Join returns the path of a node in a group. It is the reverse of Split.
func Join(group, name string) string {
	if group == "" {
		return name
	}
	return group + "/" + name
}

// CheckPath reports whether a node below the root can have that path.
func CheckPath(node string) error {
	for name := range strings.SplitSeq(node, "/") {
		if err := CheckName(name); err != nil {
			return err
		}
	}
	return nil
}

// Split returns the path of a node's parent, and its own name.
func Split(node string) (parent, name string) {
	parent, name = path.Split(node)
	return strings.TrimSuffix(parent, "/"), name
}

// checkCase refuses nodes that would share a folder on a disk that ignores letter case.
func checkCase(nodes []string) error {
	seen := map[string]string{}
	for _, node := range nodes {
		if other, taken := seen[strings.ToLower(node)]; taken {
			return fmt.Errorf("%q and %q differ only in letter case, which this system's disks ignore; "+
				"rename one or leave it out", other, node)
		}
		seen[strings.ToLower(node)] = node
	}
	return nil
}
