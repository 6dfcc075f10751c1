package contract

import (
	"fmt"
	"slices"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/host"
)

// Output describes a template to the registry.
type Output struct {
	// Format names the output in the log, in recipes and on the command line.
	Format string
	// VariantOf is set for another way to publish what a plain format holds, and names that format.
	VariantOf string
	// Writers are the names under which the template is listed as a writer plugin, with their summaries.
	Writers map[string]string
	// DefaultFor is the content that goes to this output unless the user asks for another.
	DefaultFor []host.Content
	// AlsoTakes is the content that it stores when asked to.
	AlsoTakes []host.Content
	// New returns the template for a product, or for nil to work on what is stored.
	New func(product any) Template
	// NewForWriter is set by the one template that sends items to a writer plugin.
	NewForWriter func(product, writer *host.Abilities) Template
}

// Takes reports whether the output can store any of a product's kinds of content.
func (o Output) Takes(gives []host.Content) bool {
	return slices.ContainsFunc(gives, func(content host.Content) bool {
		return slices.Contains(o.DefaultFor, content) || slices.Contains(o.AlsoTakes, content)
	})
}

var outputs []Output

// Register adds a template, from an init function. It panics if the format is taken.
func Register(output Output) {
	if _, taken := OutputNamed(output.Format); taken {
		panic(fmt.Sprintf("firecube: two templates are named %q; rename one", output.Format))
	}
	outputs = append(outputs, output)
	for name, summary := range output.Writers {
		create := func() any { return output.New(nil) }
		ingestor.Register(ingestor.Plugin{Name: name, Kind: ingestor.KindWriter, Summary: summary, New: create})
	}
}

// Outputs returns the registered templates.
func Outputs() []Output { return slices.Clone(outputs) }

// FindOutput returns the first registered template that matches.
func FindOutput(matches func(Output) bool) (Output, bool) {
	if i := slices.IndexFunc(outputs, matches); i >= 0 {
		return outputs[i], true
	}
	return Output{}, false
}

// OutputNamed returns the template of a format, or the one that is listed as the writer of that name.
func OutputNamed(name string) (Output, bool) {
	return FindOutput(func(output Output) bool {
		_, isWriter := output.Writers[name]
		return isWriter || output.Format == name
	})
}

// PlainFormat returns the format that another is a variant of, or else that format itself.
func PlainFormat(format string) string {
	if output, found := OutputNamed(format); found && output.VariantOf != "" {
		return output.VariantOf
	}
	return format
}

// Follower is a template of a plain format that also writes its variants, so that later runs need not name them.
type Follower interface {
	// Follow is called once the log is read, if the product is stored in a variant. Format then
	// gives that variant. Other goroutines may be calling Format meanwhile.
	Follow(variant string)
}
