package table

import (
	"cmp"
	"path"
	"slices"

	"github.com/apache/arrow-go/v18/arrow/bitutil"

	"github.com/firecube/firecube/chunkmanager"
	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/engine/contract"
	"github.com/firecube/firecube/ingestor/frame"
	"github.com/firecube/firecube/ingestor/pieces"
)

// change is the work towards one commit. Its contents are the table as it will be.
type change struct {
	contents
	before   contents
	template *Template
	job      *contract.Job
	run      *chunkmanager.Run
	records  []chunkmanager.Item
	// series tells by which rules the table's items are read. It is set while they are.
	series pieces.Series
	// replaced are the numbers of the items that are read again, and removed the URIs of those that go.
	replaced map[int64]bool
	removed  []string
	// retired are the keys of stored or staged parts that are no longer needed.
	retired []string
}

// begin loads the table, and drops the rows of the items that are to be replaced.
func (t *Template) begin(job *contract.Job, run *chunkmanager.Run, replaced []ingestor.Item) (*change, error) {
	state := job.State()
	stored, err := load(state)
	if err != nil {
		return nil, err
	}
	c := &change{contents: *stored, before: *stored, template: t, job: job, run: run, replaced: map[int64]bool{}}
	c.parts = slices.Clone(c.parts)
	for _, item := range replaced {
		if record := state.Items[item.URI]; record != nil {
			number, err := numberOf(record)
			if err != nil {
				return nil, err
			}
			c.replaced[number] = true
		}
	}
	c.dropItems(c.replaced)
	remains := slices.ContainsFunc(c.parts, func(p *partFile) bool { return p.remaining() > 0 })
	if len(replaced) > 0 && len(c.replaced) == len(state.Items) {
		c.schema, c.readings = frame.NewSchema(nil), nil // no earlier item has a say any more
	}
	c.layout, err = t.over(stored.layout, remains)
	return c, err
}

func (c *change) dropItems(gone map[int64]bool) {
	for _, p := range c.parts {
		row := 0
		for _, share := range p.Items {
			if gone[share.Item] {
				p.drop(row, share.Rows)
			}
			row += share.Rows
		}
	}
}

func (p *partFile) drop(row, rows int) {
	if p.dropped == nil {
		p.dropped = make([]byte, (p.Rows+7)/8)
	}
	bitutil.SetBitsTo(p.dropped, int64(row), int64(rows), true)
}

func (p *partFile) remaining() int64 {
	if p.dropped == nil {
		return p.Rows
	}
	return p.Rows - int64(bitutil.CountSetBits(p.dropped, 0, int(p.Rows)))
}

// location is where the part's bytes are now.
func (p *partFile) location() string {
	return cmp.Or(p.staged, p.Key)
}

// settle rewrites parts until all have the table's schema and no dropped rows.
// A rewrite may itself widen the schema, when a stored value does not fit.
func (c *change) settle() error {
	stale := func(p *partFile) bool { return p.schema != c.schema || p.dropped != nil }
	for slices.ContainsFunc(c.parts, stale) {
		if err := c.rewrite(stale, 1); err != nil {
			return err
		}
	}
	return nil
}

// rewrite turns each group of chosen neighbours in a folder into new parts, if it has at least so many.
func (c *change) rewrite(chosen func(*partFile) bool, atLeast int) error {
	if slices.ContainsFunc(c.parts, func(p *partFile) bool { return p.staged != "" && chosen(p) }) {
		if err := c.run.Writer().Flush(c.job.Context); err != nil {
			return err
		}
	}
	sortParts(c.parts)
	var groups [][]*partFile
	var parts []*partFile
	for i, p := range c.parts {
		if !chosen(p) {
			parts = append(parts, p)
		} else if i > 0 && chosen(c.parts[i-1]) && path.Dir(c.parts[i-1].Key) == path.Dir(p.Key) {
			groups[len(groups)-1] = append(groups[len(groups)-1], p)
		} else {
			groups = append(groups, []*partFile{p})
		}
	}
	from := &opener{job: c.job}
	for _, group := range groups {
		for _, p := range group {
			if len(group) >= atLeast && p.remaining() > 0 {
				from.upcoming = append(from.upcoming, p)
			}
		}
	}
	for _, group := range groups {
		if len(group) < atLeast {
			parts = append(parts, group...)
			continue
		}
		written, err := c.writeParts(c.readParts(from, group), group)
		if err != nil {
			return err
		}
		parts = append(parts, written...)
		for _, p := range group {
			if p.staged != "" || !c.template.isDelta() { // Earlier versions need what was published.
				c.retired = append(c.retired, p.location())
			}
		}
	}
	c.parts = parts
	return nil
}
