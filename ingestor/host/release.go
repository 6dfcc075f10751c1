package host

import "runtime/debug"

const module = "github.com/firecube/firecube"

// Release is the version of this module, also inside a team's own binary.
func Release() string {
	if build, ok := debug.ReadBuildInfo(); ok {
		for _, m := range append(build.Deps, &build.Main) {
			if m.Path == module && m.Version != "" {
				return m.Version
			}
		}
	}
	return "(devel)"
}
