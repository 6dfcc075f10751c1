package settings

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/firecube/firecube/chunkmanager"
	"github.com/firecube/firecube/ingestor"
)

// The first release recorded no settings, and read all of HDF5's packing by this rule.
const packingKey, formerPacking = "packing", "cf"

// checkFormerPacking refuses another rule for as long as items of the first release stay as they are.
func (r *Review) checkFormerPacking(state *chunkmanager.State, listed, written []ingestor.Item) error {
	asked := r.run.Values[packingKey].Value
	var rules []string
	_ = json.Unmarshal([]byte(asked), &rules) // there are none if it is unset
	differs := func(rule string) bool { return rule != formerPacking && !strings.HasSuffix(rule, "="+formerPacking) }
	if !slices.ContainsFunc(rules, differs) {
		return nil
	}
	isListed, isWritten := urisOf(listed), urisOf(written)
	for _, uri := range slices.Sorted(maps.Keys(state.Items)) {
		record := state.Items[uri]
		isOwn := r.run.Input == "" || isListed[uri]
		isReplaced := r.run.Forced && isWritten[uri]
		stays := !record.Planned && !record.Aged.Wholly && !isReplaced
		if record.OfFormat1() && isOwn && stays {
			return fmt.Errorf("%s was ingested by the first release, which multiplied by scale_factor, "+
				"and this run has %s. If that was wrong, ingest all of the files again with --force-reingest, "+
				"or into a new target. If it was right, give %s",
				record.Name, Spell(packingKey, asked), Flags(packingKey, formerPacking))
		}
	}
	return nil
}
