package recipe

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"

	"github.com/firecube/firecube/chunkmanager"
	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/templates"
)

// TimeRange is inclusive, in ISO 8601 with no zone, so that times compare as text. An open end is "".
type TimeRange struct{ From, To string }

func readTimeRange(n *node) (r *TimeRange, err error) {
	var ends []*node
	switch {
	case n.isList:
		ends = n.list
	case n.isMap && len(n.fields) == 2:
		ends = []*node{n.get("start"), n.get("end")}
	case !n.isMap:
		if from, to, found := cf.SplitRange(fmt.Sprint(n.scalar)); found && from != "" && to != "" {
			ends = []*node{{scalar: from}, {scalar: to}}
		}
	}
	if len(ends) != 2 || slices.Contains(ends, nil) || ends[0].isNull() && ends[1].isNull() {
		return nil, errors.New("want a range of times, as in 2024-01-01:2024-01-31 or [2024-01-01T06:00, 2024-01-01T18:00]")
	}
	r = &TimeRange{}
	for i, end := range []*string{&r.From, &r.To} {
		if !ends[i].isNull() {
			if *end, err = normalise(fmt.Sprint(ends[i].plain()), end == &r.To); err != nil {
				return nil, err
			}
		}
	}
	if r.To != "" && r.From > r.To {
		return nil, errors.New("the range ends before it starts")
	}
	return r, nil
}

// normalise takes a date of any calendar, since the product's is not known yet.
// As a range's end, a day with no time of day counts whole.
func normalise(text string, isEnd bool) (string, error) {
	if !regexp.MustCompile(`^\d{4}-\d\d?-\d\d?([T ]|$)`).MatchString(text) {
		return "", fmt.Errorf("'%s' is not a time such as 2024-01-31 or 2024-01-31T06:30", text)
	}
	var first error
	for _, calendar := range []cf.Calendar{cf.ProlepticGregorian, cf.Day360} {
		r, err := calendar.ParseRange(text, text)
		if err == nil && isEnd {
			return calendar.Format(r.Last), nil
		} else if err == nil {
			return calendar.Format(r.First), nil
		}
		first = cmp.Or(first, err)
	}
	return "", first
}

// Confined is a template that changes nothing outside a range. A table's older rows
// in the range go in the one commit that adds the new ones, lest a reader see both.
type Confined struct {
	templates.Template
	Range TimeRange
	// Run is the id of the run, once that has written a batch to a cube. A step is
	// never there twice, so the caller removes the older ones when all is stored.
	Run string
}

func (c *Confined) isTable() bool { return c.Format() == templates.Parquet }

// Plan refuses before anything is written.
func (c *Confined) Plan(job *templates.Job, items []ingestor.Item) (*templates.Plan, error) {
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
func (c *Confined) checkStored(job *templates.Job, items []ingestor.Item) error {
	known := map[string]bool{}
	for _, item := range items {
		if job.State().Items[item.URI] != nil {
			known[item.URI] = true
		}
	}
	deleter, deletes := c.Template.(templates.Deleter)
	if !deletes || len(known) == 0 {
		return nil
	}
	dated, err := deleter.Delete(job, nil, templates.Deletion{URIs: known, From: "0001-01-01"})
	if err != nil {
		return err
	}
	inside, err := deleter.Delete(job, nil, templates.Deletion{URIs: known, From: c.Range.From, To: c.Range.To})
	if err == nil && inside.Rows < dated.Rows {
		err = errors.New("an input was ingested before with data outside replace_where, which would be lost; widen the range, or give the new file another name")
	}
	return err
}

// Write refuses before the commit, for a template that learns its times only by reading all.
func (c *Confined) Write(job *templates.Job, run *chunkmanager.Run, batch templates.Batch) (chunkmanager.Commit, error) {
	if c.isTable() {
		job.Replace = &templates.Deletion{From: c.Range.From, To: c.Range.To}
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
		if t, err := normalise(text, false); err == nil && (t < c.Range.From || c.Range.To != "" && t > c.Range.To) {
			return fmt.Errorf("the input has data at %s, outside replace_where; widen the range or narrow the input", text)
		}
	}
	return nil
}

// Finish passes on to the template.
func (c *Confined) Finish(job *templates.Job) error {
	if finisher, ok := c.Template.(templates.Finisher); ok {
		return finisher.Finish(job)
	}
	return nil
}
