package cli

import (
	"slices"

	"github.com/firecube/firecube/cmd/cli/internal/catalog"
	"github.com/firecube/firecube/ingestor/engine"
	"github.com/firecube/firecube/ingestor/engine/contract"
	"github.com/firecube/firecube/storage/drivers"
	"github.com/firecube/firecube/storage/zarr"
	"github.com/firecube/firecube/templates/cube"
)

// openingLines returns the Python that opens what a run has stored, where that takes more than its path.
func (a *app) openingLines(r *engine.Result) []string {
	if r.OutputFormat != cube.IcechunkFormat || r.Items == 0 {
		return nil
	}
	location, err := drivers.Parse(r.Target)
	if err != nil {
		return nil
	}
	return catalog.RepositoryAt(location, withAWSVariables(a.config.Storage)).Python(firstGroup(r.Plan))
}

// firstGroup is the root, unless a cube has all its arrays in groups.
func firstGroup(plan *contract.Plan) string {
	if plan == nil || len(plan.Variables) == 0 {
		return ""
	}
	var groups []string
	for _, v := range plan.Variables {
		group, _ := zarr.Split(v.Name)
		groups = append(groups, group)
	}
	return slices.Min(groups)
}
