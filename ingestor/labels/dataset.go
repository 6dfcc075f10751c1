package labels

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"path"
	"slices"
	"strings"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
)

// labelDataset returns a dataset that reads from the source and releases it.
func (l *Labeller) labelDataset(source *ingestor.Dataset, name string, ofPath []label) (*ingestor.Dataset, error) {
	root := editable(source)
	if !cf.HoldsData(root) { // with labels it would no longer pass for empty
		return root, nil
	}
	var dims []label
	for _, own := range ofPath {
		var err error
		switch own.name {
		case timeField:
			err = setTime(root, own.value.(cf.Time), strings.Contains(l.pattern.timeFormat, "%f"))
		case variableField:
			err = l.nameVariable(root, own.value.(string))
		default:
			dims = append(dims, own)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", patternKey, err)
		}
	}
	if err := l.declareFills(root); err != nil {
		return nil, err
	}
	for _, dim := range dims {
		if err := l.addLabel(root, dim); err != nil {
			return nil, fmt.Errorf("%s: %w", patternKey, err)
		}
	}
	for _, s := range l.sources {
		if err := l.addFrom(root, s, name); err != nil {
			return nil, s.blame(err)
		}
	}
	return root, nil
}

// editable copies the groups and the variables of a dataset. Their attributes stay shared.
func editable(source *ingestor.Dataset) *ingestor.Dataset {
	group := *source
	group.Variables, group.Groups = nil, nil
	for _, v := range source.Variables {
		group.Variables = append(group.Variables, new(*v))
	}
	for _, child := range source.Groups {
		group.Groups = append(group.Groups, editable(child))
	}
	return &group
}

func setAttr(v *ingestor.Variable, name string, value any) {
	v.Attrs = cf.Without(v.Attrs)
	v.Attrs[name] = value
}

func variablesOf(root *ingestor.Dataset) (all []*ingestor.Variable) {
	for _, group := range root.Walk("") {
		all = append(all, group.Variables...)
	}
	return all
}

func remove(root *ingestor.Dataset, unwanted *ingestor.Variable) {
	for _, group := range root.Walk("") {
		group.Variables = slices.DeleteFunc(group.Variables, func(v *ingestor.Variable) bool { return v == unwanted })
	}
}

// setTime dates a dataset of one step. Its own time stays as time_in_source, as it does with time_from.
func setTime(root *ingestor.Dataset, t cf.Time, hasFraction bool) error {
	dim := timeField
	if own, _ := (cf.TimeOptions{}).FindAxis(root, ""); own != nil && own.Dim != "" { // a broken axis may be the reason
		dim = own.Dim
	}
	var dims []string
	var shape []int
	for _, v := range variablesOf(root) {
		d := slices.Index(v.Dims, dim)
		if d < 0 {
			continue
		}
		if v.Shape[d] != 1 {
			return fmt.Errorf("the path gives one time, but %s has %d along its dimension %s; "+
				"write * in the place of the field time", v.Name, v.Shape[d], dim)
		}
		dims, shape = []string{dim}, []int{1}
	}
	if own := root.Variable(timeField); own != nil {
		own.Name += "_in_source"
	}
	count, unit := t.Seconds, "seconds"
	if hasFraction {
		count, unit = t.Go().UnixMicro(), "microseconds"
	}
	attrs := ingestor.Attrs{"standard_name": "time", "axis": "T", "units": unit + " since 1970-01-01"}
	root.Variables = append(root.Variables, ingestor.NewVariable(timeField, dims, shape, []int64{count}, attrs))
	root.Time = timeField
	return nil
}

// nameVariable renames the one data variable, unless a data variable has that name already.
func (l *Labeller) nameVariable(root *ingestor.Dataset, name string) error {
	data := dataVariables(root)
	for _, s := range l.sources {
		if used, err := cf.FindVariable(root, s.argument); s.kind == fromVariable && err == nil {
			data = slices.DeleteFunc(data, func(v *ingestor.Variable) bool { return v == used })
		}
	}
	var names []string
	for _, v := range data {
		names = append(names, v.Name)
	}
	switch {
	case slices.Contains(names, name):
		return l.rename(root, data[slices.Index(names, name)], name)
	case len(data) != 1:
		return fmt.Errorf("{variable} names the variable of a file that has one, and this has %d (%s); "+
			"choose one with --variables NAME, or give the field another name to make it a dimension",
			len(data), strings.Join(names, ", "))
	case isTaken(root, name):
		return fmt.Errorf("its variable would be named %s, as one of its coordinates is; "+
			"take more of the path into the field, or give the field another name to make it a dimension", name)
	}
	return l.rename(root, data[0], name)
}

// rename gives a variable its name, and applies the selection to that.
func (l *Labeller) rename(root *ingestor.Dataset, v *ingestor.Variable, name string) error {
	former := v.Name
	if v.Name = name; l.reselect == nil {
		return nil
	}
	for at, group := range root.Walk("/") {
		if slices.Contains(group.Variables, v) {
			former = path.Join(at, former)
		}
	}
	kept, err := l.reselect(v, former)
	if kept == nil {
		remove(root, v)
		return err
	}
	*v = *kept
	return nil
}

// dataVariables leaves out the scalars and what describes other variables.
func dataVariables(root *ingestor.Dataset) []*ingestor.Variable {
	all, describing := variablesOf(root), map[string]bool{}
	for _, v := range all {
		for _, attr := range []string{"coordinates", "bounds", "climatology", "grid_mapping", "formula_terms"} {
			for word := range strings.FieldsSeq(v.Attrs.Text(attr)) {
				describing[word[strings.LastIndex(word, "/")+1:]] = true
			}
		}
	}
	return slices.DeleteFunc(all, func(v *ingestor.Variable) bool {
		isPlace := slices.Contains([]string{"latitude", "longitude"}, v.Attrs.Text("standard_name"))
		isTime := len(v.Dims) == 1 && cf.IsTime(v)
		return len(v.Dims) == 0 || cf.IsCoordinate(v) || isPlace || isTime || describing[v.Name]
	})
}

// isTaken reports whether a variable or a dimension has a name.
func isTaken(root *ingestor.Dataset, name string) bool {
	return slices.ContainsFunc(variablesOf(root), func(v *ingestor.Variable) bool {
		return v.Name == name || slices.Contains(v.Dims, name)
	})
}

func (l *Labeller) addFrom(root *ingestor.Dataset, s source, name string) (err error) {
	var own label
	switch s.kind {
	case fromVariable:
		return promote(root, s)
	case fromAttribute:
		own, err = s.ofAttribute(root)
	default:
		own, err = s.ofName(name)
	}
	if err != nil {
		return err
	}
	return l.addLabel(root, own)
}

func (l *Labeller) addLabel(root *ingestor.Dataset, own label) error {
	if l.Rows {
		own = own.inColumn()
	}
	switch value := own.value.(type) {
	case int64:
		return addDimension(root, ingestor.NewVariable(own.name, nil, nil, []int64{value}, nil))
	case float64:
		return addDimension(root, ingestor.NewVariable(own.name, nil, nil, []float64{value}, nil))
	}
	return addDimension(root, ingestor.NewTextVariable(own.name, nil, nil, []string{own.value.(string)}, nil))
}

func addDimension(root *ingestor.Dataset, scalar *ingestor.Variable) error {
	if isTaken(root, scalar.Name) {
		return fmt.Errorf(`it has a variable or dimension %s already; choose another name, or take the labels `+
			`from that variable with --dims-from %[1]s=variable:%[1]s`, scalar.Name)
	}
	setAttr(scalar, ingestor.AttrLabels, ingestor.Unordered)
	root.Variables = append(root.Variables, scalar)
	return nil
}

// promote makes a dimension of a scalar variable, or lets a dimension that the file has grow.
func promote(root *ingestor.Dataset, s source) error {
	v, err := cf.FindVariable(root, s.argument)
	switch {
	case err != nil:
		return fmt.Errorf("%w (a selection of variables has to keep it)", err)
	case cf.IsCoordinate(v) && v.Name != s.name:
		return fmt.Errorf("%s is a dimension already, and grows only under its own name", v.Name)
	case cf.IsCoordinate(v):
		setAttr(v, ingestor.AttrLabels, cmp.Or(v.Attrs.Text(ingestor.AttrLabels), ingestor.Unordered))
		return nil
	}
	scalar, err := scalarOf(v)
	if err != nil {
		return err
	}
	remove(root, v)
	for _, other := range variablesOf(root) {
		listed := strings.Fields(other.Attrs.Text("coordinates"))
		if i := slices.Index(listed, v.Name); i >= 0 {
			listed[i] = s.name
			setAttr(other, "coordinates", strings.Join(listed, " "))
		}
	}
	scalar.Name = s.name
	return addDimension(root, scalar)
}

// scalarOf returns a variable of one value without its dimensions.
func scalarOf(v *ingestor.Variable) (*ingestor.Variable, error) {
	if length := ingestor.Whole(v.Shape).Len(); length != 1 {
		return nil, fmt.Errorf("it has %d values, and an item has one label", length)
	}
	if v.Type == ingestor.String {
		texts, err := cf.ReadText(v)
		return ingestor.NewTextVariable(v.Name, nil, nil, texts, v.Attrs), err
	}
	numbers, err := cf.ReadFloats(v)
	if err != nil {
		return nil, err
	}
	if math.IsNaN(numbers[0]) {
		return nil, errors.New("its value is missing")
	}
	read := func(_ ingestor.Region, dst []byte) error { return v.Data.Read(ingestor.Whole(v.Shape), dst) }
	return &ingestor.Variable{Name: v.Name, Type: v.Type, Attrs: v.Attrs, Data: ingestor.ReaderFunc(read)}, nil
}

// Restore returns what transforms made of a labelled dataset, with the labels that they dropped.
// Without them, the items of different members would be taken for one.
func (l *Labeller) Restore(labelled, result *ingestor.Dataset) *ingestor.Dataset {
	if l.Rows || labelled == nil || result == nil {
		return result
	}
	before := scalarLabels(labelled)
	if len(scalarLabels(result)) >= len(before) || !cf.HoldsData(result) { // they may have been renamed
		return result
	}
	restored := editable(result)
	for _, scalar := range before {
		remove(restored, restored.Variable(scalar.Name))
		restored.Variables = append(restored.Variables, scalar)
	}
	return restored
}

func scalarLabels(root *ingestor.Dataset) []*ingestor.Variable {
	return slices.DeleteFunc(slices.Clone(root.Variables), func(v *ingestor.Variable) bool {
		return len(v.Dims) > 0 || v.Attrs[ingestor.AttrLabels] == nil
	})
}
