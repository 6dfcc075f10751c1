package host

import (
	"iter"

	"github.com/firecube/firecube/ingestor"
)

// Settler is a built-in transform that takes from a run's items the settings that the user leaves open.
// The product remembers them as if they had been given.
type Settler interface {
	// Settle is called before any item is stored. It returns values by the names of its options.
	Settle(from Samples) (map[string]any, error)
}

// Samples are what a Settler may look at.
type Samples struct {
	// Datasets yields what the transform would be given, for items from all over the run. It skips bad ones.
	Datasets iter.Seq[*ingestor.Dataset]
	// Open lends the dataset at a path or a URI.
	Open func(uri string, use func(*ingestor.Dataset) error) error
}

// Settled is the value that a Settler has given to an option.
type Settled struct {
	Option
	Value any
}

func settleOf(plugin Settler) func(Samples) ([]Settled, error) {
	return func(from Samples) (settled []Settled, err error) {
		values, err := plugin.Settle(from)
		for _, option := range DescribeOptions(plugin) {
			if value, found := values[option.Name]; found {
				settled = append(settled, Settled{option, value})
			}
		}
		return settled, err
	}
}
