package transforms

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/expr-lang/expr/ast"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/computed"
	"github.com/firecube/firecube/ingestor/formula"
	"github.com/firecube/firecube/ingestor/frame"
	"github.com/firecube/firecube/ingestor/geo"
	"github.com/firecube/firecube/ingestor/physical"
	"github.com/firecube/firecube/ingestor/pieces"
)

type deriver struct {
	Derive map[string]definition `option:"derive" required:"true" help:"New variables or columns by name, such as {\"ws\": \"hypot(u10, v10)\"}. The flag again gives one an attribute, as in ws=units=m/s."`
	decoding
	acrossItems
	sightings

	// ordered has each derivation after those that it reads.
	ordered []derivation
}

// definition is an expression under the key "expression", and the attributes of its result.
type definition map[string]string

const expressionKey = "expression"

// MainKey lets the command line add attributes to a plain expression.
func (definition) MainKey() string { return expressionKey }

func (d *definition) UnmarshalJSON(text []byte) error {
	var expression string
	if json.Unmarshal(text, &expression) == nil {
		*d = definition{expressionKey: expression}
		return nil
	}
	if json.Unmarshal(text, (*map[string]string)(d)) != nil || (*d)[expressionKey] == "" {
		return fmt.Errorf(`%s is neither text nor texts such as {"expression": "u * 2", "units": "m"}`, text)
	}
	return nil
}

type derivation struct {
	name   string
	root   ast.Node
	inputs []string
	attrs  map[string]string
}

func (d *deriver) Validate() error {
	var waiting []derivation
	for _, name := range slices.Sorted(maps.Keys(d.Derive)) {
		one, err := parseDerivation(name, d.Derive[name])
		if err != nil {
			return fmt.Errorf("derive: %s: %w", name, err)
		}
		waiting = append(waiting, one)
	}
	for d.ordered = nil; len(waiting) > 0; {
		next := slices.IndexFunc(waiting, func(one derivation) bool { return !one.readsAny(waiting) })
		if next < 0 {
			return fmt.Errorf("derive: %s and others need each other's results; give one of them a new name",
				waiting[0].name)
		}
		d.ordered = append(d.ordered, waiting[next])
		waiting = slices.Delete(waiting, next, next+1)
	}
	return nil
}

func parseDerivation(name string, given definition) (one derivation, err error) {
	if name == "" || strings.Contains(name, "/") {
		return one, errors.New("a name is not empty, and has no slash")
	}
	one = derivation{name: name, attrs: map[string]string{"comment": name + " = " + given[expressionKey]}}
	maps.Copy(one.attrs, given)
	delete(one.attrs, expressionKey)
	if one.root, err = formula.Parse(given[expressionKey]); err != nil {
		return one, err
	}
	one.inputs = formula.Names(one.root)
	_, err = formula.Compile(one.root, nil)
	return one, err
}

// readsAny reports whether it reads another's result. Its own name stands for what the item has.
func (one derivation) readsAny(others []derivation) bool {
	return slices.ContainsFunc(others, func(other derivation) bool {
		return other.name != one.name && slices.Contains(one.inputs, other.name)
	})
}

func (d *deriver) Start(ctx ingestor.Context) error {
	d.noteCombining(ctx)
	return d.decoding.Start(ctx)
}

func (d *deriver) Computes() (inputs, results []string) {
	for _, one := range d.ordered {
		inputs, results = append(inputs, one.inputs...), append(results, one.name)
	}
	return inputs, results
}

// CheckNames refuses a derivation that no item had the inputs of.
func (d *deriver) CheckNames() error {
	for _, one := range d.ordered {
		if err := d.check("derive: "+one.name, one.inputs); err != nil {
			return err
		}
	}
	return nil
}

func (d *deriver) Transform(ctx ingestor.Context, in map[string]ingestor.Data) (map[string]ingestor.Data, error) {
	return d.change(ctx, d, in)
}

func (d *deriver) dataset(root *ingestor.Dataset) (*ingestor.Dataset, error) {
	groups := geo.Groups(root)
	for _, one := range d.ordered {
		d.seeAll(groups)
		if err := d.deriveInGroups(one, groups); err != nil {
			return nil, fmt.Errorf("%s: %w", one.name, err)
		}
	}
	return root, nil
}

// deriveInGroups puts a result into each group that has the widest of its inputs.
func (d *deriver) deriveInGroups(one derivation, groups []geo.Group) error {
	results := map[*ingestor.Dataset]*ingestor.Variable{}
	for _, group := range groups {
		inputs, absent := findInputs(groups, group, one.inputs)
		if absent != "" || slices.ContainsFunc(inputs, computed.IsPlaceholder) {
			continue
		}
		if len(inputs) > 0 && !slices.Contains(group.Variables, widest(inputs)) {
			continue
		}
		if old := group.Variable(one.name); old != nil && !physical.DataOf(group)[old] {
			return errors.New("that is the name of a coordinate; give the result another")
		}
		result, err := d.computed(one.root, inputs, false)
		if err != nil {
			return err
		}
		result.Name, result.Attrs = one.name, one.attrsFrom(inputs, result.Type)
		results[group.Dataset] = result
	}
	for group, result := range results {
		one.replaceIn(group, result)
	}
	if len(results) == 0 {
		return d.handOver(one, groups)
	}
	return nil
}

// replaceIn puts some variables in the place of the one that has the result's name.
func (one derivation) replaceIn(group *ingestor.Dataset, added ...*ingestor.Variable) {
	isReplaced := func(v *ingestor.Variable) bool { return v.Name == one.name }
	group.Variables = append(slices.DeleteFunc(group.Variables, isReplaced), added...)
}

func widest(variables []*ingestor.Variable) *ingestor.Variable {
	return slices.MaxFunc(variables, func(a, b *ingestor.Variable) int { return len(a.Dims) - len(b.Dims) })
}

// attrsFrom takes from the inputs only what says where the values lie.
func (one derivation) attrsFrom(inputs []*ingestor.Variable, kind ingestor.DataType) ingestor.Attrs {
	attrs := ingestor.Attrs{}
	for name, value := range widest(inputs).Attrs {
		if name == "coordinates" || name == "grid_mapping" || geo.IsDerived(name) {
			attrs[name] = value
		}
	}
	if slices.ContainsFunc(inputs, func(v *ingestor.Variable) bool { return v.Attrs[ingestor.AttrSparse] != nil }) {
		attrs[ingestor.AttrSparse] = "true"
	}
	if kind.IsFloat() {
		attrs["_FillValue"] = math.NaN()
	}
	for name, value := range one.attrs {
		attrs[name] = value
	}
	return attrs
}

func (d *deriver) TransformRows(rows pieces.Rows) (pieces.Rows, error) {
	for _, one := range d.ordered {
		column, err := one.column(rows)
		if err != nil {
			return rows, fmt.Errorf("%s: %w", one.name, err)
		}
		f := frame.Of(rows)
		field := withMetadata(arrow.Field{Name: one.name, Type: column.DataType(), Nullable: true}, one.attrs)
		if old := findColumn(rows.Schema(), one.name); old >= 0 {
			f.Fields[old], f.Columns[old] = field, column
		} else {
			f.Fields, f.Columns = append(f.Fields, field), append(f.Columns, column)
		}
		rows = rebuild(f, rows.Schema().Metadata())
	}
	return rows, nil
}

// column holds float64 whatever the inputs do, since their types may differ from one part of a text file to the next.
func (one derivation) column(rows pieces.Rows) (frame.Column, error) {
	results, isCondition, err := evaluateColumns(one.root, rows)
	if err != nil {
		return frame.Column{}, err
	}
	if !isCondition {
		return floatColumn(results, ingestor.Float64, encoderOf(ingestor.Float64))
	}
	truths := array.NewBooleanBuilder(memory.DefaultAllocator)
	truths.Reserve(len(results))
	for _, result := range results {
		truths.UnsafeAppend(formula.IsTrue(result))
	}
	return frame.Column{Array: truths.NewArray()}, nil
}
