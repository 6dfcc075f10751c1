package cli

import (
	"context"

	"github.com/firecube/firecube/ingestor/engine"
	"github.com/firecube/firecube/ingestor/engine/contract"
	"github.com/firecube/firecube/ingestor/pipeline"
	"github.com/firecube/firecube/templates/cube"
	"github.com/firecube/firecube/templates/table"
)

// buildFor builds the request of a run into a target. Unless the user has named a format,
// a target that is named like a table gets one, where the product would otherwise make a cube.
func (a *app) buildFor(ctx context.Context, spec pipeline.Spec, target string) (engine.Request, error) {
	request, err := pipeline.Build(spec, a.config)
	makesCube := request.Template != nil && request.Template.Format() == cube.Format
	if spec.Output.Name != "" || !hasTableName(target) || !makesCube {
		return request, err
	}
	// A target that cannot be opened is reported by the run.
	manager, absent := a.openProduct(ctx, target)
	if absent == nil && contract.PlainFormat(manager.State().Format) == cube.Format {
		a.logger.Warn("the target is named like a table, but it holds a cube; for rows, give a new target")
		return request, err
	}
	spec.Output.Name = table.Format
	request, err = pipeline.Build(spec, a.config)
	request.FormatGiven = false
	if rows, isTable := request.Template.(*table.Template); isTable {
		rows.IsUnasked = absent != nil || len(manager.State().Items) == 0
	}
	return request, err
}
