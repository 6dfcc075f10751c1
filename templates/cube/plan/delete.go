package plan

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/firecube/firecube/chunkmanager"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/ingestor/engine/contract"
	"github.com/firecube/firecube/templates/cube/change"
	"github.com/firecube/firecube/templates/cube/model"
)

// deletion is a removal that is being worked out.
type deletion struct {
	draft
	contract.Deletion
	// periods are the times to delete, by axis.
	periods []cf.TimeRange
	// deleted are the holdings that go.
	deleted model.Holdings
	removed []string
}

// Delete returns the change set that makes steps read as missing. They stay on the time axis, and
// their items can be ingested again. A box that another item holds too keeps that one's values.
func Delete(cube *model.Cube, records *model.Records, stored model.Values, what contract.Deletion) (*change.Set, error) {
	cube = cube.WithoutLevels()
	d := &deletion{draft: draft{before: cube}, Deletion: what}
	for _, axis := range cube.Axes {
		period, err := what.Range(axis.Calendar)
		if err != nil {
			return nil, fmt.Errorf("the time range: %w", err)
		}
		d.periods = append(d.periods, period)
	}
	for _, uri := range slices.Sorted(maps.Keys(records.State.Items)) {
		holdings, err := records.Holdings(uri)
		if err != nil {
			return nil, err
		}
		d.take(records.State.Items[uri], holdings)
	}
	layout := cube.Layout
	if len(cube.Axes) == 0 && len(d.removed) > 0 {
		if len(d.removed) < len(records.State.Items) {
			return nil, errors.New("a cube with no time axis cannot lose only some of its items; " +
				"ingest a corrected one with --force-reingest, or the others into another target")
		}
		foreign := slices.DeleteFunc(slices.Clone(cube.Arrays), func(a *model.Array) bool { return !a.Foreign })
		layout = model.Layout{Options: cube.Options, Arrays: foreign}
	}
	after, changed := d.cube(layout)
	if err := d.checkRemnants(after); err != nil {
		return nil, err
	}
	if what.Cutoff != nil && cube.Options.Snapshots {
		d.shrink(after, changed)
	}
	d.provideForGaps(after, changed, nil, stored)
	// Codes outside a range must not pass for measurements. The next ingest asks what is to become of them.
	for _, a := range after.Arrays {
		after.SetArray(a.WithRangeOf(cube.Array(a.Path)))
	}
	d.followCoverage(after)
	set := d.set(after, changed)
	set.Removed, set.Expires = d.removed, what.Cutoff != nil
	set.Items = slices.DeleteFunc(d.records(), func(item change.Item) bool { return item.Holdings == nil })
	for number, axis := range cube.Axes {
		set.Extent.Add(ExtentOf(axis, d.deleted.On(number)))
	}
	var err error
	set.Receipts, err = deletedReceipts(records, after)
	return set, err
}

// selects reports whether a holding is among those to delete from. Detached steps belong to
// no run and no file any more, so only a range of times alone selects them.
func (d *deletion) selects(record *chunkmanager.Item, holding model.Holding) bool {
	if holding.Origin == model.Detached {
		return d.Run+d.Batch == "" && d.URIs == nil
	}
	return d.Selects(record) && !record.Planned
}

func (d *deletion) within(axis int, time cf.Time) bool  { return d.periods[axis].Contains(time) }
func (d *deletion) outside(axis int, time cf.Time) bool { return !d.within(axis, time) }

// take removes an item's steps that are in range, and the item itself if that is all of them.
func (d *deletion) take(record *chunkmanager.Item, holdings model.Holdings) {
	if len(d.before.Axes) == 0 {
		if d.Selects(record) && d.From+d.To == "" && d.Cutoff == nil {
			d.removed = append(d.removed, record.URI)
		}
		return
	}
	h := handoverOf(record)
	h.before = d.before.WithoutMissing(holdings, record.Missing)
	var deleted model.Holdings
	for i, holding := range holdings {
		if d.selects(record, holding) {
			deleted = append(deleted, h.before[i].Only(d.within))
			if holding.Origin != model.Current { // the current version's steps stay in the record, as Missing
				holding = holding.Only(d.outside)
			}
		}
		h.recorded = append(h.recorded, holding)
	}
	if !slices.ContainsFunc(deleted, hasSteps) {
		return
	}
	if d.Cutoff != nil {
		d.handovers, d.deleted = append(d.handovers, d.age(h, deleted)), append(d.deleted, deleted...)
		return
	}
	h.missing = slices.Concat(record.Missing, d.missingOf(holdings, deleted))
	h.recorded = h.recorded.Merged()
	h.after = d.before.WithoutMissing(h.recorded, h.missing)
	h.kept = h.after
	if !slices.ContainsFunc(h.after, hasSteps) {
		h.recorded, d.removed = nil, append(d.removed, record.URI)
	}
	d.handovers, d.deleted = append(d.handovers, h), append(d.deleted, deleted...)
}

func hasSteps(holding model.Holding) bool { return !holding.IsEmpty() }

// missingOf returns the ranges that make a resume ingest the deleted steps again.
func (d *deletion) missingOf(holdings, deleted model.Holdings) (missing []chunkmanager.Lack) {
	_, attached := holdings.Split(model.Detached)
	_, lost := deleted.Split(model.Detached)
	for number, axis := range d.before.Axes {
		times := lost.On(number)
		missing = append(missing, axis.Missing(attached.On(number), times.Has)...)
	}
	return missing
}
