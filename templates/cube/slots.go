package cube

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/firecube/firecube/chunkmanager"
	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/engine/contract"
	"github.com/firecube/firecube/templates/cube/intake"
	"github.com/firecube/firecube/templates/cube/timeline"
)

// Preallocate reads every item's header and creates the whole cube but for the
// values of its steps, so that slot workers can fill it. It calls begin, to claim
// the product, only if something is to change. It returns the slots of each group.
func (t *Template) Preallocate(job *contract.Job, items []ingestor.Item, begin func() (*chunkmanager.Run, error)) (map[string]int, error) {
	var run *chunkmanager.Run
	for {
		p, err := t.plan(job, items, true)
		if err != nil {
			return nil, explainDamage(err)
		}
		if len(p.entries) == 0 {
			return nil, errors.New("no item is left to make slots for")
		}
		records, err := p.plannedRecords()
		if err != nil {
			return nil, err
		}
		documents, err := p.final.documents(job.State())
		if err != nil || len(documents)+len(records) == 0 || job.Context.Run().DryRun {
			return p.final.slotCounts(), err
		}
		if run == nil {
			version := job.State().Version
			if run, err = begin(); err != nil {
				return nil, err
			}
			if job.State().Version != version { // another run got in between
				continue
			}
		}
		return p.final.slotCounts(), p.allocate(run, records)
	}
}

func (p *plan) allocate(run *chunkmanager.Run, records []chunkmanager.Item) error {
	p.stale = nil // what is stored stays until a worker replaces it
	c := p.change(p.reservations(), nil)
	c.after.Start, c.after.End = p.final.Start, p.final.End
	commit, err := c.write(run)
	if err != nil {
		return explainDamage(err)
	}
	commit.Items = records
	return run.Commit(context.WithoutCancel(p.job.Context), commit)
}

// plannedRecords say where the items that the cube has nothing of will go, unless the log says so already.
func (p *plan) plannedRecords() ([]chunkmanager.Item, error) {
	var records []chunkmanager.Item
	for _, e := range p.entries {
		old := p.job.State().Items[e.Item.URI]
		if old != nil && !old.Planned {
			continue
		}
		planned := *e
		planned.steps, planned.elsewhere = make([]intake.Steps, len(p.axes)), nil
		for x := range p.axes {
			planned.elsewhere = append(planned.elsewhere, e.times(x))
		}
		record, err := p.record(&planned)
		if err != nil {
			return nil, err
		}
		if record.Planned = true; !reflect.DeepEqual(old, &record) {
			records = append(records, record)
		}
	}
	return records, nil
}

func (c *cube) slotCounts() map[string]int {
	counts := map[string]int{}
	for x, axis := range c.Axes {
		counts[axis.slotGroup()] = c.Lengths[x]
	}
	return counts
}

// SlotGroup is how far the slots of one time axis are filled. Its ranges are half-open.
type SlotGroup struct {
	// Name is the group's path, and "/" for the root.
	Name       string   `json:"name"`
	TotalSlots int      `json:"total_slots"`
	SlotSize   int      `json:"slot_size"`
	Covered    [][2]int `json:"covered_ranges"`
	Remaining  [][2]int `json:"remaining_ranges"`
	// Blocked are the ranges of the workers that have started and not ended.
	Blocked [][2]int `json:"blocked_ranges"`
	// Work has a range of SlotSize slots, or fewer at the end, for each worker that is needed.
	Work [][2]int `json:"-"`
}

// SlotQuery says how to cut a cube into ranges.
type SlotQuery struct {
	// Size is the slots of a range, or 0 for the fewest that split no chunk.
	Size int
	// All lists the ranges that have no work too.
	All bool
	// Complete says that the log knows every input, so that a slot which no item is for is no work.
	Complete bool
}

// Slots says from the log which ranges of a preallocated cube still have work.
func Slots(state *chunkmanager.State, query SlotQuery) ([]SlotGroup, error) {
	c, err := load(state)
	if err != nil {
		return nil, err
	}
	if len(c.Axes) == 0 {
		return nil, errNoSlots
	}
	var groups []SlotGroup
	for x, axis := range c.Axes {
		group := SlotGroup{Name: axis.slotGroup(), TotalSlots: c.Lengths[x], SlotSize: c.slotUnit(x), Blocked: [][2]int{}}
		if unit := group.SlotSize; query.Size%unit != 0 {
			return nil, fmt.Errorf("--slot-size %d splits a chunk or shard, which span %d steps; the nearest valid size is %d", query.Size, unit, max((query.Size+unit/2)/unit, 1)*unit)
		}
		group.SlotSize = max(group.SlotSize, query.Size)
		due := c.dueSteps(state, x, query)
		group.Covered, group.Remaining = spansWhere(due, false), spansWhere(due, true)
		for from := 0; from < len(due); from += group.SlotSize {
			if to := min(from+group.SlotSize, len(due)); slices.Contains(due[from:to], true) {
				group.Work = append(group.Work, [2]int{from, to})
			}
		}
		for _, claim := range state.Claims() {
			if claim.Slots != nil && (claim.Slots.Group == "" || claim.Slots.Group == group.Name) {
				group.Blocked = append(group.Blocked, [2]int{int(claim.Slots.Start), int(claim.Slots.End)})
			}
		}
		groups = append(groups, group)
	}
	return groups, nil
}

func (c *cube) dueSteps(state *chunkmanager.State, axis int, query SlotQuery) []bool {
	steps := c.steps[axis]
	due := make([]bool, len(steps))
	for i, step := range steps {
		due[i] = query.All || step.Crew == nil && !query.Complete
	}
	for _, record := range state.Items {
		holdings, _ := timeline.Holdings(record) // load has read them all
		// A worker may have had the item under another path.
		sameName := func(h *timeline.Holder) bool { return h.Name == record.Name && h.URI != record.URI }
		for _, holding := range holdings {
			for _, time := range holding.On(axis) {
				if at, found := steps.Find(time); found && timeline.Lacks(record.Missing, c.Axes[axis].Group, time) {
					due[at] = due[at] || !slices.ContainsFunc(steps[at].Crew.Holders(), sameName)
				}
			}
		}
	}
	return due
}

func spansWhere(flags []bool, value bool) [][2]int {
	spans := [][2]int{}
	for i, flag := range flags {
		switch last := len(spans) - 1; {
		case flag != value:
		case last >= 0 && spans[last][1] == i:
			spans[last][1]++
		default:
			spans = append(spans, [2]int{i, i + 1})
		}
	}
	return spans
}
