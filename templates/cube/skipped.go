package cube

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/firecube/firecube/chunkmanager"
	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/ingestor/engine/contract"
	"github.com/firecube/firecube/templates/cube/intake"
)

// A bad item that on_error=skip leaves out must not be late when it is mended. The log's record of
// its failure therefore has its times, where they are known, and later plans keep slots for them.

// dated adds a bad item's times to its error.
func (r *runState) dated(item ingestor.Item, err error) error {
	return r.skip(r.headerOf(item.URI), err)
}

func (r *runState) skip(header *intake.Header, err error) error {
	if header == nil || len(header.Axes) == 0 {
		return err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.skipped = append(r.skipped, header)
	axes := slices.Clone(header.Axes)
	for i := range axes {
		axes[i].Index = nil
	}
	detail, _ := json.Marshal(axes) // cannot fail on names and times
	return &contract.DetailedError{Err: err, Detail: detail}
}

// badItems returns the times of the items that this run or an earlier one skipped, and that are not tried now.
func (r *runState) badItems(state *chunkmanager.State, tried []ingestor.Item) []*intake.Header {
	headers := slices.Clone(r.skipped)
	if len(state.Failed) == 0 {
		return headers
	}
	isTried := make(map[string]bool, len(tried))
	for _, item := range tried {
		isTried[item.URI] = true
	}
	for uri, failure := range state.Failed {
		header := &intake.Header{Item: &ingestor.Item{}, Structure: &intake.Structure{}}
		if !isTried[uri] && json.Unmarshal(failure.Detail, &header.Axes) == nil {
			headers = append(headers, header)
		}
	}
	return headers
}

// skipUnread rejects an item whose header cannot be read. Its name may still give its time.
func (t *Template) skipUnread(job *contract.Job, item ingestor.Item, cause error) error {
	named := t.headerOfUnfit(item, cause)
	if named == nil {
		named = t.datedByName(item)
	}
	if err := job.Reject(item, t.run.skip(named, cause)); err != nil {
		return err
	}
	isRegular := !t.TimeStep.IsZero() || len(t.run.cube.Axes) > 0 && t.run.cube.Axes[0].Grid != nil
	_, toldBefore := job.State().Failed[item.URI]
	if len(named.Axes) == 0 && !isRegular && !toldBefore && t.OnLate != insertLate {
		job.Context.Logger().Warn("no slot is kept for a bad item whose time is unknown; "+
			"if it belongs before later steps, its retry will need --on-late insert", "item", item.Name)
	}
	return nil
}

// headerOfUnfit returns the header of an item that was refused for its values, so that its times
// keep their slots. It is nil for any other item.
func (t *Template) headerOfUnfit(item ingestor.Item, refusal error) *intake.Header {
	unfit, isUnfit := errors.AsType[*contract.UnfitError](refusal)
	if !isUnfit {
		return nil
	}
	own := t.run.reader
	reader := &intake.Reader{Job: own.Job, Product: unfit.Product, Options: own.Options, Home: own.Home, Cube: own.Cube}
	defer reader.CloseAll()
	header, err := reader.Describe(&item, false)
	if err != nil {
		return nil
	}
	return header
}

// datedByName is a header with nothing but the time that an item has from its path or its name, if it has one.
func (t *Template) datedByName(item ingestor.Item) *intake.Header {
	header := &intake.Header{Item: &item, Structure: &intake.Structure{}}
	if named, found := t.timeInName(item); found {
		steps := intake.Steps{Times: []cf.Time{named}}
		header.Axes = []intake.Axis{{Group: t.run.reader.Home, Calendar: cf.Standard, Steps: steps}}
	}
	return header
}

// timeInName asks path_pattern, or else time_from.
func (t *Template) timeInName(item ingestor.Item) (cf.Time, bool) {
	reader := t.run.reader
	if pathTime := reader.Product.PathTime; pathTime != nil {
		named, err := pathTime(reader.Job.Context, item)
		return cf.FromGo(named), err == nil
	}
	pattern, isInName := strings.CutPrefix(reader.Options.TimeFrom, "filename:")
	if !isInName {
		return cf.Time{}, false
	}
	return cf.FindTime(item.Name, pattern)
}
