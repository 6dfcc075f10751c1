package transforms

import (
	"errors"
	"fmt"
	"slices"

	"github.com/expr-lang/expr/ast"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/computed"
	"github.com/firecube/firecube/ingestor/formula"
	"github.com/firecube/firecube/ingestor/geo"
	"github.com/firecube/firecube/ingestor/physical"
)

// acrossItems is what a stage has to know of its run before it leaves a result to the cube.
type acrossItems struct {
	tabling
	combines bool
}

func (a *acrossItems) noteCombining(ctx ingestor.Context) {
	a.combines = !slices.Contains([]any{nil, ""}, ctx.Options()["combine"])
}

func (a *acrossItems) checkOutput() error {
	const twoRuns = "ingest the files into a cube first, and then that cube with `firecube ingest zarr`"
	switch {
	case a.rowsOf != nil:
		return errors.New("it needs values from other files, which only a cube brings together; " + twoRuns)
	case a.combines:
		return errors.New("it needs values from other files before they are combined; " + twoRuns + " and --combine")
	}
	return nil
}

func errNotYetKnown(v *ingestor.Variable) error {
	return fmt.Errorf("the cube works %s out from several files, so no other option can read it; "+
		"write this into its expression, or apply it to a copy made with `firecube ingest zarr`", v.Name)
}

// handOver leaves a derivation to the cube, in each group that has some of its data.
func (d *deriver) handOver(one derivation, groups []geo.Group) error {
	root, err := d.inlined(one)
	if err != nil {
		return err
	}
	for _, group := range groups {
		data, names := physical.DataOf(group), formula.Names(root)
		if !slices.ContainsFunc(names, func(name string) bool { return data[group.Variable(name)] }) {
			continue
		}
		if err := d.checkOutput(); err != nil {
			_, absent := findInputs(groups, group, names)
			_, present := variablesOf(groups[0].Dataset)
			return fmt.Errorf("%w. Or else a name is mistyped: %w", err, noSuch("variable", absent, present))
		}
		added, err := d.copiesOfInputs(one, root, group)
		if err != nil {
			return err
		}
		one.replaceIn(group.Dataset, added...)
	}
	return nil
}

// copiesOfInputs returns a private copy of each input that a group has. The leading one brings the placeholder.
func (d *deriver) copiesOfInputs(one derivation, root ast.Node, group geo.Group) ([]*ingestor.Variable, error) {
	data := physical.DataOf(group)
	leader := firstName(root, func(name string) bool {
		v := group.Find(name)
		return v == nil || data[v]
	})
	var copies []*ingestor.Variable
	for number, name := range formula.Names(root) {
		v := group.Find(name)
		if v == nil {
			continue
		}
		if computed.IsPlaceholder(v) {
			return nil, errNotYetKnown(v)
		}
		decoded, err := physical.InputOf(v, d.validRange)
		if err != nil {
			return nil, err
		}
		kept, err := computed.WithConstantsAsTyped(root, name, decoded)
		if err != nil {
			return nil, err
		}
		input := computed.Input{
			Result: one.name, Name: computed.InputName(number), Leads: name == leader, Expression: root.String(),
		}
		copies = append(copies, input.Copy(kept, d.validRange))
		if input.Leads {
			attrs := one.attrsFrom([]*ingestor.Variable{v}, ingestor.Float64)
			copies = append(copies, computed.Placeholder(one.name, v, floatTypeOf(decoded), attrs))
		}
	}
	return copies, nil
}

// inlined returns an expression with the others that it reads written into it.
func (d *deriver) inlined(one derivation) (ast.Node, error) {
	root, err := formula.Parse(one.root.String())
	if err != nil {
		return nil, err
	}
	ast.Walk(&root, patcher(func(node *ast.Node) {
		name := formula.NameOf(*node)
		at := slices.IndexFunc(d.ordered, func(other derivation) bool { return other.name == name })
		// One that reads its own name has replaced that variable already.
		if at >= 0 && name != one.name && !slices.Contains(d.ordered[at].inputs, name) && err == nil {
			*node, err = d.inlined(d.ordered[at])
		}
	}))
	return root, err
}

type patcher func(*ast.Node)

func (p patcher) Visit(node *ast.Node) { p(node) }

// firstName returns the first of an expression's inputs, from the left, that passes a test.
func firstName(root ast.Node, passes func(string) bool) (first string) {
	inputs := formula.Names(root)
	formula.Walk(root, func(node ast.Node) {
		if name := formula.NameOf(node); first == "" && slices.Contains(inputs, name) && passes(name) {
			first = name
		}
	})
	return first
}
