package host

import (
	"cmp"
	"encoding"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
)

// optionField is an option and the field that holds it.
type optionField struct {
	Option
	value reflect.Value
}

func optionFields(target any) []optionField {
	value := reflect.Indirect(reflect.ValueOf(target))
	if value.Kind() != reflect.Struct {
		return nil
	}
	var fields []optionField
	for _, field := range reflect.VisibleFields(value.Type()) {
		name, tagged := field.Tag.Lookup("option")
		if !tagged || !field.IsExported() {
			continue
		}
		option := Option{
			Name: name, Type: typeName(field.Type), Default: field.Tag.Get("default"), Help: field.Tag.Get("help"),
			Required: field.Tag.Get("required") == "true", Secret: field.Tag.Get("secret") == "true",
			Shapes: Shapes(field.Tag.Get("shapes")),
		}
		option.ZeroIsUnset = option.Default == "" && field.Type.Kind() != reflect.Pointer
		if field.Type.Kind() == reflect.Map {
			option.Element = field.Type.Elem()
		}
		if choices := field.Tag.Get("choices"); choices != "" {
			option.Choices = strings.Split(choices, "|")
		}
		fields = append(fields, optionField{option, value.FieldByIndex(field.Index)})
	}
	return fields
}

var namedTypes = map[string]reflect.Type{
	"bool": reflect.TypeFor[bool](), "int": reflect.TypeFor[int64](), "float": reflect.TypeFor[float64](),
	"text": reflect.TypeFor[string](), "list": reflect.TypeFor[[]any](), "map": reflect.TypeFor[map[string]any](),
	"size": reflect.TypeFor[ingestor.ByteSize](), "duration": reflect.TypeFor[time.Duration](),
}

func typeNamed(name string) reflect.Type { return cmp.Or(namedTypes[name], reflect.TypeFor[any]()) }

func typeName(t reflect.Type) string {
	switch zero := reflect.Zero(t); {
	case t.Kind() == reflect.Pointer:
		return typeName(t.Elem())
	case t == namedTypes["size"]:
		return "size"
	case t == namedTypes["duration"]:
		return "duration"
	case reflect.PointerTo(t).Implements(reflect.TypeFor[encoding.TextUnmarshaler]()):
		return "text"
	case t.Kind() == reflect.Bool:
		return "bool"
	case zero.CanInt(), zero.CanUint():
		return "int"
	case zero.CanFloat():
		return "float"
	case t.Kind() == reflect.Slice, t.Kind() == reflect.Array:
		return "list"
	case t.Kind() == reflect.Map, t.Kind() == reflect.Struct:
		return "map"
	}
	return "text"
}

// set gives the field the user's value, or else its default.
func (f optionField) set(owner string, values map[string]any) error {
	if err := f.Shapes.check(); err != nil {
		return &OptionError{Key: f.Name, Message: fmt.Sprintf("%s: %v", f.Name, err)}
	}
	value := values[f.Name]
	if value == nil {
		if f.Required {
			message := fmt.Sprintf("'%s' needs the setting '%s'", owner, f.Name)
			return &OptionError{Key: f.Name, Message: message, Missing: true}
		}
		if f.Default == "" {
			return nil
		}
		value = f.Default
	}
	text, err := optionText(value)
	if err == nil {
		text, err = f.choose(text)
	}
	if err == nil {
		err = parseInto(f.value, text)
	}
	switch {
	case err == nil:
		return nil
	case f.Secret:
		return &OptionError{Key: f.Name, Message: fmt.Sprintf("%s: not a valid %s", f.Name, f.Type)}
	}
	return &OptionError{Key: f.Name, Message: fmt.Sprintf("%s=%s: %v", f.Name, text, err)}
}

func (f optionField) choose(text string) (string, error) {
	if len(f.Choices) == 0 {
		return text, nil
	}
	word := strings.TrimSpace(text)
	i := slices.IndexFunc(f.Choices, func(choice string) bool { return strings.EqualFold(choice, word) })
	if i < 0 {
		return text, fmt.Errorf("want one of %s", strings.Join(f.Choices, ", "))
	}
	return f.Choices[i], nil
}

// optionText spells a value as it would be typed, so that one parser serves every source.
func optionText(value any) (string, error) {
	switch value := value.(type) {
	case string:
		return value, nil
	case encoding.TextMarshaler:
		text, err := value.MarshalText()
		return string(text), err
	}
	text, err := json.Marshal(value)
	return string(text), err
}

// ParseBool reads a truth value as options, the config file and environment variables spell it.
func ParseBool(text string) (bool, error) {
	switch strings.ToLower(strings.TrimSpace(text)) {
	case "true", "yes", "on", "1":
		return true, nil
	case "false", "no", "off", "0":
		return false, nil
	}
	return false, errors.New("want true or false")
}

func parseInto(field reflect.Value, text string) error {
	word := strings.TrimSpace(text)
	switch field.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Map:
		if strings.EqualFold(word, "none") || strings.EqualFold(word, "null") {
			field.SetZero()
			return nil
		}
	}
	if field.Kind() == reflect.Pointer {
		field.Set(reflect.New(field.Type().Elem()))
		return parseInto(field.Elem(), text)
	}
	switch target := field.Addr().Interface().(type) {
	case encoding.TextUnmarshaler:
		return target.UnmarshalText([]byte(word))
	case *time.Duration:
		duration, err := cf.ParseDuration(word)
		if seconds, notNumber := strconv.ParseFloat(word, 64); notNumber == nil {
			duration, err = time.Duration(seconds*float64(time.Second)), nil
		}
		*target = duration
		return err
	case *any:
		*target = text
		return nil
	}
	return parseKind(field, text, word)
}

func parseKind(field reflect.Value, text, word string) error {
	switch {
	case field.Kind() == reflect.String:
		field.SetString(text)
		return nil
	case field.Kind() == reflect.Bool:
		value, err := ParseBool(word)
		field.SetBool(value)
		return err
	case field.CanInt():
		value, err := strconv.ParseInt(word, 10, field.Type().Bits())
		field.SetInt(value)
		return want(err, "a whole number")
	case field.CanUint():
		value, err := strconv.ParseUint(word, 10, field.Type().Bits())
		field.SetUint(value)
		return want(err, "a whole number that is not negative")
	case field.CanFloat():
		value, err := strconv.ParseFloat(word, field.Type().Bits())
		field.SetFloat(value)
		return want(err, "a number")
	case field.Kind() == reflect.Slice:
		return parseList(field, word)
	}
	if err := json.Unmarshal([]byte(word), field.Addr().Interface()); err != nil {
		return fmt.Errorf(`want JSON such as {"name": value}, quoted for the shell (%w)`, err)
	}
	return nil
}

// parseList takes a JSON list, or values separated by commas.
func parseList(field reflect.Value, word string) error {
	var elements []string
	switch {
	case field.Type() == namedTypes["list"] && strings.HasPrefix(word, "["):
		return want(json.Unmarshal([]byte(word), field.Addr().Interface()), `a list such as ["a", "b"] or a,b`)
	case strings.HasPrefix(word, "["):
		var list []json.RawMessage
		if err := json.Unmarshal([]byte(word), &list); err != nil {
			return want(err, `a list such as ["a", "b"] or a,b`)
		}
		for _, raw := range list {
			element := string(raw)
			_ = json.Unmarshal(raw, &element) // unquotes a string, and leaves anything else as typed
			elements = append(elements, element)
		}
	case word != "":
		for element := range strings.SplitSeq(word, ",") {
			elements = append(elements, strings.TrimSpace(element))
		}
	}
	field.Set(reflect.MakeSlice(field.Type(), len(elements), len(elements)))
	for i, element := range elements {
		if err := parseInto(field.Index(i), element); err != nil {
			return err
		}
	}
	return nil
}

func want(err error, what string) error {
	if err != nil {
		return errors.New("want " + what)
	}
	return nil
}
