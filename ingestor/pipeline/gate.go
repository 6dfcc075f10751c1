package pipeline

import "github.com/firecube/firecube/ingestor/quality"

// addGate puts the checks of values behind all transforms, once the engine's options are set.
func (b *building) addGate(spec Spec) {
	options := b.request.Options
	rules, err := quality.Parse(options.MaxMissing, options.Ranges)
	if err != nil {
		b.refuse(spec.Output, "--check-max-missing or --check-range: %v", err)
		return
	}
	if !rules.IsEmpty() && b.needData(spec.Input.Step, b.product, "a check of values") {
		*b.product = quality.Gate(*b.product, rules) // The template holds this pointer too.
	}
}
