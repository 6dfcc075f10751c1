package check

import (
	"context"
	"errors"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/firecube/firecube/chunkmanager"
	"github.com/firecube/firecube/cmd/cli/internal/coverage"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/ingestor/frame"
	"github.com/firecube/firecube/ingestor/quality"
	"github.com/firecube/firecube/templates/table"
)

func (c *checker) checkTable(ctx context.Context, manager *chunkmanager.Manager) (err error) {
	c.Unit = "item"
	r := &rows{store: manager.Store()}
	if r.Description, err = table.Describe(manager.State()); err != nil {
		return err
	}
	if r.records, err = table.RecordsByNumber(manager.State()); err != nil {
		return err
	}
	if r.Rows == 0 {
		c.noData("")
		return nil
	}
	var names []string
	for _, field := range r.Schema.Fields() {
		names = append(names, field.Name)
	}
	if err := c.Values.CheckNames(names, true); err != nil {
		return err
	}
	r.time = slices.Index(names, r.TimeColumn)
	if r.TimeMax == "" {
		r.time = -1
	}
	if r.time < 0 && (c.MaxAge > 0 || c.NoGaps || !c.Period.IsAll()) {
		return errors.New("the table has no dates or times; only --max-missing, --range and --last apply to it")
	}
	within, err := c.Period.In(cf.ProlepticGregorian)
	if err != nil {
		return err
	}
	chosen, err := r.newestItems(ctx, within, c.newest())
	if err != nil {
		return err
	}
	if len(chosen) == 0 {
		c.noData(r.TimeColumn)
		return nil
	}
	if err := c.checkTimes(ctx, r, chosen); err != nil {
		return err
	}
	return c.checkItems(ctx, r, chosen, within)
}

func (c *checker) checkTimes(ctx context.Context, r *rows, chosen []extent) error {
	if c.MaxAge > 0 {
		newest, err := r.newestItems(ctx, allTime(), 1)
		if err != nil {
			return err
		}
		last := coverage.Of(r.TimeColumn, cf.ProlepticGregorian, []cf.Time{newest[0].last}, nil)
		if err := c.checkAge(last, r.filesOf(newest[0].item)); err != nil {
			return err
		}
	}
	if !c.NoGaps {
		return nil
	}
	times, err := r.distinctTimes(ctx)
	first := slices.MinFunc(chosen, func(a, b extent) int { return a.first.Compare(b.first) }).first
	if err == nil {
		c.checkGaps(coverage.Of(r.TimeColumn, cf.ProlepticGregorian, times, nil), first)
	}
	return err
}

func allTime() cf.TimeRange {
	all, _ := cf.ProlepticGregorian.ParseRange("", "") // Both ends are open.
	return all
}

func (c *checker) checkItems(ctx context.Context, r *rows, chosen []extent, within cf.TimeRange) error {
	var rules []quality.Rule
	var columns []int
	for i, field := range r.Schema.Fields() {
		if rule, applies := c.Values.ForColumn(field.Name, r.Schema); applies {
			rules, columns = append(rules, rule), append(columns, i)
		}
	}
	if len(rules) == 0 {
		return nil
	}
	if !c.Period.IsAll() {
		columns = append(columns, r.time)
	}
	tallies := map[int64][]quality.Tally{}
	for _, e := range chosen {
		tallies[e.item] = make([]quality.Tally, len(rules))
	}
	parts := slices.DeleteFunc(slices.Clone(r.Parts), func(p table.Part) bool {
		return !slices.ContainsFunc(p.Items, func(share frame.Share) bool { return tallies[share.Item] != nil })
	})
	err := r.scanAll(ctx, parts, columns, func(item int64, values []arrow.Array) error {
		if tallies[item] == nil {
			return nil
		}
		stretches := [][2]int64{{0, int64(values[0].Len())}}
		if !c.Period.IsAll() {
			stretches = stretchesWithin(values[len(rules)], within)
		}
		for i, rule := range rules {
			for _, stretch := range stretches {
				tally, err := rule.CountColumn(ctx, array.NewSlice(values[i], stretch[0], stretch[1]))
				if err != nil {
					return err
				}
				tallies[item][i].Add(tally)
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	c.Checked = len(chosen)
	for _, e := range slices.Backward(chosen) {
		c.judgeItem(r, e, rules, tallies[e.item])
	}
	return nil
}

// stretchesWithin returns the half-open ranges of rows whose times lie in a range.
func stretchesWithin(times arrow.Array, within cf.TimeRange) (stretches [][2]int64) {
	eachTime(times, func(row int, t cf.Time) {
		switch last := len(stretches) - 1; {
		case !within.Contains(t):
		case last >= 0 && stretches[last][1] == int64(row):
			stretches[last][1]++
		default:
			stretches = append(stretches, [2]int64{int64(row), int64(row) + 1})
		}
	})
	return stretches
}

func (c *checker) judgeItem(r *rows, e extent, rules []quality.Rule, tallies []quality.Tally) {
	for i, rule := range rules {
		for _, breach := range rule.Judge(tallies[i]) {
			fault := Fault{Rule: breach.Rule, Variable: rule.Name, Problem: breach.Problem, Files: r.filesOf(e.item)}
			if r.time >= 0 {
				fault.Time, fault.TimeEnd = cf.ProlepticGregorian.Format(e.first), cf.ProlepticGregorian.Format(e.last)
			}
			c.fault(fault)
		}
	}
}
