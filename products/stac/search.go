package stac

import (
	"encoding/json"
	"fmt"
	"math"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
)

// pageSize is what every well-known API allows.
const pageSize = 100

// parameters returns the criteria as the body of an item search.
func (c criteria) parameters() object {
	parameters := object{"limit": pageSize}
	if len(c.collections) > 0 {
		parameters["collections"] = c.collections
	}
	if c.box != nil {
		parameters["bbox"] = []float64{c.box.west, c.box.south, c.box.east, c.box.north}
	}
	if c.period != nil {
		parameters["datetime"] = spellEnd(c.period.First) + "/" + spellEnd(c.period.Last)
	}
	if len(c.query) > 0 {
		parameters["query"] = c.query
	}
	return parameters
}

func spellEnd(t cf.Time) string {
	if t == cf.Missing || t.Seconds == math.MaxInt64 {
		return ".."
	}
	return t.Go().Format("2006-01-02T15:04:05.999999Z")
}

// searchAPI begins the search that an API's landing page links to.
func (w *walk) searchAPI(landing object, base string) error {
	parameters := w.wanted.parameters()
	isNarrowed := len(parameters) > 1 || w.product.MaxItems > 0 // the size of a page is always among them
	if children := landing.links("child"); len(children) > 1 && !isNarrowed {
		return fmt.Errorf("this API has %d collections; choose with --collections NAME, "+
			"or narrow the search with --bbox or --time-range", len(children))
	}
	conformance := listOf[string](landing["conformsTo"])
	isQuery := func(class string) bool { return strings.HasSuffix(class, "#query") }
	if len(conformance) > 0 && !slices.ContainsFunc(conformance, isQuery) {
		delete(parameters, "query")
	}
	links := landing.links("search")
	post := slices.IndexFunc(links, isPost)
	location, err := resolve(base, links[max(post, 0)].text("href"))
	if err != nil {
		return err
	}
	if post < 0 {
		return w.searchByGet(location, parameters)
	}
	body, err := json.Marshal(parameters)
	w.ask(request{Request: ingestor.Request{Location: location, Body: body}})
	return err
}

// searchCollection begins to list the items of an API's collection, which takes fewer parameters.
func (w *walk) searchCollection(collection object, base string) error {
	location, err := resolve(base, collection.links("items")[0].text("href"))
	if err != nil || !w.wanted.inCollections(collection.text("id")) {
		return err
	}
	parameters := w.wanted.parameters()
	delete(parameters, "collections")
	delete(parameters, "query")
	return w.searchByGet(location, parameters)
}

// searchByGet adds to a URL those parameters that it does not have already.
func (w *walk) searchByGet(location string, parameters object) error {
	address, err := url.Parse(location)
	if err != nil {
		return errBadLink
	}
	given, added := address.Query(), url.Values{}
	for name, value := range parameters {
		// An API refuses a search that has both a box and a shape.
		clashes := name == "bbox" && given.Has("intersects")
		if !given.Has(name) && !clashes {
			added.Set(name, spellParameter(value))
		}
	}
	address.RawQuery = strings.Trim(address.RawQuery+"&"+added.Encode(), "&")
	w.ask(request{Request: ingestor.Request{Location: address.String()}})
	return nil
}

func spellParameter(value any) string {
	switch value := value.(type) {
	case string:
		return value
	case []string:
		return strings.Join(value, ",")
	case []float64:
		var texts []string
		for _, number := range value {
			texts = append(texts, strconv.FormatFloat(number, 'f', -1, 64))
		}
		return strings.Join(texts, ",")
	}
	text, _ := json.Marshal(value) // it came from JSON
	return string(text)
}
