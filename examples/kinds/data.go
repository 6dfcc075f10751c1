package kinds

import (
	"bytes"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/zeebo/xxh3"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
)

// Split is a transform with more results than inputs. A recipe's outputs take them by name.
type Split struct {
	Variables []string `option:"variables" required:"true" help:"Each becomes a dataset of that name."`
}

// Transform gives each variable its coordinates.
func (s *Split) Transform(_ ingestor.Context, in map[string]ingestor.Data) (map[string]ingestor.Data, error) {
	out := map[string]ingestor.Data{}
	for _, data := range in {
		if data.Dataset == nil || len(in) > 1 {
			return nil, errors.New("split takes one dataset")
		}
		for _, name := range s.Variables {
			selection := cf.Selection{Variables: []string{name}}
			part, err := selection.Apply(data.Dataset)
			if err != nil {
				return nil, err
			}
			out[name] = ingestor.Data{Dataset: part}
		}
	}
	return out, nil
}

// NDJSON is a writer. It names each file after its item, so a batch that is sent again does no harm.
type NDJSON struct {
	Path string `option:"path" required:"true" help:"The folder to write to."`
}

// Write stores the rows of each item.
func (n *NDJSON) Write(
	_ ingestor.Context, batch ingestor.Batch, read func(ingestor.Item) (ingestor.Data, error),
) (ingestor.PipelineResult, error) {
	result := ingestor.PipelineResult{Batch: batch, Outputs: ingestor.OutputPaths{Primary: n.Path}}
	for _, item := range batch.Items {
		data, err := read(item)
		if err != nil {
			return result, err
		}
		if data.Table == nil {
			return result, errors.New("ndjson writes tables, not datasets")
		}
		var lines bytes.Buffer
		for err == nil && data.Table.Next() {
			result.Rows += data.Table.RecordBatch().NumRows()
			err = array.RecordToJSON(data.Table.RecordBatch(), &lines)
		}
		if err = errors.Join(err, data.Table.Err()); err != nil {
			return result, &ingestor.ItemError{Item: item, Err: err}
		}
		name := fmt.Sprintf("%s.%016x.ndjson", item.Name, xxh3.HashString(item.URI))
		if err := writeFile(filepath.Join(n.Path, name), lines.Bytes()); err != nil {
			return result, err
		}
	}
	return result, nil
}
