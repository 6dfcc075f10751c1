package table

import (
	"encoding/json"
	"errors"
	"path"
	"reflect"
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
	if p.staged != "" {
		return p.staged
	}
	return p.Key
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

// rewrite joins each row of at least so many chosen neighbours in a folder into new parts.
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
		if len(group) >= atLeast {
			from.upcoming = append(from.upcoming, slices.DeleteFunc(slices.Clone(group), func(p *partFile) bool { return p.remaining() == 0 })...)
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

// keepOpenable gives a table with no rows one empty part, and any other table none.
func (c *change) keepOpenable() error {
	if len(c.parts) == 0 && len(c.schema.Fields) > 0 {
		p := c.newPart("", c.next.Part)
		c.parts = append(c.parts, p)
		return c.writePart(p, func(*partWriter) error { return nil })
	}
	if len(c.parts) > 1 {
		return c.rewrite(func(p *partFile) bool { return p.Rows == 0 }, 1)
	}
	return nil
}

// commit returns what to log. The operation and the message are for the history of a Delta table.
func (c *change) commit(operation, message string) (chunkmanager.Commit, error) {
	commit := chunkmanager.Commit{Items: c.records, Removed: c.removed, Documents: map[string]json.RawMessage{}}
	if err := c.keepOpenable(); err != nil {
		return commit, err
	}
	var faults []error
	note := func(name string, document any) {
		encoded, err := json.Marshal(document)
		commit.Documents[name], faults = encoded, append(faults, err)
	}
	if c.schema != c.before.schema {
		schema, err := c.schema.MarshalBinary()
		note(schemaDocument, schema)
		faults = append(faults, err)
	}
	if !reflect.DeepEqual(c.layout, c.before.layout) {
		note(layoutDocument, c.layout)
	}
	if len(c.readings)+len(c.before.readings) > 0 && !reflect.DeepEqual(c.readings, c.before.readings) {
		note(readingsDocument, c.readings)
	}
	rewrite := &chunkmanager.Rewrite{Deletes: c.retired}
	kept := map[*partFile]bool{}
	for _, p := range c.parts {
		if kept[p] = true; p.staged != "" {
			note(partDocuments+p.Key, p.Part)
			rewrite.Moves = append(rewrite.Moves, chunkmanager.Move{From: p.staged, To: p.Key, Digest: p.Checksum})
		}
	}
	losesRows := false
	for _, p := range c.before.parts {
		if !kept[p] {
			note(partDocuments+p.Key, nil)
			losesRows = losesRows || p.Rows > 0
		}
	}
	if c.template.isDelta() {
		note(publicationDocument, c.before.announce(c.job.State(), operation, message))
		if losesRows {
			faults = append(faults, c.template.checkRemovable(operation))
		}
	} else if barriers := c.barriers(kept); len(barriers) > 0 {
		rewrite.Hide, _ = json.Marshal(barriers) // text only
	}
	note(countersDocument, c.next)
	if len(rewrite.Deletes)+len(rewrite.Moves) > 0 {
		commit.Rewrite = rewrite
	}
	return commit, errors.Join(faults...)
}
