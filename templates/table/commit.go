package table

import (
	"encoding/json"
	"errors"
	"reflect"

	"github.com/firecube/firecube/chunkmanager"
)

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
		kept[p] = true
		if p.staged != "" {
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
