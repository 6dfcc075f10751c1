package stac

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/storage"
)

const (
	// maxDocument bounds one item collection, or one page of a search.
	maxDocument = 256 << 20
	// maxItems bounds a run, and maxRequests the documents that it reads to find them.
	maxItems    = 200_000
	maxRequests = 1_000_000
)

var errTooMany = fmt.Errorf("there are more than %d items; narrow them with --collections, --bbox or --time-range",
	maxItems)

// walk is one discovery: it follows links from the inputs, and gathers the wanted items.
type walk struct {
	ctx     ingestor.Context
	fetcher ingestor.Fetcher
	product *Product
	wanted  criteria

	pending []request
	// visited ends the loops that links may form.
	visited map[string]bool
	scenes  map[string]*scene
	// names are all by which an asset of the wanted items can be chosen.
	names map[string]bool
}

type request struct {
	ingestor.Request
	// mayBeOther is set for a file that was found in a folder, among which not all JSON is STAC.
	mayBeOther bool
	// emptyPages counts those of a search that came just before this one.
	emptyPages int
}

func (w *walk) ask(r request) {
	key := fmt.Sprint(r.Location, r.Header, string(r.Body))
	if w.visited[key] {
		return
	}
	w.visited[key] = true
	r.Limit = maxDocument
	w.pending = append(w.pending, r)
}

func (w *walk) isFull() bool { return w.product.MaxItems > 0 && len(w.scenes) >= w.product.MaxItems }

func (w *walk) input(input string) error {
	if err := w.begin(input); err != nil {
		return err
	}
	for len(w.pending) > 0 && !w.isFull() {
		if len(w.visited) > maxRequests {
			return errTooMany
		}
		count := min(len(w.pending), storage.Requests/4)
		some := w.pending[:count]
		w.pending = w.pending[count:]
		if err := w.read(some); err != nil {
			return err
		}
	}
	return nil
}

func (w *walk) begin(input string) error {
	if isWeb(input) && strings.HasSuffix(strings.TrimRight(withoutQuery(input), "/"), "/search") {
		return w.searchByGet(input, w.wanted.parameters())
	}
	if isWeb(input) {
		w.ask(request{Request: ingestor.Request{Location: input}})
		return nil
	}
	files, err := w.fetcher.Find(w.ctx, input, extensions)
	for _, file := range files {
		w.ask(request{Request: ingestor.Request{Location: file.URI}, mayBeOther: len(files) > 1})
	}
	return err
}

// read fetches some documents at once, and takes them in their order.
func (w *walk) read(requests []request) error {
	documents := make([]ingestor.Document, len(requests))
	group, ctx := errgroup.WithContext(w.ctx)
	for i, r := range requests {
		group.Go(func() (err error) {
			documents[i], err = w.fetcher.Fetch(ctx, r.Request)
			return r.blame(err)
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	for i, r := range requests {
		document, err := parseObject(documents[i].Content)
		if err == nil {
			err = w.take(document, documents[i].Location, r)
		}
		if r.mayBeOther && errors.Is(err, errNotSTAC) {
			continue
		}
		if err != nil {
			return r.blame(err)
		}
	}
	return nil
}

func (r request) blame(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", shown(r.Location), err)
}

// take acts on a document that was found at base.
func (w *walk) take(document object, base string, from request) error {
	switch kind := document.text("type"); {
	case kind == "Feature" && isItem(document):
		return w.takeItem(document, base)
	case kind == "FeatureCollection":
		return w.takePage(document, base, from)
	case document["links"] == nil || document["stac_version"] == nil:
		return errNotSTAC
	case isWeb(base) && len(document.links("items")) > 0:
		return w.searchCollection(document, base)
	case isWeb(base) && len(document.links("search")) > 0:
		return w.searchAPI(document, base)
	}
	isCollection := document.text("type") == "Collection"
	if isCollection && !w.wanted.inCollections(document.text("id")) && len(document.links("child")) == 0 {
		return nil
	}
	for _, link := range slices.Concat(document.links("item"), document.links("child")) {
		location, err := resolve(base, link.text("href"))
		if err != nil {
			return err
		}
		w.ask(request{Request: ingestor.Request{Location: location}})
	}
	return nil
}

// isItem tells a STAC item from any other feature of GeoJSON.
func isItem(feature object) bool {
	return feature["stac_version"] != nil || feature.object("assets") != nil
}

func (w *walk) takeItem(feature object, base string) error {
	if feature.text("id") == "" {
		return errors.New("an item has no id, or one that is not text; mend the item")
	}
	if w.isFull() || !w.wanted.admit(feature) {
		return nil
	}
	s := newScene(feature, base, w.product.Assets, w.names)
	if len(s.assets) == 0 && s.fault == nil {
		return nil
	}
	if other := w.scenes[s.item.URI]; other != nil && other.item.ETag != s.item.ETag {
		return fmt.Errorf("two different items have the id %s; give each its own, or leave one out", s.item.Name)
	}
	w.scenes[s.item.URI] = s
	if len(w.scenes) > maxItems {
		return errTooMany
	}
	return nil
}
