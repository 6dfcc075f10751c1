package transforms

import (
	"encoding/json"
	"errors"
	"maps"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/frame"
	"github.com/firecube/firecube/ingestor/pieces"
)

type attributes struct {
	Global    changes            `option:"global" help:"Attributes of the dataset, or metadata of the table, by name. A null value removes one."`
	Variables map[string]changes `option:"variables" help:"The same for each named variable or column."`
	Strictness
}

// changes keeps values as JSON, in which 3 and 3.0 still differ.
type changes map[string]json.RawMessage

func (a *attributes) Validate() error {
	if len(a.Global)+len(a.Variables) == 0 {
		return errors.New("'attributes' needs --attributes.global or --attributes.variables")
	}
	return nil
}

func (a *attributes) Transform(_ ingestor.Context, in map[string]ingestor.Data) (map[string]ingestor.Data, error) {
	return changeEach(a, in)
}

func (a *attributes) dataset(root *ingestor.Dataset) (*ingestor.Dataset, error) {
	a.Global.apply(root.Attrs)
	variables, present := variablesOf(root)
	for _, name := range slices.Sorted(maps.Keys(a.Variables)) {
		if !slices.Contains(present, name) && !a.AllowMissing {
			return nil, a.missing("attributes", "variable", name, present)
		}
	}
	for _, v := range variables {
		a.Variables[v.Name].apply(v.Attrs)
	}
	return root, nil
}

func (c changes) apply(attrs ingestor.Attrs) {
	for name, text := range c {
		if string(text) == "null" {
			delete(attrs, name)
			continue
		}
		attrs[name] = attributeOf(text)
	}
}

// attributeOf keeps whole numbers whole. A list with a null keeps it, where a typed one would have a zero.
func attributeOf(text []byte) any {
	plain, _ := as[any](text)
	if list, isList := plain.([]any); isList && slices.Contains(list, nil) {
		return plain
	}
	for _, decode := range []func([]byte) (any, bool){as[int64], as[uint64], as[[]int64], as[[]float64], as[[]string]} {
		if value, fits := decode(text); fits {
			return value
		}
	}
	return plain
}

func as[T any](text []byte) (any, bool) {
	var value T
	err := json.Unmarshal(text, &value)
	return value, err == nil
}

func (a *attributes) TransformRows(rows pieces.Rows) (pieces.Rows, error) {
	schema, f := rows.Schema(), frame.Of(rows)
	fields := f.Fields
	for _, name := range slices.Sorted(maps.Keys(a.Variables)) {
		if column := findColumn(schema, name); column >= 0 {
			fields[column].Metadata = a.Variables[name].applyToMetadata(fields[column].Metadata)
		} else if err := a.missing("attributes", "column", name, columnNames(schema)); err != nil {
			return rows, err
		}
	}
	return rebuild(f, a.Global.applyToMetadata(schema.Metadata())), nil
}

func (c changes) applyToMetadata(metadata arrow.Metadata) arrow.Metadata {
	values := metadata.ToMap()
	for name, text := range c {
		if string(text) == "null" {
			delete(values, name)
		} else if word, isText := as[string](text); isText {
			values[name] = word.(string)
		} else {
			values[name] = string(text)
		}
	}
	return arrow.MetadataFrom(values)
}
