package cli

import (
	"context"
	"path"
	"strings"

	"github.com/firecube/firecube/chunkmanager"
	"github.com/firecube/firecube/ingestor/engine"
	"github.com/firecube/firecube/ingestor/engine/contract"
	"github.com/firecube/firecube/ingestor/pipeline"
	"github.com/firecube/firecube/templates/cube"
	"github.com/firecube/firecube/templates/custom"
	"github.com/firecube/firecube/templates/table"
)

// formatOfName returns the format that a target's ending speaks for, or "".
func formatOfName(target string) string {
	endings := map[string]string{".parquet": table.Format, ".delta": table.DeltaFormat, ".icechunk": cube.IcechunkFormat}
	return endings[endingOf(target)]
}

func endingOf(target string) string { return path.Ext(strings.ToLower(strings.TrimRight(target, "/"))) }

func hasTableName(target string) bool {
	return contract.PlainFormat(formatOfName(target)) == table.Format
}

// misnamesCube reports whether a run in a format would begin a cube that is named like a table.
func (a *app) misnamesCube(ctx context.Context, format, target string) bool {
	return contract.PlainFormat(format) == cube.Format && hasTableName(target) && !a.isProduct(ctx, target)
}

// misnamesTable reports whether a run in a format would begin a table that is named like a cube.
func (a *app) misnamesTable(ctx context.Context, format, target string) bool {
	hasCubeName := endingOf(target) == ".zarr" || formatOfName(target) == cube.IcechunkFormat
	return contract.PlainFormat(format) == table.Format && hasCubeName && !a.isProduct(ctx, target)
}

// storedFormat is "" for a target that is new.
func (a *app) storedFormat(ctx context.Context, target string) (string, error) {
	store, err := a.openStore(ctx, target)
	if err != nil {
		return "", err
	}
	return chunkmanager.StoredFormat(ctx, store)
}

// followDelta asks for a Delta table if the target is one. Array files would otherwise
// get the template of a cube, and its options, before the engine has read the log.
func (f *runFlags) followDelta(ctx context.Context, a *app) error {
	if f.outputAs != "" || f.target == "" {
		return nil
	}
	format, err := a.storedFormat(ctx, f.target)
	if format == table.DeltaFormat {
		f.outputAs = format
	}
	return err
}

// buildFor builds the request of a run into a target. Unless the user has named a format, the target's ending does.
func (a *app) buildFor(ctx context.Context, spec pipeline.Spec, target string) (engine.Request, error) {
	request, err := pipeline.Build(spec, a.config)
	if spec.Output.Name != "" || request.Template == nil {
		return request, err
	}
	own := request.Template.Format()
	spec.Output.Name = a.formatInPlaceOf(ctx, own, target)
	if spec.Output.Name == "" {
		return request, err
	}
	request, err = pipeline.Build(spec, a.config)
	request.FormatGiven = false
	if rows, isTable := request.Template.(*table.Template); isTable && own == cube.Format {
		manager, absent := a.openProduct(ctx, target)
		rows.IsUnasked = absent != nil || len(manager.State().Items) == 0
	}
	return request, err
}

// formatInPlaceOf returns the format that a target's ending puts in the place of a reader's own, or "".
func (a *app) formatInPlaceOf(ctx context.Context, own, target string) string {
	named := formatOfName(target)
	if named == "" || named == own || own == custom.Format {
		return ""
	}
	stored, _ := a.storedFormat(ctx, target) // The run reports a target that cannot be read.
	switch {
	case stored == "":
		return named
	case own != cube.Format || !hasTableName(target):
		return "" // The engine goes on in the stored format.
	case contract.PlainFormat(stored) == cube.Format:
		a.logger.Warn("the target is named like a table, but it holds a cube; for rows, give a new target")
		return ""
	}
	return table.Format
}
