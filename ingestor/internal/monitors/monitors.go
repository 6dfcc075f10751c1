// Package monitors holds the built-in monitors, which pass a run's events on as JSON.
package monitors

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/firecube/firecube/ingestor"
)

func init() {
	ingestor.Register(ingestor.Plugin{
		Name: "jsonl", Kind: ingestor.KindMonitor, Summary: "Appends each event to a file, as a line of JSON",
		New: func() any { return new(jsonLines) },
	})
	ingestor.Register(ingestor.Plugin{
		Name: "webhook", Kind: ingestor.KindMonitor, Summary: "Posts each event to a URL, as JSON",
		New: func() any { return new(webhook) },
	})
}

// StageChoice is the option that both monitors share.
type StageChoice struct {
	Stages []string `option:"stages" help:"Report only these of before_run, before_discovery, after_discovery, before_batch, after_batch and after_run."`
}

func (c StageChoice) check() error {
	var known []string
	for _, stage := range []ingestor.Stage{
		ingestor.BeforeRun, ingestor.BeforeDiscovery, ingestor.AfterDiscovery,
		ingestor.BeforeBatch, ingestor.AfterBatch, ingestor.AfterRun,
	} {
		known = append(known, string(stage))
	}
	for _, stage := range c.Stages {
		if !slices.Contains(known, stage) {
			return fmt.Errorf("stages: '%s' is not a stage%s", stage, ingestor.DidYouMean(stage, known))
		}
	}
	return nil
}

// encode returns nil for an event of a stage that was not chosen. It lists items
// only for a batch, since a run may have millions.
func (c StageChoice) encode(event ingestor.Event) ([]byte, error) {
	if len(c.Stages) > 0 && !slices.Contains(c.Stages, string(event.Stage)) {
		return nil, nil
	}
	count := len(event.Items)
	if event.Batch == "" {
		event.Items = nil
	}
	text, err := json.Marshal(struct {
		ingestor.Event
		ItemCount int `json:"item_count"`
	}{event, count})
	return append(text, '\n'), err
}
