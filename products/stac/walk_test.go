package stac

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/ingestortest"
	"github.com/firecube/firecube/storage"
)

// site is a Fetcher of documents in memory, by their location followed by any header X-Page.
type site struct {
	ingestor.Fetcher
	documents map[string]string
}

func (s site) Find(context.Context, string, []string) (files []ingestor.Item, _ error) {
	for _, uri := range slices.Sorted(maps.Keys(s.documents)) {
		files = append(files, ingestor.Item{URI: uri})
	}
	return files, nil
}

func (s site) Fetch(_ context.Context, request ingestor.Request) (ingestor.Document, error) {
	content, found := s.documents[request.Location+request.Header["X-Page"]]
	if !found {
		return ingestor.Document{}, storage.ErrNotFound
	}
	return ingestor.Document{Location: request.Location, Content: []byte(content)}, nil
}

// discover returns the ids of the items that some inputs lead to, or else the error's text.
func discover(documents map[string]string, inputs ...string) string {
	ctx := ingestortest.NewContext(nil)
	ctx.Context = context.WithValue(ctx.Context, ingestor.FetcherKey{}, site{documents: documents})
	items, err := new(Product).Discover(ctx, inputs)
	if err != nil {
		return err.Error()
	}
	var ids []string
	for _, item := range items {
		ids = append(ids, item.Name)
	}
	return strings.Join(ids, " ")
}

func itemOf(id string) string {
	return fmt.Sprintf(`{"type": "Feature", "id": %q, "assets": {"a": {"href": "a.tif"}}}`, id)
}

func pageOf(link string, features ...string) string {
	const form = `{"type": "FeatureCollection", "features": [%s], "links": [%s]}`
	return fmt.Sprintf(form, strings.Join(features, ","), link)
}

func TestAnOddFeatureHidesNoItemOfAFolder(t *testing.T) {
	for odd, want := range map[string]string{
		`{"stac_version": "1.0.0", "id": "bare"}`: "a b",
		`{"type": "Feature"}`:                     "a b",
		itemOf(""):                                "/items.json: an item has no id",
	} {
		got := discover(map[string]string{
			"file:///items.json": pageOf("", itemOf("a"), odd, itemOf("b")),
			"file:///lakes.json": pageOf("", `{"type": "Feature"}`),
		}, "/")
		if !strings.HasPrefix(got, want) {
			t.Errorf("with %s: %s", odd, got)
		}
	}
}

func TestALinkToAWebPageIsPassedOver(t *testing.T) {
	got := discover(map[string]string{
		"https://h/c": `{"type": "Collection", "stac_version": "1.0.0", "links": [
			{"rel": "items", "type": "text/html", "href": "items.html"},
			{"rel": "items", "type": "application/geo+json", "href": "items"}]}`,
		"https://h/items?limit=100": pageOf("", itemOf("a")),
	}, "https://h/c")
	if got != "a" {
		t.Error(got)
	}
}

func TestTheHeaderOfALinkMayBeAList(t *testing.T) {
	got := discover(map[string]string{
		"https://h/p":  pageOf(`{"rel": "next", "href": "p", "headers": {"X-Page": ["2"]}}`, itemOf("a")),
		"https://h/p2": pageOf("", itemOf("b")),
	}, "https://h/p")
	if got != "a b" {
		t.Error(got)
	}
}

func TestEmptyPagesCountAgainstTheirOwnSearchOnly(t *testing.T) {
	documents := map[string]string{
		"https://h/first":  pageOf(`{"rel": "next", "href": "second"}`),
		"https://h/second": pageOf("", itemOf("a")),
	}
	var inputs []string
	for i := range maxEmptyPages {
		inputs = append(inputs, fmt.Sprint("https://h/empty", i))
		documents[inputs[i]] = pageOf("")
	}
	if got := discover(documents, append(inputs, "https://h/first")...); got != "a" {
		t.Errorf("got %q", got)
	}
}
