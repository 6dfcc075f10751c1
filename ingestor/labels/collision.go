package labels

import (
	"encoding/json"
	"fmt"
	"iter"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/ingestor/host"
)

// Collision is the refusal of items that hold other values for one place in a cube.
type Collision struct {
	Err error
	// Variable is the array that they disagree on.
	Variable string
	// Rivals are the items that hold it at one time. The first two are known to collide.
	Rivals iter.Seq[ingestor.Item]
	// All are the run's items. Any advice has to suit each of them.
	All iter.Seq[ingestor.Item]
	// Stored says that the cube exists, and so cannot gain a dimension.
	Stored bool
}

func (c *Collision) Error() string { return c.Err.Error() }

func (c *Collision) Unwrap() error { return c.Err }

// Advice is a setting that tells colliding items apart. It takes the place of any earlier value.
type Advice struct {
	Key, Value string
	// Difference says what the items differ in, such as "a folder".
	Difference string
}

// mostRivals bounds the items that are opened for advice.
const mostRivals = 256

// rival is a colliding item, with all that may tell it from the others.
type rival struct {
	path string
	// traits are the values of its attributes and scalar variables, by their source in dims_from.
	traits map[string]string
}

// inquiry is the search for advice.
type inquiry struct {
	*Collision
	given  Options
	rivals []rival
	// taken has the names that a new dimension cannot have.
	taken map[string]bool
}

// Advise works out what tells the items apart, given the run's product.
// It reports false if nothing does but their dates.
func (c *Collision) Advise(ctx ingestor.Context, product *host.Abilities) (Advice, bool) {
	q := &inquiry{Collision: c, taken: map[string]bool{timeField: true, variableField: true}}
	if product.PathLabels != nil {
		values := ctx.Options()
		maps.DeleteFunc(values, func(key string, _ any) bool { return key != patternKey && key != dimsKey })
		if host.DecodeOptions("", values, &q.given) != nil {
			return Advice{}, false
		}
	}
	q.gather(ctx, product)
	if len(q.rivals) < 2 {
		return Advice{}, false
	}
	byPath, pathClasses := q.byPath()
	byTraits, traitClasses := q.byTraits()
	if traitClasses > pathClasses {
		return byTraits, true
	}
	return byPath, pathClasses > 0
}

// gather reads the rivals that have the labels of the first. One whose file has gone has only its path.
func (q *inquiry) gather(ctx ingestor.Context, product *host.Abilities) {
	var labels string
	for item := range q.Rivals {
		if len(q.rivals) == mostRivals {
			return
		}
		own, _ := q.given.ofURI(item.URI) // the item has been read with it
		r, key := rival{pathsOf(item.URI)[0], map[string]string{}}, keyOf(own)
		if len(q.rivals) > 1 && !strings.HasPrefix(labels, key+"\n") {
			continue
		}
		key += "\n"
		if data, err := host.Read(ctx, product, item); err == nil {
			key += q.noteTraits(r.traits, data.Dataset)
			_ = data.Close() // it was only looked at
		}
		if len(q.rivals) == 0 {
			labels = key
		}
		if len(q.rivals) < 2 || key == labels {
			q.rivals = append(q.rivals, r)
		}
	}
}

// bookkeeping matches the attributes that differ between any two files, and say nothing of their data.
var bookkeeping = regexp.MustCompile(`(?i)history|tracking|uuid|creat|date|time|file|url|doi|sum|comment|stat|^id$`)

// longestLabel tells a name from a description.
const longestLabel = 40

// noteTraits adds a dataset's traits, and returns its labels.
func (q *inquiry) noteTraits(traits map[string]string, root *ingestor.Dataset) (labels string) {
	if root == nil {
		return ""
	}
	for name := range root.Attrs {
		own, err := source{argument: name}.ofAttribute(root)
		if text := fmt.Sprint(own.value); err == nil && len(text) <= longestLabel && !bookkeeping.MatchString(name) {
			traits[fromAttribute+":"+name] = text
		}
	}
	for _, v := range variablesOf(root) {
		q.taken[v.Name] = true
		for _, dim := range v.Dims {
			q.taken[dim] = true
		}
	}
	for _, v := range root.Variables {
		switch {
		case len(v.Dims) > 0 || v.Name == q.Variable || cf.IsTime(v):
		case v.Attrs[ingestor.AttrLabels] != nil:
			labels += spellScalar(v) + "\n"
		case v.Attrs["grid_mapping_name"] == nil:
			traits[fromVariable+":"+v.Name] = spellScalar(v)
		}
	}
	return labels
}

// spellScalar is empty if the value cannot be read.
func spellScalar(v *ingestor.Variable) string {
	if texts, err := cf.ReadText(v); err == nil {
		return texts[0]
	}
	if numbers, err := cf.ReadFloats(v); err == nil {
		return fmt.Sprint(numbers[0])
	}
	return ""
}

// classes sorts the rivals into those that the facets so far cannot tell apart.
type classes []string

// split takes a facet, which has a value for each rival, if it tells more of them apart.
// A date is no label, since each file of a series would get its own.
func (c *classes) split(facet []string) bool {
	if slices.Contains(facet, "") || slices.ContainsFunc(facet, holdsDate) {
		return false
	}
	finer := slices.Clone(*c)
	for i := range finer {
		finer[i] += "/" + facet[i]
	}
	if finer.count() == c.count() {
		return false
	}
	*c = finer
	return true
}

func (c classes) count() int { return len(slices.Compact(slices.Sorted(slices.Values(c)))) }

// score is 0 unless the two items that are known to collide are told apart.
func (c classes) score() int {
	if c[0] == c[1] {
		return 0
	}
	return c.count()
}

func holdsDate(text string) bool {
	return slices.ContainsFunc(cf.TimesInName(text), func(t cf.NamedTime) bool { return !t.IsYear() })
}

func (q *inquiry) facet(of func(rival) string) []string {
	values := make([]string, len(q.rivals))
	for i, r := range q.rivals {
		values[i] = of(r)
	}
	return values
}

// knownDimensions are the usual names for what the attributes of CMIP and CORDEX stand for.
var knownDimensions = map[string]string{
	"attribute:source_id": "model", "attribute:model_id": "model", "attribute:experiment_id": "experiment",
	"attribute:variant_label": "member", "attribute:driving_model_ensemble_member": "member",
}

// sourcesByWorth lists the first rival's traits: the known ones, then variables, then attributes.
func (q *inquiry) sourcesByWorth() []string {
	rank := func(source string) int {
		switch {
		case knownDimensions[source] != "":
			return 0
		case strings.HasPrefix(source, fromVariable):
			return 1
		}
		return 2
	}
	sources := slices.Sorted(maps.Keys(q.rivals[0].traits))
	slices.SortStableFunc(sources, func(a, b string) int { return rank(a) - rank(b) })
	return sources
}

func (q *inquiry) byTraits() (Advice, int) {
	dims, names := map[string]string{}, q.newNames()
	maps.Copy(dims, q.given.DimsFrom)
	var differences []string
	apart := make(classes, len(q.rivals))
	for _, source := range q.sourcesByWorth() {
		isUsed := slices.Contains(slices.Collect(maps.Values(dims)), source)
		if isUsed || !apart.split(q.facet(func(r rival) string { return r.traits[source] })) {
			continue
		}
		kind, name, _ := strings.Cut(source, ":")
		differences = append(differences, "the "+kind+" "+name)
		if kind != fromVariable || !validName.MatchString(name) {
			name = names.take(knownDimensions[source], name)
		}
		dims[name] = source
	}
	value, _ := json.Marshal(dims) // cannot fail on text
	return Advice{dimsKey, string(value), strings.Join(differences, " and ")}, apart.score()
}

// names are those that are in use.
type names map[string]bool

func (q *inquiry) newNames() names { return maps.Clone(q.taken) }

// take returns the first of the wishes that is free, or else label, label2 and so on.
func (n names) take(wishes ...string) string {
	wishes = append(wishes, "label")
	for i := 0; ; i++ {
		name := fmt.Sprint("label", i-len(wishes)+2)
		if i < len(wishes) {
			name = wishes[i]
		}
		if !n[name] && validName.MatchString(name) {
			n[name] = true
			return name
		}
	}
}
