package host

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
)

// Shapes says how an option shapes stored values, and so how a product remembers it.
// It is the value of the tag `shapes`.
type Shapes string

const (
	// ShapesValues must stay as it is for all of an input's items.
	ShapesValues Shapes = "values"
	// ShapesReading says how to read what a file leaves open. A later run may set it or add to it, but not change it.
	ShapesReading Shapes = "reading"
	// ShapesOnce may be left out at first. Once a run has set it, it must stay as it is.
	ShapesOnce Shapes = "once"
	// ShapesHint may differ from item to item. It is repeated for a later run while all items agree on it.
	ShapesHint Shapes = "hint"
	// ShapesName names the variable that a run stores. Each name has its own settings.
	ShapesName Shapes = "name"
	// ShapesSelection lists the variables to read, and ShapesExclusion those to leave out.
	ShapesSelection Shapes = "selection"
	ShapesExclusion Shapes = "exclusion"
	// ShapesConditions selects fields by their properties, as in level=500/850,name!=w.
	ShapesConditions Shapes = "conditions"
	// ShapesNothing is never remembered. That is the default, but for a transform's options, which shape values.
	ShapesNothing Shapes = "nothing"
)

func (s Shapes) check() error {
	switch s {
	case "", ShapesValues, ShapesReading, ShapesOnce, ShapesHint, ShapesName,
		ShapesSelection, ShapesExclusion, ShapesConditions, ShapesNothing:
		return nil
	}
	return fmt.Errorf("the plugin declares it with shapes=%q, which is not a kind of setting; mend the plugin", s)
}

// Normalize spells a valid value of the option in one way, whether it came from a command line or
// a file. The result can be given as the option's value. It is empty for the default.
func (o Option) Normalize(value any) string {
	spelled := o.spell(value)
	if o.Default != "" && spelled == o.spell(o.Default) {
		return ""
	}
	if o.Default != "" && spelled == "" {
		return "none"
	}
	return spelled
}

func (o Option) spell(value any) string {
	if value == nil {
		value = o.Default
	}
	text, _ := optionText(value) // it has been decoded before
	field := reflect.New(typeNamed(o.Type)).Elem()
	if text, _ = (optionField{Option: o}).choose(text); parseInto(field, text) != nil {
		return "" // only "none", which unsets a pointer, is valid for the option and not for its type
	}
	switch kind := field.Kind(); {
	case o.ZeroIsUnset && field.IsZero():
		return ""
	case kind != reflect.Slice && kind != reflect.Map:
		return fmt.Sprint(field.Interface())
	case field.Len() == 0:
		return ""
	case json.Valid([]byte(text)) && strings.ContainsAny(text, "[{"):
		return strings.TrimSpace(text) // as typed, since 3 and 3.0 differ as attributes
	}
	list, _ := json.Marshal(field.Interface()) // cannot fail on text
	return string(list)
}
