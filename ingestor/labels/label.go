package labels

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
)

// label is an item's place along one dimension, or its value in one column.
type label struct {
	name string
	// value is a string, an int64 or a float64, or for the field time a cf.Time.
	value any
	// untyped says that the value is text from a path, of which the user gave no type.
	untyped bool
}

// inColumn returns a plain number as a number. A column turns into text with nothing lost when
// another item needs that. A cube's coordinate cannot, so there the label is text from the start.
func (l label) inColumn() label {
	text, _ := l.value.(string)
	if !l.untyped || !decimalNumber.MatchString(text) {
		return l
	}
	if whole, err := strconv.ParseInt(text, 10, 64); err == nil && strconv.FormatInt(whole, 10) == text {
		l.value = whole
	}
	number, _ := strconv.ParseFloat(text, 64) // one that is too large is spelled otherwise
	if strings.Contains(text, ".") && strconv.FormatFloat(number, 'f', -1, 64) == text {
		l.value = number
	}
	return l
}

// labelsOf returns the labels for the texts of a match, with the time last.
func (p *pattern) labelsOf(texts []string) ([]label, error) {
	var labels []label
	var date string
	for i, f := range p.fields {
		if f.kind == timePart {
			date += "/" + texts[i]
			continue
		}
		l, err := f.labelOf(texts[i])
		if err != nil {
			return nil, fmt.Errorf("its %s %q %w", f.name, texts[i], err)
		}
		labels = append(labels, l)
	}
	if p.timeFormat == "" {
		return labels, nil
	}
	t, exists := cf.ParseTime(date, p.timeFormat)
	if !exists {
		return nil, fmt.Errorf("%s is no date; rename the file, or leave it out with --input-filters", date[1:])
	}
	return append(labels, label{name: timeField, value: t}), nil
}

func (t token) labelOf(text string) (l label, err error) {
	l.name = t.name
	switch {
	case !utf8.ValidString(text):
		return l, errors.New("is not UTF-8; rename the file")
	case t.text == intForm && t.name != variableField:
		l.value, err = strconv.ParseInt(text, 10, 64)
	case t.text == floatForm && t.name != variableField:
		l.value, err = strconv.ParseFloat(text, 64)
	default:
		l.value, l.untyped = text, true
	}
	if err != nil {
		return l, fmt.Errorf("is too large a number; {%s} takes it as text", t.name)
	}
	return l, nil
}

// ofURI returns the labels that the pattern finds in a file's path.
func (o *Options) ofURI(uri string) ([]label, error) {
	if o.pattern == nil {
		return nil, nil
	}
	var labels []label
	texts, err := o.pattern.matchURI(uri)
	if err == nil {
		labels, err = o.pattern.labelsOf(texts)
	}
	if err != nil {
		return nil, fmt.Errorf("%s=%s: %s: %w", patternKey, o.PathPattern, pathsOf(uri)[0], err)
	}
	return labels, nil
}

// keyOf spells labels, so that they can be compared.
func keyOf(labels []label) string {
	words := make([]string, len(labels))
	for i, l := range labels {
		if t, isTime := l.value.(cf.Time); isTime {
			l.value = cf.Standard.Format(t)
		}
		words[i] = fmt.Sprint(l.name, "=", l.value)
	}
	return strings.Join(words, "/")
}

// ofName returns the label that a source finds in an item's name.
func (s source) ofName(name string) (label, error) {
	if s.pattern == nil {
		t, found := cf.FindTime(name, s.argument)
		if !found {
			return label{}, errors.New("the name holds no such date")
		}
		return label{name: s.name, value: cf.Standard.Format(t)}, nil
	}
	texts, err := s.pattern.match(name)
	if err != nil {
		return label{}, err
	}
	labels, err := s.pattern.labelsOf(texts)
	if err != nil {
		return label{}, err
	}
	return labels[0], nil
}

// ofAttribute returns a label of the attribute's own type.
func (s source) ofAttribute(root *ingestor.Dataset) (label, error) {
	attribute, err := cf.FindAttribute(root, s.argument)
	if err != nil {
		return label{}, err
	}
	if list, isList := attribute.([]string); isList && len(list) == 1 {
		attribute = list[0]
	}
	if text, isText := attribute.(string); isText && text != "" {
		return label{name: s.name, value: text}, nil
	}
	// The shortest spelling keeps a float32 such as 0.1 from becoming 0.10000000149.
	text := strings.Trim(fmt.Sprint(attribute), "[]")
	isFloat := strings.Contains(fmt.Sprintf("%T", attribute), "float")
	if whole, err := strconv.ParseInt(text, 10, 64); err == nil && !isFloat {
		return label{name: s.name, value: whole}, nil
	}
	if number, err := strconv.ParseFloat(text, 64); err == nil && strings.ContainsAny(text, "0123456789") {
		return label{name: s.name, value: number}, nil
	}
	return label{}, fmt.Errorf("it is %q, and a label is one number or some text", fmt.Sprint(attribute))
}
