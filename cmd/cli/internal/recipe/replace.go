package recipe

import (
	"errors"
	"fmt"
	"slices"

	"github.com/firecube/firecube/chunkmanager"
	"github.com/firecube/firecube/cmd/cli/internal/period"
	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/ingestor/engine/contract"
	"github.com/firecube/firecube/templates/table"
)

// readPeriod takes an open end only where it is spelled null, so that a slip cannot replace half of all time.
func readPeriod(n *node) (period.Period, error) {
	var ends []*node
	switch {
	case n.isList:
		ends = n.list
	case n.isMap && len(n.fields) == 2:
		ends = []*node{n.get("start"), n.get("end")}
	case !n.isMap:
		from, to, _ := cf.SplitRange(fmt.Sprint(n.scalar))
		ends = []*node{{scalar: from}, {scalar: to}}
	}
	isBlank := func(end *node) bool { return end == nil || end.scalar == "" }
	if len(ends) != 2 || slices.ContainsFunc(ends, isBlank) || ends[0].isNull() && ends[1].isNull() {
		return period.Period{}, errors.New("want a range of times, " +
			"as in 2024-01-01:2024-01-31 or [2024-01-01T06:00, 2024-01-01T18:00]")
	}
	var texts [2]string
	for i, end := range ends {
		if !end.isNull() {
			texts[i] = fmt.Sprint(end.plain())
		}
	}
	return period.New(texts[0], texts[1])
}

// Confined is a template that changes nothing outside a range. A table's older rows
// in the range go in the one commit that adds the new ones, so that no client sees both.
type Confined struct {
	contract.Template
	Range period.Period
	// Run is the id of the run, once that has written a batch to a cube. A step is
	// never there twice, so the caller removes the older ones when all is stored.
	Run string
}

func (c *Confined) isTable() bool { return contract.PlainFormat(c.Format()) == table.Format }

// Plan refuses before anything is written.
func (c *Confined) Plan(job *contract.Job, items []ingestor.Item) (*contract.Plan, error) {
	if err := c.checkStored(job, items); err != nil {
		return nil, err
	}
	if c.isTable() {
		job.BatchSize = len(items)
	}
	plan, err := c.Template.Plan(job, items)
	if err != nil {
		return nil, err
	}
	return plan, c.check(plan.TimeMin, plan.TimeMax)
}

// checkStored refuses items that stored data outside the range before, as an item is replaced whole.
func (c *Confined) checkStored(job *contract.Job, items []ingestor.Item) error {
	known := map[string]bool{}
	for _, item := range items {
		if job.State().Items[item.URI] != nil {
			known[item.URI] = true
		}
	}
	deleter, deletes := c.Template.(contract.Deleter)
	if !deletes || len(known) == 0 {
		return nil
	}
	dated, err := deleter.Delete(job, nil, contract.Deletion{URIs: known, From: "0001-01-01"})
	if err != nil {
		return err
	}
	within := c.Range.Deletion()
	within.URIs = known
	inside, err := deleter.Delete(job, nil, within)
	if err == nil && inside.Rows < dated.Rows {
		err = errors.New("an input was ingested before with data outside replace_where, which would be lost; " +
			"widen the range, or give the new file another name")
	}
	return err
}

// Write refuses before the commit, for a template that learns its times only by reading all.
func (c *Confined) Write(job *contract.Job, run *chunkmanager.Run, batch contract.Batch) (chunkmanager.Commit, error) {
	if c.isTable() {
		job.Replace = new(c.Range.Deletion())
	} else {
		c.Run = run.ID()
	}
	commit, err := c.Template.Write(job, run, batch)
	if err != nil {
		return commit, err
	}
	return commit, c.check(commit.TimeMin, commit.TimeMax)
}

func (c *Confined) check(times ...string) error {
	for _, text := range times {
		if text != "" && !c.Range.Contains(text) {
			return fmt.Errorf("the input has data at %s, outside replace_where; "+
				"widen the range or narrow the input", text)
		}
	}
	return nil
}

// Finish passes on to the template.
func (c *Confined) Finish(job *contract.Job) error {
	if finisher, ok := c.Template.(contract.Finisher); ok {
		return finisher.Finish(job)
	}
	return nil
}

// Unwrap lets keep_last delete, which the range does not confine.
func (c *Confined) Unwrap() contract.Template { return c.Template }

// Follow passes on to the template.
func (c *Confined) Follow(variant string) {
	if follower, ok := c.Template.(contract.Follower); ok {
		follower.Follow(variant)
	}
}

// AsTemplate returns the confined template, which reconciles if the one within it does.
func (c *Confined) AsTemplate() contract.Template {
	if inner, reconciles := c.Template.(contract.Reconciler); reconciles {
		return struct {
			*Confined
			contract.Reconciler
		}{c, inner}
	}
	return c
}
