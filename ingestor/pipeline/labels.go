package pipeline

import (
	"slices"

	"github.com/firecube/firecube/ingestor/host"
	"github.com/firecube/firecube/ingestor/labels"
	"github.com/firecube/firecube/ingestor/settings"
)

// addLabels puts the product behind a labeller, if the input has any of its options. It returns nil otherwise.
func (b *building) addLabels(input Step, product any) *labels.Labeller {
	labeller, own, given := &labels.Labeller{}, optionNames(product), map[string]any{}
	for _, option := range host.DescribeOptions(&labeller.Options) {
		if !slices.Contains(own, option.Name) { // a plugin's own option of that name comes first
			b.labelling = append(b.labelling, option)
			given[option.Name] = input.Params[option.Name]
		}
	}
	err := host.DecodeOptions(input.Name, given, &labeller.Options)
	if b.fail(input, err); err != nil || b.product == nil || !labeller.IsSet() {
		return nil
	}
	if b.product, err = labeller.Wrap(b.product); err != nil {
		b.refuse(input, "%v", err)
	}
	return labeller
}

// checkOneTime refuses a second source of the items' times, once the options are set.
func (b *building) checkOneTime(input Step, labeller *labels.Labeller) {
	if labeller == nil || !labeller.Dates() {
		return
	}
	for _, key := range []string{"time_from", "time_dim"} {
		if given, _ := b.request.Values[key].(string); given != "" {
			b.refuse(input, "path_pattern: its field time dates the items; leave %s out, or write * for the field",
				settings.Flag(key))
		}
	}
}
