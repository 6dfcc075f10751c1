package transforms

import (
	"fmt"
	"maps"
	"slices"

	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/ingestor/host"
	"github.com/firecube/firecube/ingestor/internal/batches"
)

// tabling is part of each transform that cuts dimensions or pairs variables by them. In ragged arrays it is counts
// or indexes that tie samples to their stations, and a cut or a broadcast would give them to the wrong ones.
type tabling struct {
	// rowsOf is set if datasets are bound for a table.
	rowsOf func(ingestor.Context, *ingestor.Dataset) (array.RecordReader, error)
}

func (t *tabling) Join(peers host.Peers) { t.rowsOf = peers.RowsOf }

// change is changeEach, but it makes rows of ragged arrays first if they are bound for a table.
func (t *tabling) change(
	ctx ingestor.Context, c changer, in map[string]ingestor.Data,
) (map[string]ingestor.Data, error) {
	others := maps.Clone(in)
	maps.DeleteFunc(others, func(_ string, data ingestor.Data) bool {
		return t.rowsOf != nil && data.Dataset != nil && isRagged(data.Dataset)
	})
	out, err := changeEach(c, others)
	if err != nil {
		return nil, err
	}
	for name, data := range in {
		if _, isDone := others[name]; isDone {
			continue
		}
		rows, err := t.rowsOf(ctx, clone(data.Dataset))
		if err == nil {
			data, err = changeOwnRows(c, rows)
		}
		if err != nil {
			return out, err
		}
		out[name] = data
	}
	return out, nil
}

func isRagged(root *ingestor.Dataset) bool {
	variables, _ := variablesOf(root)
	return len(cf.RaggedOf(variables)) > 0
}

// changeOwnRows takes over rows, and returns a result that releases them.
func changeOwnRows(c changer, rows array.RecordReader) (ingestor.Data, error) {
	changed, err := batches.MapOwned(rows, c.TransformRows)
	if err != nil {
		rows.Release()
	}
	return ingestor.Data{Table: changed}, err
}

// checkCut refuses to shorten a dimension by whose positions the samples of several instances are told apart.
func checkCut(root *ingestor.Dataset, dim dimension, kept []int) error {
	variables, _ := variablesOf(root)
	isTorn := func(r cf.Ragged) bool {
		isNeededWhole := dim.name == r.Instances || dim.name == r.Samples && r.Counted
		return isNeededWhole && cf.LengthOf(variables, r.Instances) > 1
	}
	if len(kept) < dim.size && slices.ContainsFunc(cf.RaggedOf(variables), isTorn) {
		return fmt.Errorf("it holds ragged arrays, which a cut along %s would give to the wrong stations; "+
			"make a table of it with --output-format parquet", dim.name)
	}
	return nil
}
