package host

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/firecube/firecube/ingestor"
)

// Option describes one setting, as a field's tags declare it.
type Option struct {
	Name     string   `json:"name"`
	Type     string   `json:"type"`
	Default  string   `json:"default,omitempty"`
	Help     string   `json:"help,omitempty"`
	Choices  []string `json:"choices,omitempty"`
	Required bool     `json:"required,omitempty"`
	// Secret values are masked wherever they would be shown or recorded.
	Secret bool `json:"secret,omitempty"`
	// ZeroIsUnset says that an option with no default cannot tell 0 or false from being left out.
	ZeroIsUnset bool   `json:"zero_is_unset,omitempty"`
	Shapes      Shapes `json:"shapes,omitempty"`
	// Element is the type of a map's values, where that is known.
	Element reflect.Type `json:"-"`
}

// Configurable is a plugin whose options are not known until it runs.
type Configurable interface {
	// Options lists the settings. A plugin that lists none accepts any key.
	Options() []Option
	// Configure is given the values of those settings, defaults included.
	Configure(values map[string]any) error
}

// OptionError is a setting that is unknown, missing or has a bad value.
type OptionError struct {
	Key     string
	Message string
	// Missing says that the setting is required, and was not given.
	Missing bool
}

func (e *OptionError) Error() string { return e.Message }

// DescribeOptions lists the options of the targets, which are pointers to structs.
func DescribeOptions(targets ...any) []Option {
	var options []Option
	for _, target := range targets {
		if dynamic, ok := target.(Configurable); ok {
			options = append(options, dynamic.Options()...)
			continue
		}
		for _, field := range optionFields(target) {
			options = append(options, field.Option)
		}
	}
	return options
}

// DeclaresNoOptions reports whether a plugin has no options to set. It then accepts any key.
func DeclaresNoOptions(plugin any) bool {
	_, dynamic := plugin.(Configurable)
	return !dynamic && len(optionFields(plugin)) == 0
}

// DecodeOptions sets the targets' options from values, which are text as typed
// on a command line or values from JSON, TOML or YAML. It reports every fault,
// each as an *OptionError; owner names the plugin in them.
func DecodeOptions(owner string, values map[string]any, targets ...any) error {
	var names []string
	for _, option := range DescribeOptions(targets...) {
		names = append(names, option.Name)
	}
	unknown := maps.Clone(values)
	maps.DeleteFunc(unknown, func(key string, _ any) bool { return slices.Contains(names, key) })

	var faults []error
	acceptsAny := false
	for _, target := range targets {
		if dynamic, ok := target.(Configurable); ok {
			acceptsAny = acceptsAny || len(dynamic.Options()) == 0
			faults = append(faults, configure(owner, dynamic, values, unknown))
			continue
		}
		for _, field := range optionFields(target) {
			faults = append(faults, field.set(owner, values))
		}
	}
	for _, key := range slices.Sorted(maps.Keys(unknown)) {
		if !acceptsAny {
			wayOut := cmp.Or(ingestor.DidYouMean(key, names), "; leave it out")
			message := fmt.Sprintf("'%s' is not a setting of '%s'%s", key, owner, wayOut)
			faults = append(faults, &OptionError{Key: key, Message: message})
		}
	}
	if err := errors.Join(faults...); err != nil {
		return err
	}
	for _, target := range targets {
		if validator, ok := target.(ingestor.Validator); ok {
			if err := validator.Validate(); err != nil {
				faults = append(faults, &OptionError{Message: err.Error()})
			}
		}
	}
	return errors.Join(faults...)
}

func configure(owner string, target Configurable, values, unknown map[string]any) error {
	options := target.Options()
	if len(options) == 0 {
		return target.Configure(unknown)
	}
	var faults []error
	own := map[string]any{}
	for _, option := range options {
		field := optionField{option, reflect.New(typeNamed(option.Type)).Elem()}
		faults = append(faults, field.set(owner, values))
		if _, given := values[option.Name]; given || option.Default != "" {
			own[option.Name] = field.value.Interface()
		}
	}
	if err := errors.Join(faults...); err != nil {
		return err
	}
	return target.Configure(own)
}
