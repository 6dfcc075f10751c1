package stac

import (
	"bytes"
	"encoding/json"
	"errors"
	"slices"
	"strings"
)

// object is a JSON object. Catalogues stray from the specification in many small
// ways, so a member of an unexpected type counts as absent and refuses nothing else.
type object map[string]any

var errNotSTAC = errors.New("it is no STAC item, item collection, catalogue or API")

func parseObject(content []byte) (object, error) {
	var value any
	content = bytes.TrimPrefix(content, []byte("\uFEFF"))
	if err := json.Unmarshal(content, &value); err != nil {
		return nil, errors.New("it is not valid JSON, as a STAC document is")
	}
	parsed, isObject := value.(map[string]any)
	if !isObject {
		return nil, errNotSTAC
	}
	return parsed, nil
}

func (o object) text(key string) string {
	text, _ := o[key].(string)
	return text
}

func (o object) object(key string) object {
	inner, _ := o[key].(map[string]any)
	return inner
}

func (o object) objects(key string) (all []object) {
	for _, inner := range listOf[map[string]any](o[key]) {
		all = append(all, inner)
	}
	return all
}

// listOf returns those elements of a JSON array that have a type.
func listOf[T any](value any) (elements []T) {
	list, _ := value.([]any)
	for _, element := range list {
		if typed, ok := element.(T); ok {
			elements = append(elements, typed)
		}
	}
	return elements
}

// links returns those with a relation. A server may offer each as a web page or as XML too, and those are left out.
func (o object) links(relation string) (found []object) {
	for _, link := range o.objects("links") {
		isOtherFormat := mentions(link.text("type"), "html", "xml")
		if link.text("rel") == relation && link.text("href") != "" && !isOtherFormat {
			found = append(found, link)
		}
	}
	return found
}

// mentions reports whether a media type has any of some words in it.
func mentions(mediaType string, words ...string) bool {
	mediaType = strings.ToLower(mediaType)
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(mediaType, word) })
}

// layers are objects of which the first that has a key gives its value, as a band, its asset and their item do.
type layers []object

func (l layers) get(keys ...string) any {
	for _, layer := range l {
		for _, key := range keys {
			if layer[key] != nil {
				return layer[key]
			}
		}
	}
	return nil
}

func (l layers) text(keys ...string) string {
	text, _ := l.get(keys...).(string)
	return text
}
