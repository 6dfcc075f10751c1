package engine

import "github.com/firecube/firecube/ingestor/host"

// Version is that of this module, also inside a team's own binary.
func Version() string { return host.Release() }
