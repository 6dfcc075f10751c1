package transforms

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/ingestor/computed"
	"github.com/firecube/firecube/ingestor/frame"
	"github.com/firecube/firecube/ingestor/pieces"
)

// InputDropper leaves out what was read or derived only for expressions.
type InputDropper struct {
	Results []string
	// IsDropped tells the results that are not to be stored.
	IsDropped func(result string) bool
}

// Transform drops such variables and columns.
func (d *InputDropper) Transform(_ ingestor.Context, in map[string]ingestor.Data) (map[string]ingestor.Data, error) {
	return changeEach(d, in)
}

func (d *InputDropper) drops(name string) bool {
	return slices.Contains(d.Results, name) && d.IsDropped(name)
}

func (d *InputDropper) dataset(group *ingestor.Dataset) (*ingestor.Dataset, error) {
	d.dropFrom(group)
	return group, nil
}

// dropFrom reports whether it has left nothing of a group.
func (d *InputDropper) dropFrom(group *ingestor.Dataset) (isEmptied bool) {
	before := len(group.Variables) + len(group.Groups)
	group.Variables = slices.DeleteFunc(group.Variables, func(v *ingestor.Variable) bool {
		input, isCopy := computed.InputIn(v.Attrs)
		return v.Attrs[cf.AttrInputOnly] != nil || d.drops(v.Name) || isCopy && d.drops(input.Result)
	})
	group.Groups = slices.DeleteFunc(group.Groups, d.dropFrom)
	return before > 0 && len(group.Variables)+len(group.Groups) == 0
}

// TransformRows drops such columns.
func (d *InputDropper) TransformRows(rows pieces.Rows) (pieces.Rows, error) {
	all := frame.Of(rows)
	kept := frame.Frame{Len: all.Len}
	for i, field := range all.Fields {
		if metadataOf(field, cf.FieldInputOnly) == "" && !d.drops(field.Name) {
			kept.Fields, kept.Columns = append(kept.Fields, field), append(kept.Columns, all.Columns[i])
		}
	}
	return rebuild(kept, rows.Schema().Metadata()), nil
}

func metadataOf(field arrow.Field, key string) string {
	value, _ := field.Metadata.GetValue(key)
	return value
}
