package table

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/apache/arrow-go/v18/arrow/bitutil"

	"github.com/firecube/firecube/chunkmanager"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/ingestor/engine/contract"
)

// RecordsByNumber returns the records of the items by the numbers under which parts know them.
func RecordsByNumber(state *chunkmanager.State) (map[int64]*chunkmanager.Item, error) {
	records := make(map[int64]*chunkmanager.Item, len(state.Items))
	for _, record := range state.Items {
		number, err := numberOf(record)
		if err != nil {
			return nil, err
		}
		records[number] = record
	}
	return records, nil
}

// Delete removes rows. An item that loses only some is due again, and is then replaced whole.
func (t *Template) Delete(
	job *contract.Job, run *chunkmanager.Run, what contract.Deletion,
) (chunkmanager.Commit, error) {
	c, err := t.begin(job, run, nil)
	if err != nil {
		return chunkmanager.Commit{}, err
	}
	rows, err := c.remove(what)
	if err != nil || run == nil || what.Cutoff != nil && rows == 0 {
		return chunkmanager.Commit{Extent: chunkmanager.Extent{Rows: rows}}, err
	}
	if err := c.checkStored(); err != nil {
		return chunkmanager.Commit{}, err
	}
	if err := c.settle(); err != nil {
		return chunkmanager.Commit{}, err
	}
	commit, err := c.commit(deleteOperation, fmt.Sprintf("delete %d rows", rows))
	commit.Rows = rows
	return commit, err
}

// remove drops rows, amends their items' records and returns how many rows went.
func (c *change) remove(what contract.Deletion) (rows int64, err error) {
	records, err := RecordsByNumber(c.job.State())
	if err != nil {
		return 0, err
	}
	chosen := map[int64]bool{}
	for number, record := range records {
		if what.Selects(record) && !c.replaced[number] {
			chosen[number] = true
		}
	}
	byTime := what.From != "" || what.To != "" || what.Cutoff != nil
	if !byTime || len(chosen) == 0 {
		c.dropItems(chosen)
	} else if until, err := c.dropTimes(chosen, what); err != nil {
		return 0, err
	} else if what.Cutoff != nil {
		return c.noteAged(records, until), nil
	}
	return c.noteLosses(records, slices.Sorted(maps.Keys(chosen)), !byTime), nil
}

// noteLosses amends the records of some items, and returns how many of their rows were dropped.
// With forget, even the record of one that had no rows is removed.
func (c *change) noteLosses(records map[int64]*chunkmanager.Item, numbers []int64, forget bool) (rows int64) {
	lost, left := c.countDropped()
	for _, number := range numbers {
		record := *records[number]
		rows += lost[number]
		switch {
		case forget || lost[number] > 0 && left[number] == 0:
			c.removed = append(c.removed, record.URI)
		case lost[number] > 0:
			record.Missing = rowCount(lost[number]).asMissing()
			c.records = append(c.records, record)
		}
	}
	return rows
}

// rowCount is what a table lacks of an item. The log does not say which rows, since the item is replaced whole.
type rowCount int64

func (n rowCount) asMissing() []chunkmanager.Lack { return []chunkmanager.Lack{{End: int64(n)}} }

func (c *change) countDropped() (lost, left map[int64]int64) {
	lost, left = map[int64]int64{}, map[int64]int64{}
	for _, p := range c.parts {
		row := 0
		for _, share := range p.Items {
			dropped := 0
			if p.dropped != nil {
				dropped = bitutil.CountSetBits(p.dropped, row, share.Rows)
			}
			lost[share.Item] += int64(dropped)
			left[share.Item] += int64(share.Rows - dropped)
			row += share.Rows
		}
	}
	return lost, left
}

// dropTimes returns the last time that it has dropped of each item.
func (c *change) dropTimes(chosen map[int64]bool, what contract.Deletion) (map[int64]cf.Time, error) {
	if c.layout.timeOf(c.schema) < 0 && extentOf(c.parts).Rows > 0 {
		return nil, errors.New("the table has no column of dates or times; delete by run or batch instead")
	}
	within, err := what.Range(calendar)
	if err != nil {
		return nil, err
	}
	parts := slices.DeleteFunc(slices.Clone(c.parts), func(p *partFile) bool {
		held, dated := p.times()
		return p.TimeMin == "" || dated && !overlap(held, within)
	})
	until := map[int64]cf.Time{}
	return until, c.eachTime(parts, func(p *partFile, row int, item int64, time cf.Time) {
		if !chosen[item] || !within.Contains(time) {
			return
		}
		p.drop(row, 1)
		if last, known := until[item]; !known || last.Compare(time) < 0 {
			until[item] = time
		}
	})
}

// Consolidate joins neighbouring small parts and commits that. It returns the number of parts before and after.
func (t *Template) Consolidate(job *contract.Job, run *chunkmanager.Run) (before, after int, err error) {
	c, err := t.begin(job, run, nil)
	if err == nil {
		err = c.checkStored()
	}
	if err != nil {
		return 0, 0, err
	}
	if err := c.rewrite(func(p *partFile) bool { return p.Bytes < partSize/2 }, 2); err != nil {
		return 0, 0, err
	}
	commit, err := c.commit(optimizeOperation, "consolidate")
	commit.Cleanup = "consolidate"
	if err == nil && commit.Rewrite != nil {
		err = run.Commit(context.WithoutCancel(job.Context), commit)
	}
	return len(c.before.parts), len(c.parts), err
}
