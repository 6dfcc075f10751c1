package cube

import (
	"errors"

	"github.com/firecube/firecube/chunkmanager"
	"github.com/firecube/firecube/templates/cube/model"
)

// Refers reports whether the cube is virtual, or is about to be.
func (t *Template) Refers(state *chunkmanager.State) bool {
	if !model.Exists(state) {
		return t.IsVirtual()
	}
	outline, err := model.Outline(state) // planning reports a log that cannot be read
	return err == nil && outline.Options.IsVirtual()
}

var errVirtualNeedsIcechunk = errors.New("plain Zarr cannot hold references; --virtual needs --output-format icechunk")
