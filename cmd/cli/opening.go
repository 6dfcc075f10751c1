package cli

import (
	"cmp"
	"context"
	"os"
	"slices"

	"github.com/firecube/firecube/cmd/cli/internal/catalog"
	"github.com/firecube/firecube/ingestor/engine"
	"github.com/firecube/firecube/ingestor/engine/contract"
	"github.com/firecube/firecube/storage/drivers"
	"github.com/firecube/firecube/storage/icechunk"
	"github.com/firecube/firecube/storage/zarr"
	"github.com/firecube/firecube/templates/cube"
	"github.com/firecube/firecube/templates/table"
)

// openingLines returns the Python that opens what a run has stored, where that takes more than its path.
func (a *app) openingLines(r *engine.Result) []string {
	isDelta := r.OutputFormat == table.DeltaFormat
	if r.OutputFormat != cube.IcechunkFormat && !isDelta || r.Items == 0 {
		return nil
	}
	location, err := drivers.Parse(r.Target)
	if err != nil {
		return nil
	}
	if isDelta {
		return catalog.DeltaPython(location, withAWSVariables(a.config.Storage))
	}
	repository := catalog.RepositoryAt(location, withAWSVariables(a.config.Storage))
	return repository.Python(firstGroup(r.Plan), a.virtualPrefixes(context.Background(), r.Target))
}

// virtualPrefixes returns those that a reader of a repository must allow. The run
// has succeeded by now, so a repository that cannot be read again has none.
func (a *app) virtualPrefixes(ctx context.Context, target string) []string {
	store, err := a.openStore(ctx, target)
	if err != nil {
		return nil
	}
	repository, err := icechunk.Open(ctx, store)
	if err != nil {
		return nil
	}
	prefixes, _ := repository.Prefixes(ctx)
	return prefixes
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

// withAWSVariables spells out what the AWS library would take from the environment, for a client elsewhere.
func withAWSVariables(config drivers.Config) drivers.Config {
	config.Endpoint = cmp.Or(config.Endpoint, os.Getenv("AWS_ENDPOINT_URL_S3"), os.Getenv("AWS_ENDPOINT_URL"))
	config.Region = cmp.Or(config.Region, os.Getenv("AWS_REGION"), os.Getenv("AWS_DEFAULT_REGION"))
	return config
}
