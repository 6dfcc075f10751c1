// Package cube is the Zarr template. It serves GenericZarr products, which give
// a dataset for each item, and DirectZarr products, which declare a schema and
// give each item's writes.
//
// Every change takes the same way. The log is read into a cube, a planner fits
// items to it, and a change compares the cube before with the cube after and
// hands the chunk writer the pieces of what differs. docs/cubes.md has the rules.
package cube

import (
	"errors"

	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/ingestor/engine/contract"
	"github.com/firecube/firecube/ingestor/host"
	"github.com/firecube/firecube/templates/cube/chunking"
	"github.com/firecube/firecube/templates/cube/intake"
	"github.com/firecube/firecube/templates/cube/regular"
)

// SlotOptions give a cube a regular time axis.
type SlotOptions = regular.Options

// Template writes a Zarr cube. Its tagged fields are its options.
type Template struct {
	cf.TimeOptions
	chunking.Options
	SlotOptions
	Validation

	product *host.Abilities
	reader  *intake.Reader
	// headers are those that the current run has read, by URI.
	headers map[string]*intake.Header
	// published is the metadata that the current run has written, by key.
	published   map[string]string
	publishedBy string
}

// New returns the template for a DatasetProduct or a DirectProduct. Commands that
// work from the log alone pass nil.
func New(product any) contract.Template { return &Template{product: host.AbilitiesOf(product)} }

// Format is the constant Format.
func (t *Template) Format() string { return Format }

// Labelled is true: a cube stores each value at its own time and place.
func (t *Template) Labelled() bool { return true }

// Validate refuses options that are malformed or contradict each other.
func (t *Template) Validate() error {
	return errors.Join(t.CheckTimeFrom(), t.Check(), t.CheckBudget())
}

// Close closes the items that are still open.
func (t *Template) Close() error {
	if t.reader != nil {
		t.reader.CloseAll()
	}
	return nil
}
