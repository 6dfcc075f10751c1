package stac

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
)

// maxEmptyPages ends a search. Some servers link to a next page for ever, and others filter a page until it is empty.
const maxEmptyPages = 20

// takePage takes the items of an item collection, and asks for its next page.
func (w *walk) takePage(page object, base string, from request) error {
	matched, _ := layers{page, page.object("context")}.get("numberMatched", "matched").(float64)
	if isWeb(base) && matched > maxItems && w.product.MaxItems == 0 {
		return errTooMany
	}
	features := page.objects("features")
	isEmpty := len(features) == 0
	features = slices.DeleteFunc(features, func(feature object) bool { return !isItem(feature) })
	if !isEmpty && len(features) == 0 {
		return errNotSTAC
	}
	for _, feature := range features {
		if err := w.takeItem(feature, baseOfItem(feature, base)); err != nil {
			return err
		}
	}
	links := page.links("next")
	if len(links) == 0 {
		return nil
	}
	// A search that was saved to a file is complete as it stands, though it still links to its server.
	if !isWeb(base) && schemeOf(links[0].text("href")) != "" {
		return nil
	}
	next, err := from.nextPage(links[0], base)
	if err != nil {
		return err
	}
	if isEmpty {
		next.emptyPages = from.emptyPages + 1
	}
	if next.emptyPages >= maxEmptyPages {
		w.ctx.Logger().Warn("a search is ended after many empty pages; if items are missing, "+
			"narrow it with --time-range", "pages", next.emptyPages)
		return nil
	}
	w.ask(next)
	return nil
}

// baseOfItem returns where the relative links of an item in a page start from. In a search that is its own address.
func baseOfItem(feature object, page string) string {
	if self := feature.links("self"); isWeb(page) && len(self) > 0 && isWeb(self[0].text("href")) {
		return self[0].text("href")
	}
	return page
}

// nextPage returns the request that a link describes, which may amend this one or replace it.
func (r request) nextPage(link object, base string) (next request, err error) {
	if next.Location, err = resolve(base, link.text("href")); err != nil {
		return next, err
	}
	merges := link["merge"] == true
	next.Header = map[string]string{}
	if merges && sameHost(next.Location, r.Location) {
		maps.Copy(next.Header, r.Header)
	}
	for name, value := range link.object("headers") {
		next.Header[name] = spellHeader(value)
	}
	if !isPost(link) {
		return next, nil
	}
	body := object{}
	if merges || link["body"] == nil {
		_ = json.Unmarshal(r.Body, &body) // a GET had none
	}
	maps.Copy(body, link.object("body"))
	next.Body, err = json.Marshal(body)
	return next, err
}

func isPost(link object) bool { return strings.EqualFold(link.text("method"), "POST") }

// spellHeader takes one value or a list of them, as STAC 1.1 allows.
func spellHeader(value any) string {
	if texts := listOf[string](value); texts != nil {
		return strings.Join(texts, ", ")
	}
	return fmt.Sprint(value)
}

func sameHost(a, b string) bool {
	first, firstErr := url.Parse(a)
	second, secondErr := url.Parse(b)
	return firstErr == nil && secondErr == nil && first.Scheme == second.Scheme && first.Host == second.Host
}
