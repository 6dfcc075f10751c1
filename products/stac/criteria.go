package stac

import (
	"slices"

	"github.com/firecube/firecube/ingestor/cf"
)

// criteria choose items. An API is asked for them, and each item is checked too, since a server may ignore some.
type criteria struct {
	collections []string
	box         *box
	period      *cf.TimeRange
	query       Query
}

func (c criteria) admit(feature object) bool {
	properties := feature.object("properties")
	if !c.inCollections(feature.text("collection")) || !c.query.admits(properties) {
		return false
	}
	if c.box != nil && !c.box.touches(feature) {
		return false
	}
	if c.period == nil {
		return true
	}
	// An item whose time is unreadable is kept, so that it fails as a bad item does.
	start, startErr := cf.Standard.Parse(layers{properties}.text("start_datetime", "datetime"))
	end, endErr := cf.Standard.Parse(layers{properties}.text("end_datetime", "datetime"))
	if startErr != nil || endErr != nil {
		return true
	}
	return start.Compare(c.period.Last) <= 0 && c.period.First.Compare(end) <= 0
}

func (c criteria) inCollections(id string) bool {
	return len(c.collections) == 0 || slices.Contains(c.collections, id)
}
