package cube

import (
	"errors"
	"fmt"
	"slices"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/engine/contract"
	"github.com/firecube/firecube/templates/cube/intake"
)

// mostItemsToPark is the size of a run beyond which few of its parsed items would fit in memory.
const mostItemsToPark = 200_000

// beginRun makes the reader of the job's run, unless that has one.
func (t *Template) beginRun(job *contract.Job) error {
	if t.run != nil && t.run.id == job.Context.Run().ID {
		t.run.reader.Job = job
		return nil
	}
	if err := t.suitSink(); err != nil {
		return err
	}
	_ = t.Close() // never fails
	reader := &intake.Reader{Job: job, Product: t.product, Options: t.TimeOptions}
	switch {
	case t.product.Schema != nil:
		schema, err := t.product.Schema(job.Context)
		if err == nil {
			err = intake.CheckSchema(schema)
		}
		if err != nil {
			return err
		}
		if t.TimeDim != "" || t.TimeFrom != "" {
			return errors.New("this product gives its own times; leave out --time-dim and --time-from")
		}
		reader.Schema = schema
	case t.product.Dataset == nil:
		return errors.New("a Zarr cube needs a product that gives datasets or writes")
	}
	t.run = &runState{id: job.Context.Run().ID, reader: reader, headerOf: intake.Finder(nil)}
	return nil
}

// scan reads the headers of items. alone says that the only item will be the whole cube, and so needs no time axis.
func (t *Template) scan(job *contract.Job, items []ingestor.Item, alone bool) ([]*intake.Header, error) {
	t.run.reader.Forgets = len(items) > mostItemsToPark
	headers := make([]*intake.Header, len(items))
	err := job.Parallel(len(items), func(_, i int) (err error) {
		headers[i] = t.run.headerOf(items[i].URI)
		if headers[i] == nil || len(headers[i].Axes) == 0 {
			headers[i], err = t.describe(job, &items[i], alone)
		}
		if contract.IsUnwanted(err) { // no slot is to be kept for it
			return job.Reject(items[i], err)
		}
		if err != nil {
			return t.skipUnread(job, items[i], err)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	headers = slices.DeleteFunc(headers, func(h *intake.Header) bool { return h == nil })
	t.run.headerOf = intake.Finder(slices.Clone(headers))
	return headers, nil
}

// glance reads what it can of items that are still being written.
func (t *Template) glance(job *contract.Job, items []ingestor.Item) []*intake.Header {
	if t.OnLate == insertLate {
		return nil
	}
	headers := make([]*intake.Header, len(items))
	_ = job.Parallel(len(items), func(_, i int) (err error) { // a cancelled run fails at its next step
		if headers[i], err = t.run.reader.Describe(&items[i], false); err != nil {
			headers[i] = t.datedByName(items[i])
		}
		return nil
	})
	return slices.DeleteFunc(headers, func(h *intake.Header) bool { return h == nil })
}

func (t *Template) describe(job *contract.Job, item *ingestor.Item, alone bool) (*intake.Header, error) {
	h, err := t.run.reader.Describe(item, false)
	unusable, isUnusable := errors.AsType[intake.UnusableAxisError](err)
	switch logger := job.Context.Logger(); {
	case isUnusable && alone && t.TimeDim == "" && t.TimeFrom == "":
		if h, err = t.run.reader.Describe(item, true); err == nil {
			logger.Warn("the item is converted as it is, and the cube cannot grow",
				"item", item.Name, "cause", unusable.Error())
		}
		return h, err
	case err != nil || len(h.Axes) > 0:
		return h, err
	case t.TimeDim != "":
		return nil, fmt.Errorf("time_dim=%s: it has no such dimension%s",
			t.TimeDim, ingestor.DidYouMean(t.TimeDim, dimsOf(h)))
	case alone && h.Suggestion != "" && len(h.Labels) == 0:
		logger.Info("the item has no time axis and is converted as it is; "+
			"for a cube that can grow, add --time-from "+h.Suggestion, "item", item.Name)
	}
	return h, nil
}

func dimsOf(h *intake.Header) []string {
	var dims []string
	for _, v := range h.Variables {
		dims = append(dims, v.Dims...)
	}
	return dims
}
