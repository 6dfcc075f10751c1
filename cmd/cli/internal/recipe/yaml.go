package recipe

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/firecube/firecube/ingestor/telemetry"
)

const (
	maxSize  = 1 << 20
	maxDepth = 32
	maxSteps = 100
	// maxValues and maxText count what aliases and variables expand to.
	maxValues = 20_000
	maxText   = 4 * maxSize
	// Each run is built anew, so maxWeight bounds the runs times the values, with long texts counted as several.
	maxWeight = 100 * maxValues
)

// node is a YAML value with its line, after aliases and variables are put in.
type node struct {
	line   int
	scalar any // nil, a string, a bool or a json.Number
	list   []*node
	fields []field
	isList bool
	isMap  bool
	// unset marks a value that a missing variable left incomplete, which is not worth a second fault.
	unset bool
}

type field struct {
	key   string
	line  int
	value *node
}

func (n *node) get(key string) *node {
	if i := slices.IndexFunc(n.fields, func(f field) bool { return f.key == key }); i >= 0 {
		return n.fields[i].value
	}
	return nil
}

func (n *node) isNull() bool { return n == nil || !n.isList && !n.isMap && n.scalar == nil }

// elements treats one value as a list of one.
func (n *node) elements() []*node {
	if n.isList {
		return n.list
	}
	return []*node{n}
}

// plain returns the value as JSON would hold it.
func (n *node) plain() any {
	switch {
	case n.isList:
		list := make([]any, len(n.list))
		for i, element := range n.list {
			list[i] = element.plain()
		}
		return list
	case n.isMap:
		values := map[string]any{}
		for _, f := range n.fields {
			values[f.key] = f.value.plain()
		}
		return values
	}
	return n.scalar
}

// reader turns YAML into nodes.
type reader struct {
	*faultList
	values, text int
}

var errTooLarge = errors.New("the recipe is too large or too deeply nested: " +
	"the limits are 1 MiB, 32 levels and 20,000 values")

var placeholder = regexp.MustCompile(`\{\{[\s\p{Zs}]*(.*?)[\s\p{Zs}]*\}\}`)

// readYAML returns no root if the text is no YAML, or is past a limit.
func readYAML(text []byte, faults *faultList) (root *node, weight int) {
	if len(text) > maxSize {
		faults.add(1, "", "%v", errTooLarge)
		return nil, 0
	}
	var documents []*yaml.Node
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			addSyntaxError(text, err, faults)
			return nil, 0
		}
		if len(document.Content) > 0 && document.Content[0].ShortTag() != "!!null" {
			documents = append(documents, document.Content[0])
		}
	}
	if len(documents) == 0 {
		return &node{line: 1, isMap: true}, 0
	}
	if len(documents) > 1 {
		faults.add(documents[1].Line, "", "a second YAML document starts here; a file holds one recipe")
	}
	r := &reader{faultList: faults}
	root, err := r.read(documents[0], 0)
	if err != nil {
		faults.add(1, "", "%v", err)
	}
	return root, r.values + r.text/(maxText/maxValues)
}

func addSyntaxError(text []byte, err error, faults *faultList) {
	line, message := 1, strings.TrimPrefix(err.Error(), "yaml: ")
	if parts := regexp.MustCompile(`^line (\d+): (.*)`).FindStringSubmatch(message); parts != nil {
		line, _ = strconv.Atoi(parts[1])
		message = parts[2]
	}
	for _, slip := range [][2]string{
		{`(?m)^[^#"'\n]*(:|-) +\{\{.*\}\}[^\s,\]}]`, "a value that starts with {{ needs quotes"},
		{`(?m)^[^#"'\n]*: +(\{\w[^\s}]*\}[^\s,\]}]|\*[^\w\s])`, "a pattern that starts with { or * needs quotes"},
		{"(?m)^```", "remove the Markdown fence"},
		{`(?m)(^[ -]*|:)\x{a0}`, "a no-break space stands where a plain one must"},
		{`(?m)^ *\t`, "indent with spaces, not tabs"},
		{`(?m)^[^#\n]*"[A-Za-z]:\\`, "a Windows path needs single quotes, or none"},
	} {
		if at := regexp.MustCompile(slip[0]).FindIndex(text); at != nil {
			line, message = 1+bytes.Count(text[:at[0]], []byte("\n")), slip[1]
			break
		}
	}
	faults.add(line, "", "this is not valid YAML: %s", message)
}

func (r *reader) read(source *yaml.Node, depth int) (*node, error) {
	r.values++
	if depth > maxDepth || r.values > maxValues || r.text > maxText {
		return nil, errTooLarge
	}
	if name, ok := barePlaceholder(source); ok {
		source = &yaml.Node{Kind: yaml.ScalarNode, Value: "{{ " + name + " }}", Line: source.Line}
	}
	switch source.Kind {
	case yaml.AliasNode:
		return r.read(source.Alias, depth+1)
	case yaml.MappingNode:
		return r.readMap(source, depth)
	case yaml.SequenceNode:
		n := &node{line: source.Line, isList: true}
		for _, element := range source.Content {
			value, err := r.read(element, depth+1)
			if err != nil {
				return nil, err
			}
			n.list, n.unset = append(n.list, value), n.unset || value.unset
		}
		return n, nil
	}
	return r.readScalar(source), nil
}

// barePlaceholder recognises {{ env.NAME }} without quotes, which to YAML is a map whose key is a map.
func barePlaceholder(n *yaml.Node) (string, bool) {
	for range 2 {
		if n.Kind != yaml.MappingNode || len(n.Content) != 2 || n.Content[1].ShortTag() != "!!null" {
			return "", false
		}
		n = n.Content[0]
	}
	return n.Value, n.Kind == yaml.ScalarNode
}

func (r *reader) readMap(source *yaml.Node, depth int) (*node, error) {
	n := &node{line: source.Line, isMap: true}
	lines := map[string]int{}
	var inherited []field
	for pair := range slices.Chunk(source.Content, 2) {
		key := pair[0]
		r.text += len(key.Value)
		value, err := r.read(pair[1], depth+1)
		if err != nil {
			return nil, err
		}
		n.unset = n.unset || value.unset
		switch first, repeated := lines[key.Value]; {
		case key.ShortTag() == "!!merge":
			for _, base := range value.elements() {
				inherited = append(inherited, base.fields...)
			}
		case key.Kind != yaml.ScalarNode:
			r.add(key.Line, "", "a key must be plain text")
		case repeated:
			r.add(key.Line, "", "'%s' is given twice, first on line %d", key.Value, first)
		default:
			lines[key.Value], n.fields = key.Line, append(n.fields, field{key.Value, key.Line, value})
		}
	}
	for _, f := range inherited {
		if _, overridden := lines[f.key]; !overridden {
			lines[f.key], n.fields = f.line, append(n.fields, f)
		}
	}
	return n, nil
}

// readScalar keeps a value as it was typed unless JSON reads it alike, so 007 and a date stay text.
func (r *reader) readScalar(source *yaml.Node) *node {
	n := &node{line: source.Line}
	text := placeholder.ReplaceAllStringFunc(source.Value, func(found string) string {
		name, isVariable := strings.CutPrefix(placeholder.FindStringSubmatch(found)[1], "env.")
		value, set := os.LookupEnv(name)
		if !isVariable {
			r.add(source.Line, "", "%s is not of the form {{ env.NAME }}", found)
		} else if !set {
			r.add(source.Line, "", "the environment variable %s is not set", name)
		}
		n.unset = n.unset || !isVariable || !set
		if r.text > maxText {
			return ""
		}
		r.text += len(value)
		telemetry.AddSetting(name, value, false)
		return value
	})
	r.text += len(source.Value)
	switch quoted := source.Style != 0; {
	case source.ShortTag() == "!!null":
	case !quoted && source.ShortTag() == "!!bool":
		n.scalar = strings.EqualFold(text, "true")
	case !quoted && text != "" && strings.Trim(text, "+-.eE0123456789") == "" && json.Valid([]byte(text)):
		n.scalar = json.Number(text)
	default:
		n.scalar = text
	}
	return n
}
