package transforms

import (
	"strings"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/frame"
	"github.com/firecube/firecube/ingestor/pieces"
)

// History adds a line to the attribute history. The line has no date, so that it
// does not depend on which run stored which item.
type History string

func (h History) line() string { return "firecube: " + string(h) }

// Transform adds the line to every dataset and table.
func (h History) Transform(_ ingestor.Context, in map[string]ingestor.Data) (map[string]ingestor.Data, error) {
	return changeEach(h, in)
}

func (h History) dataset(root *ingestor.Dataset) (*ingestor.Dataset, error) {
	earlier, isList := root.Attrs["history"].([]string)
	if !isList {
		earlier = []string{root.Attrs.Text("history")}
	}
	before := strings.TrimRight(strings.Join(earlier, "\n"), "\n\x00")
	root.Attrs["history"] = strings.TrimSpace(before + "\n" + h.line())
	return root, nil
}

// TransformRows puts the line in the metadata of the first column, since a table keeps none of its own.
func (h History) TransformRows(rows pieces.Rows) (pieces.Rows, error) {
	f := frame.Of(rows)
	f.Fields[0] = withMetadata(f.Fields[0], map[string]string{"history": h.line()})
	return rebuild(f, rows.Schema().Metadata()), nil
}
