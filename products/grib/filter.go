package grib

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	gribfile "github.com/firecube/firecube/products/formats/grib"
)

// Filter selects fields by ecCodes' keys. All of its conditions must hold.
type Filter struct{ conditions []condition }

type condition struct {
	key     string
	values  []string
	negated bool
}

// keysOf returns the values that a filter can ask for. A key that the field lacks is nil.
func keysOf(f *gribfile.Field) map[string]any {
	year, month, day := f.Reference.Date()
	keys := map[string]any{
		"shortName": f.Parameter.ShortName, "cfVarName": f.Parameter.Name, "name": f.Parameter.LongName,
		"paramId":     f.Parameter.ID,
		"typeOfLevel": f.StatedLevel.Kind.Name, "level": f.StatedLevel.First,
		"step": f.Step, "period": f.Period, "stepType": f.StepType,
		"dataDate": year*10000 + int(month)*100 + day, "dataTime": f.Reference.Hour()*100 + f.Reference.Minute(),
		"edition": f.Edition, "centre": f.Centre,
		"gridType": f.Grid.Kind, "numberOfPoints": f.Grid.Points(), "packingType": f.Packing(),
		"productDefinitionTemplateNumber": f.Template, "variant": f.Variant, "offset": f.Offset, "number": nil,
		"frame": nil, "inEnsemble": strconv.FormatBool(f.InEnsemble), "grid": gridName(f.Grid),
	}
	if frame := frameOf(f.Parameter, f.Grid, f.Grid.GridRelative); frame != "" {
		keys["frame"] = frame
	}
	if f.InEnsemble {
		keys["number"] = f.Member
	}
	for edition, names := range codeKeys {
		for i, name := range names {
			keys[name] = nil
			if edition == f.Edition {
				keys[name] = f.Code[i]
			}
		}
	}
	return keys
}

// UnmarshalText reads KEY=A/B,KEY!=C as grib_copy takes it, or a JSON object of values and lists.
func (f *Filter) UnmarshalText(text []byte) (err error) {
	parse := parseTerms
	if strings.HasPrefix(string(text), "{") {
		parse = parseObject
	}
	if f.conditions, err = parse(text); err != nil {
		return err
	}
	blank := &gribfile.Field{Parameter: new(gribfile.Parameter), Grid: new(gribfile.Grid)}
	known := slices.Sorted(maps.Keys(keysOf(blank)))
	for _, c := range f.conditions {
		if !slices.Contains(known, c.key) {
			return fmt.Errorf("'%s' is not a key%s", c.key, ingestor.DidYouMean(c.key, known))
		}
	}
	return nil
}

func parseTerms(text []byte) (conditions []condition, _ error) {
	if len(text) == 0 {
		return nil, nil
	}
	for term := range strings.SplitSeq(string(text), ",") {
		key, values, found := strings.Cut(term, "=")
		if !found {
			return nil, errors.New("want KEY=VALUE, with / between values and a comma between keys")
		}
		key, negated := strings.CutSuffix(key, "!")
		conditions = append(conditions, condition{strings.TrimSpace(key), strings.Split(values, "/"), negated})
	}
	return conditions, nil
}

func parseObject(text []byte) (conditions []condition, _ error) {
	var object map[string]any
	if err := json.Unmarshal(text, &object); err != nil {
		return nil, err
	}
	for key, value := range object {
		list, isList := value.([]any)
		if !isList {
			list = []any{value}
		}
		c := condition{key: key}
		for _, element := range list {
			c.values = append(c.values, fmt.Sprint(element))
		}
		conditions = append(conditions, c)
	}
	return conditions, nil
}

func (f Filter) keeps(field *gribfile.Field) bool {
	if len(f.conditions) == 0 {
		return true
	}
	keys := keysOf(field)
	for _, c := range f.conditions {
		matches := c.accepts(keys[c.key]) || c.key == "shortName" && c.accepts(keys["cfVarName"])
		if matches == c.negated {
			return false
		}
	}
	return true
}

// accepts reports whether a value is among the condition's.
func (c condition) accepts(value any) bool {
	return slices.ContainsFunc(c.values, func(want string) bool { return equals(value, strings.TrimSpace(want)) })
}

// without returns the option that adds one more exclusion to the filter.
func (f Filter) without(key string, value any) string {
	var terms []string
	for _, c := range f.conditions {
		operator := "="
		if c.negated {
			operator = "!="
		}
		terms = append(terms, c.key+operator+strings.Join(c.values, "/"))
	}
	terms = append(terms, fmt.Sprintf("%s!=%v", key, value))
	return "`--filter '" + strings.Join(terms, ",") + "'`"
}

func equals(value any, want string) bool {
	switch value := value.(type) {
	case nil:
		return false
	case string:
		return strings.EqualFold(value, want)
	case time.Duration:
		step, err := cf.ParseForecastStep(want)
		return err == nil && step == value
	}
	number, err := strconv.ParseFloat(want, 64)
	have, _ := strconv.ParseFloat(fmt.Sprint(value), 64)
	return err == nil && number == have
}
