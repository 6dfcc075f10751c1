package transforms

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/frame"
	"github.com/firecube/firecube/ingestor/pieces"
)

type rename struct {
	Names map[string]string `option:"names" required:"true" help:"New names by old ones, for variables, dimensions or columns. Attributes that refer to them follow."`
	Strictness
}

// referringAttrs list other variables or dimensions, some after a key that ends in a colon.
var referringAttrs = map[string]struct{ keysAreNames, wordsAreNames bool }{
	"coordinates":         {wordsAreNames: true},
	"bounds":              {wordsAreNames: true},
	"climatology":         {wordsAreNames: true},
	"ancillary_variables": {wordsAreNames: true},
	"formula_terms":       {wordsAreNames: true},
	"cell_measures":       {wordsAreNames: true},
	"grid_mapping":        {keysAreNames: true, wordsAreNames: true},
	"cell_methods":        {keysAreNames: true},
}

func (r *rename) Validate() error {
	for old, name := range r.Names {
		if name == "" || strings.Contains(name, "/") {
			return fmt.Errorf("names: '%s' cannot be renamed to '%s'", old, name)
		}
	}
	return nil
}

func (r *rename) Transform(_ ingestor.Context, in map[string]ingestor.Data) (map[string]ingestor.Data, error) {
	return changeEach(r, in)
}

func (r *rename) of(name string) string { return cmp.Or(r.Names[name], name) }

func (r *rename) dataset(root *ingestor.Dataset) (*ingestor.Dataset, error) {
	variables, present := variablesOf(root)
	var dims []string
	for _, v := range variables {
		dims = append(dims, v.Dims...)
	}
	present = append(present, dims...)
	for _, old := range slices.Sorted(maps.Keys(r.Names)) {
		if !slices.Contains(present, old) && !r.AllowMissing {
			return nil, r.missing("rename", "variable or dimension", old, present)
		}
	}
	if err := r.checkClash("dimensions", dims); err != nil {
		return nil, err
	}
	for _, group := range root.Walk("") {
		var names []string
		for _, v := range group.Variables {
			names, v.Name = append(names, v.Name), r.of(v.Name)
			for d, dim := range v.Dims {
				v.Dims[d] = r.of(dim)
			}
			r.followReferences(v.Attrs)
		}
		if err := r.checkClash("variables", names); err != nil {
			return nil, err
		}
		group.Time = r.of(group.Time)
		r.followReferences(group.Attrs)
	}
	return root, nil
}

func (r *rename) checkClash(what string, names []string) error {
	was := map[string]string{}
	for _, old := range names {
		if other, taken := was[r.of(old)]; taken && other != old {
			return fmt.Errorf("the %s '%s' and '%s' would both be named '%s'", what, other, old, r.of(old))
		}
		was[r.of(old)] = old
	}
	return nil
}

func (r *rename) followReferences(attrs ingestor.Attrs) {
	for attr, syntax := range referringAttrs {
		words := strings.Fields(attrs.Text(attr))
		for i, word := range words {
			if key, isKey := strings.CutSuffix(word, ":"); isKey && syntax.keysAreNames {
				words[i] = r.of(key) + ":"
			} else if !isKey && syntax.wordsAreNames {
				words[i] = r.of(word)
			}
			if words[i] != word {
				attrs[attr] = strings.Join(words, " ")
			}
		}
	}
}

func (r *rename) TransformRows(rows pieces.Rows) (pieces.Rows, error) {
	schema, f, exact := rows.Schema(), frame.Of(rows), rename{Names: map[string]string{}}
	for _, old := range slices.Sorted(maps.Keys(r.Names)) {
		if column := findColumn(schema, old); column >= 0 {
			exact.Names[f.Fields[column].Name], f.Fields[column].Name = r.Names[old], r.Names[old]
		} else if err := r.missing("rename", "column", old, columnNames(schema)); err != nil {
			return rows, err
		}
	}
	return rebuild(f, schema.Metadata()), exact.checkClash("columns", columnNames(schema))
}
