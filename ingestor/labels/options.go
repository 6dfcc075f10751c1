// Package labels gives items what their arrays do not say: dimensions, a time and a variable's name
// from their paths and attributes, and fill values. It wraps any product, keeps nothing for an item,
// and knows nothing of what is stored.
package labels

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/firecube/firecube/ingestor/cf"
)

// The keys of the options that give labels.
const (
	patternKey = "path_pattern"
	dimsKey    = "dims_from"
)

// Options are an input's, whatever its product.
type Options struct {
	PathPattern string                 `option:"path_pattern" shapes:"values" help:"A glob with fields that the end of each path must match, such as {member}/*_{time:%Y%m%d}_{variable}.tif. A field other than time and variable is a dimension, or a column."`
	DimsFrom    map[string]string      `option:"dims_from" shapes:"values" help:"New dimensions or columns, each with the source of its labels: attribute:NAME, variable:NAME or filename:PATTERN."`
	FillValues  map[string]json.Number `option:"fill_values" shapes:"reading" help:"By variable, the stored value that means missing, for files that do not declare it. An integer variable then keeps its type across gaps."`

	pattern *pattern
	// sources are in the order of their names, since the keys of a map have none.
	sources []source
}

// The kinds of source, which are those of time_from.
const (
	fromAttribute = "attribute"
	fromVariable  = "variable"
	fromFilename  = "filename"
)

// source is an entry of dims_from.
type source struct {
	name, kind, argument string
	// pattern is that of a file's name, unless the argument is the format of a date.
	pattern *pattern
}

func (s source) blame(err error) error {
	return fmt.Errorf("%s: %s from %s:%s: %w", dimsKey, s.name, s.kind, s.argument, err)
}

// Validate reads the pattern and the sources.
func (o *Options) Validate() (err error) {
	o.pattern, o.sources = nil, nil
	if o.PathPattern != "" {
		if o.pattern, err = parsePattern(o.PathPattern); err != nil {
			return fmt.Errorf("%s: %w", patternKey, err)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(o.DimsFrom)) {
		s := source{name: name}
		s.kind, s.argument, _ = strings.Cut(o.DimsFrom[name], ":")
		if err := o.addSource(s); err != nil {
			return fmt.Errorf("%s: %s: %w", dimsKey, name, err)
		}
	}
	return nil
}

func (o *Options) addSource(s source) (err error) {
	isKnown := s.kind == fromAttribute || s.kind == fromVariable || s.kind == fromFilename
	switch {
	case !validName.MatchString(s.name):
		return errors.New("a dimension's name is a letter followed by letters, digits or _")
	case s.name == timeField:
		return errors.New("give an item's time with --time-from")
	case o.hasField(s.name):
		return errors.New("--path-pattern has a field of that name; leave one of them out")
	case !isKnown || s.argument == "":
		return errors.New("want attribute:NAME, variable:NAME or filename:PATTERN")
	case s.kind == fromFilename:
		if s.pattern, err = parseNamePattern(s); err != nil {
			return err
		}
	}
	o.sources = append(o.sources, s)
	return nil
}

// parseNamePattern returns nil for the format of a date.
func parseNamePattern(s source) (*pattern, error) {
	if strings.Contains(s.argument, "%") && !strings.Contains(s.argument, "{") {
		return nil, cf.CheckTimePattern(s.argument)
	}
	p, err := parsePattern(s.argument)
	if err == nil && (len(p.fields) != 1 || !p.has(s.name) || strings.Contains(s.argument, "/")) {
		err = fmt.Errorf("want a pattern for the whole name with the one field {%s}, "+
			"such as filename:*_{%[1]s}.nc", s.name)
	}
	return p, err
}

// IsSet reports whether any of the options is given.
func (o *Options) IsSet() bool { return o.PathPattern != "" || len(o.DimsFrom)+len(o.FillValues) > 0 }

// Dates reports whether the pattern gives each item its time.
func (o *Options) Dates() bool { return o.hasField(timeField) }

func (o *Options) hasField(name string) bool { return o.pattern != nil && o.pattern.has(name) }
