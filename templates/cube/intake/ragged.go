package intake

import (
	"fmt"

	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/storage/zarr"
)

// refuseRagged refuses to stack CF ragged arrays. The counts of one item would share out the
// samples of another. Neither one instance alone is at risk, nor an item that is one whole step.
func (c *contents) refuseRagged(scopes []*scope) error {
	for g, group := range c.groups {
		if s := scopes[g]; s != nil && s.dim == "" {
			continue
		}
		for _, ragged := range cf.RaggedOf(group.Variables) {
			if cf.LengthOf(group.Variables, ragged.Instances) <= 1 {
				continue
			}
			return UnusableAxisError{fmt.Errorf("it holds ragged arrays, in which %s says to which %s each %s belongs, "+
				"and a cube cannot stack those; make a table of it with --output-format parquet --row-dims %[3]s",
				zarr.Join(group.path, ragged.Variable.Name), ragged.Instances, ragged.Samples)}
		}
	}
	return nil
}
