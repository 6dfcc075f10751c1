package table

import (
	"context"
	"encoding/json"
	"errors"
	"iter"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/firecube/firecube/chunkmanager"
	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/ingestor/engine/contract"
	"github.com/firecube/firecube/ingestor/frame"
	"github.com/firecube/firecube/ingestor/pieces"
	"github.com/firecube/firecube/templates/table/delta"
	"github.com/firecube/firecube/templates/table/part"
)

// frames is a stream of rows that ends at its first error.
type frames = iter.Seq2[frame.Frame, error]

// read yields the items' rows in order, under c.schema, which it widens as they
// come. It numbers the items and adds their records.
func (c *change) read(items []ingestor.Item) frames {
	return func(yield func(frame.Frame, error) bool) {
		originals, err := c.findOriginals(items)
		if err != nil {
			yield(frame.Frame{}, err)
			return
		}
		stop, cancel := context.WithCancel(c.job.Context)
		workers := max(1, c.job.Workers)
		conventions := pieces.NewConventions(c.readings, c.template.planned)
		conventions.SetColumns(c.schema.Fields)
		r := &reading{
			template: c.template, job: c.job, layout: c.layout, originals: originals,
			ctx: conventions.In(c.job.Context), stop: stop,
			open: make(chan struct{}, workers), busy: make(chan struct{}, workers),
			room: max(c.groupSize(), c.job.MemoryLimit/8) / int64(min(workers, max(1, len(items)))),
		}
		c.series = pieces.SeriesOf(r.ctx, ingestor.Item{})
		defer func() { c.readings = conventions.Readings() }()
		defer r.running.Wait()
		defer cancel()
		streams := make(chan chan *future, 4*workers)
		r.running.Go(func() { r.start(items, streams) })
		for _, item := range items {
			stream, started := <-streams
			if !started {
				yield(frame.Frame{}, context.Cause(stop))
			}
			if !started || !c.readItem(item, stream, yield) {
				return
			}
		}
	}
}

func (c *change) readItem(item ingestor.Item, stream <-chan *future, yield func(frame.Frame, error) bool) bool {
	// Unless the item's rows have gone on, or its old ones out, skipping it needs no rollback.
	number, begun := c.next.Item, c.job.State().Items[item.URI] != nil
	c.next.Item++
	old := ageing{until: cf.Missing}
	for piece := range stream {
		<-piece.done
		piece.release()
		f, err := piece.frame, piece.err
		if err == nil {
			f, err = c.admit(item, f)
		}
		if err == nil {
			f, err = c.withoutOld(f, &old)
		}
		if err = contract.Blame(item, err); err != nil {
			_, blamed := errors.AsType[*ingestor.ItemError](err)
			canSkip := !begun || c.run == nil
			if blamed && canSkip && c.job.Context.Err() == nil {
				err = c.job.Reject(item, err)
			}
			if err != nil {
				yield(frame.Frame{}, err)
				return false
			}
			for piece := range stream {
				piece.release()
			}
			return true
		}
		if f.Len == 0 && old.until != cf.Missing {
			continue
		}
		f.Owners = frame.AppendShares(nil, frame.Share{Item: number, Rows: f.Len})
		begun = true
		if !yield(f, nil) {
			return false
		}
	}
	if err := context.Cause(c.job.Context); err != nil {
		yield(frame.Frame{}, err)
		return false
	}
	if old.until != cf.Missing {
		c.job.LeaveOut(item, chunkmanager.Aged{Until: calendar.Format(old.until), Wholly: old.kept == 0})
	}
	encoded, _ := json.Marshal(detail{number}) // a number only
	c.records = append(c.records, chunkmanager.Item{URI: item.URI, Detail: encoded})
	c.job.Progress(item.Size)
	return true
}

// admit widens the schema for a frame, and conforms the frame to it.
func (c *change) admit(item ingestor.Item, f frame.Frame) (frame.Frame, error) {
	if c.isCutHeader(item, f) {
		f = frame.Frame{}
	}
	schema, err := c.schema.Unify(f.Fields)
	if err != nil {
		return f, err
	}
	if err := c.checkDecoding(f.Fields, schema); err != nil {
		return f, err
	}
	schema, conformed, err := schema.Conform(c.job.Context, f)
	if err != nil {
		return f, err
	}
	if schema != c.schema {
		if err := errors.Join(c.checkLastValue(item, schema, conformed[0]), c.checkFirstRow(item, schema)); err != nil {
			return f, err
		}
		if err := errors.Join(c.layout.checkTypes(schema), part.CheckTypes(schema.Fields)); err != nil {
			return f, err
		}
		if err := delta.CheckNames(schema.Fields); err != nil && c.template.isDelta() {
			return f, err
		}
		c.warnOfRenaming(item, f.Fields, schema)
		c.adopt(schema, item.Name)
	}
	return conformed[0], nil
}

// warnOfRenaming tells the user of an item that lacks columns and adds others, which may be the same ones.
func (c *change) warnOfRenaming(item ingestor.Item, fields []arrow.Field, wider *frame.Schema) {
	present := map[int]bool{}
	for _, field := range fields {
		present[wider.Index(field.Name)] = true
	}
	var lacking, added []string
	for i, field := range wider.Fields {
		if i >= len(c.schema.Fields) {
			added = append(added, field.Name)
		} else if !present[i] {
			lacking = append(lacking, field.Name)
		}
	}
	if len(lacking) > 0 && len(added) > 0 {
		c.job.Context.Logger().Warn("an item lacks columns and adds others; if they were renamed, "+
			"their values are now split between both names", "lacks", lacking[0], "adds", added[0], "item", item.Name)
	}
}

// adopt takes a wider schema, and tells the user of columns that turn into text.
func (c *change) adopt(schema *frame.Schema, cause string) {
	for i, field := range c.schema.Fields {
		if turnsIntoText(field, schema.Fields[i]) {
			c.job.Context.Logger().Warn("a column becomes text, since no other type holds all its values",
				"column", field.Name, "was", field.Type.String(), "item", cause)
		}
	}
	c.schema = schema
}
