package cube

import (
	"path"
	"slices"

	"github.com/firecube/firecube/ingestor/engine/contract"
	"github.com/firecube/firecube/templates/cube/growth"
	"github.com/firecube/firecube/templates/cube/intake"
)

// warnOfGrowth says where an option that the cube had not does less than a user would expect.
// None is refused, since the files that it is meant for may be still to come.
func (t *Template) warnOfGrowth(job *contract.Job, stored growth.Options, headers []*intake.Header) {
	has := func(test func(*growth.Labels) bool) bool {
		passes := func(h *intake.Header) bool { return slices.ContainsFunc(h.Labels, test) }
		return len(headers) == 0 || slices.ContainsFunc(headers, passes)
	}
	logger := job.Context.Logger()
	for _, dim := range slices.Concat(t.GrowDims, t.Pad) {
		isNew := !slices.Contains(stored.GrowDims, dim) && !slices.Contains(stored.Pad, dim)
		if isNew && !has(func(labels *growth.Labels) bool { return path.Base(labels.Path) == dim }) {
			logger.Warn("no item has this dimension such that it can grow; --grow-dims needs one with a coordinate, "+
				"--pad one without, and time needs neither", "dimension", dim)
		}
	}
	if t.GridBounds == "" || t.GridBounds == stored.GridBounds {
		return
	}
	if !has(func(labels *growth.Labels) bool { return labels.Order == growth.Lattice }) {
		logger.Warn("--grid-bounds neither places nor crops these items, " +
			"as none has an evenly spaced x, y, longitude or latitude")
	}
	if window, _, _ := stored.Windows(); window != nil && !job.Force { // they were checked when they were given
		logger.Warn("what the earlier --grid-bounds cut from stored items stays missing "+
			"until they are ingested with --force-reingest", "earlier", stored.GridBounds)
	}
}
