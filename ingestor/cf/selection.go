package cf

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/internal/seen"
)

// Selection is the options that choose a part of a dataset. A dataset product
// embeds it and passes each dataset through Apply.
//
// A name is a variable or a group, with as much of its path as tells it apart.
// A leading slash anchors it at the file's root.
type Selection struct {
	Variables     []string `option:"variables" shapes:"selection" help:"Keep only these variables or groups (name or group/name), with their coordinates, bounds and grid mappings."`
	DropVariables []string `option:"drop_variables" shapes:"exclusion" help:"Leave out these variables or groups (name or group/name)."`
	Group         string   `option:"group" shapes:"values" help:"Read this group as the root. A pattern such as BEAM* reads each group that matches, along the dimension or column 'group'."`

	// What the template will read times from has to survive the selection.
	timeVariables  []string
	timeAttributes []string
	// inputs are the variables that the run's expressions read, and results those that they make.
	inputs, results []string
	// makesRows is set if the run writes a table.
	makesRows bool
	// namesLater is set if a file's variable gets its name from the path, after Apply.
	namesLater bool

	// seen has the path of every variable in any dataset so far.
	seen seen.Names
}

// Start notes what the run writes, and where it takes its times from.
// A product with a Start of its own calls it.
func (s *Selection) Start(ctx ingestor.Context) error {
	s.makesRows = slices.Contains([]string{"parquet", "delta"}, ctx.Storage().Format)
	source, _ := ctx.Options()["time_from"].(string)
	switch kind, name, _ := strings.Cut(source, ":"); kind {
	case "variable":
		s.timeVariables = partPaths(name)
	case "attribute":
		s.timeAttributes = partPaths(name)
	}
	return nil
}

// Apply returns the chosen part of a dataset, which it takes over: the result
// releases it, and it is closed on an error.
func (s *Selection) Apply(dataset *ingestor.Dataset) (*ingestor.Dataset, error) {
	return s.ApplyAnd(dataset, nil)
}

// Preparer changes the chosen part of a dataset, which was the group at that path.
type Preparer func(chosen *ingestor.Dataset, group string) error

// ApplyAnd is Apply for a product that changes what is chosen. Where the option group is a
// pattern, each group is prepared on its own, before they are stacked.
func (s *Selection) ApplyAnd(dataset *ingestor.Dataset, prepare Preparer) (chosen *ingestor.Dataset, err error) {
	if s.isPattern(dataset) {
		chosen, err = s.chooseEach(dataset, prepare)
	} else if chosen, err = s.chooseGroup(dataset, s.Group); err == nil {
		err = s.finish(chosen, s.Group, prepare)
	}
	if err != nil {
		_ = dataset.Close() // the first error says more
		return nil, err
	}
	return chosen, nil
}

func (s *Selection) finish(chosen *ingestor.Dataset, group string, prepare Preparer) error {
	if err := refuseUnsupported(chosen, s.DropVariables); err != nil || prepare == nil {
		return err
	}
	return prepare(chosen, group)
}

// CheckNames refuses a name that matched nothing in any dataset given to Apply.
// One file of a series may lack a variable, so only the template, once it has
// read every header for a new cube, can tell a gap from a slip of the keyboard.
func (s *Selection) CheckNames() error {
	paths := s.seen.Sorted()
	if len(paths) == 0 {
		return nil
	}
	for _, result := range s.results {
		paths = append(paths, "/"+result)
	}
	if err := checkNames("variables", s.Variables, paths); err != nil {
		return err
	}
	return checkNames("drop_variables", s.DropVariables, paths)
}

func checkNames(option string, names, paths []string) error {
	for _, name := range names {
		if len(paths) == 0 || slices.ContainsFunc(paths, func(p string) bool { return matchesPath(name, p) }) {
			continue
		}
		candidates := make([]string, len(paths))
		for i, p := range paths {
			if candidates[i] = path.Base(p); strings.Contains(name, "/") {
				candidates[i] = p[1:]
			}
		}
		return fmt.Errorf("%s: there is no variable '%s'%s", option, name, ingestor.DidYouMean(name, candidates))
	}
	return nil
}

func (s *Selection) chooseGroup(dataset *ingestor.Dataset, group string) (*ingestor.Dataset, error) {
	if group == "" && len(s.Variables)+len(s.DropVariables) == 0 {
		return dataset, nil
	}
	tree := indexTree(dataset)
	top := path.Join("/", group)
	if tree.groups[top] == nil {
		return nil, fmt.Errorf("group: there is no group '%s'%s", group,
			ingestor.DidYouMean(top, slices.Sorted(maps.Keys(tree.groups))))
	}
	inside := slices.DeleteFunc(slices.Clone(tree.paths), func(p string) bool { return !isBelow(p, top) })
	s.seen.Add(inside...)
	inputs := s.inputsIn(tree, top)
	isNamed := func(p string) bool { return matchesAny(s.Variables, p) }
	keepsAll := len(s.Variables) == 0 || s.namesLater && len(inputs) == 0 && !slices.ContainsFunc(inside, isNamed)
	for _, p := range inside {
		if (keepsAll || isNamed(p)) && !matchesAny(s.DropVariables, p) {
			tree.keep(p)
		}
	}
	if len(tree.kept) == 0 && (len(s.results) == 0 || len(inputs) == 0) {
		if err := checkNames("variables", s.Variables, inside); err != nil {
			return nil, fmt.Errorf("%w: %w", ingestor.ErrNothingSelected, err)
		}
	}
	if s.makesRows {
		tree.keepFeatures(top)
	}
	tree.keepTimes(top, s.timeVariables)
	for _, attr := range s.timeAttributes {
		tree.keepOwner(path.Join(top, path.Dir(attr)))
	}
	maps.DeleteFunc(tree.kept, func(p string, _ bool) bool { return matchesAny(s.DropVariables, p) })
	s.keepInputs(tree, top, inputs)

	chosen := tree.prune(top)
	chosen.Name, chosen.Release = "", dataset.Release
	tree.inheritVariables(chosen, top)
	for _, attr := range s.timeAttributes {
		tree.inheritAttribute(chosen, top, attr)
	}
	return chosen, nil
}

func matchesAny(names []string, variablePath string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return matchesPath(name, variablePath) })
}

// matchesPath reports whether name stands for the variable or for a group above it.
func matchesPath(name, variablePath string) bool {
	if strings.HasPrefix(name, "/") {
		return isBelow(variablePath, path.Clean(name))
	}
	return strings.Contains(variablePath+"/", "/"+path.Clean(name)+"/")
}

func isBelow(p, group string) bool {
	return group == "/" || strings.HasPrefix(p+"/", group+"/")
}

// isInReach reports whether a variable lies in a group, below it or in one that encloses it.
func isInReach(p, group string) bool { return isBelow(p, group) || isBelow(group, path.Dir(p)) }

// refuseUnsupported repeats what is dropped already, so that its advice can be followed as it stands.
func refuseUnsupported(dataset *ingestor.Dataset, dropped []string) error {
	var names []string
	var cause error
	for at, group := range dataset.Walk("/") {
		for _, v := range group.Variables {
			if v.Unsupported != nil {
				if names = append(names, path.Join(at, v.Name)[1:]); cause == nil {
					cause = v.Unsupported
				}
			}
		}
	}
	if cause == nil {
		return nil
	}
	others := "it out"
	if len(names) > 1 {
		others = "out all such variables"
	}
	return fmt.Errorf("variable %s cannot be stored: %w; leave %s with --drop-variables %s",
		names[0], cause, others, strings.Join(slices.Concat(dropped, names), ","))
}
