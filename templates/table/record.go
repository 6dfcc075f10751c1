package table

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/firecube/firecube/chunkmanager"
	"github.com/firecube/firecube/ingestor/frame"
	"github.com/firecube/firecube/ingestor/pieces"
)

// The names of a table's documents in the log.
const (
	schemaDocument   = "schema"
	layoutDocument   = "layout"
	countersDocument = "next"
	readingsDocument = "readings"
	partDocuments    = "part/"

	publicationDocument = "delta/publication"
	retentionDocument   = "delta/retention"
)

// Part is what the log says of one Parquet file.
type Part struct {
	Key string `json:"-"`
	chunkmanager.Extent
	Checksum chunkmanager.Digest `json:"xxh3"`
	// Place orders the parts of a folder. A rewritten part keeps it.
	Place int64 `json:"place"`
	// Items says whose rows the file holds, in their order.
	Items []frame.Share `json:"items,omitempty"`
	// Stats are what a Delta log says of the file's values.
	Stats json.RawMessage `json:"stats,omitempty"`
}

// counters number items and parts. No number is used twice, so neither is a key.
type counters struct {
	Item int64 `json:"item"`
	Part int64 `json:"part"`
}

// detail is the template's part of an item's record. Parts know an item by this
// number, which stays when its URI changes.
type detail struct {
	Item int64 `json:"item"`
}

func numberOf(record *chunkmanager.Item) (int64, error) {
	var d detail
	if err := json.Unmarshal(record.Detail, &d); err != nil {
		return 0, fmt.Errorf("the log's record of %s is damaged: %w", record.Name, err)
	}
	return d.Item, nil
}

// contents is a table's documents.
type contents struct {
	schema *frame.Schema
	layout Layout
	next   counters
	// readings say how the items settled what some of them leave open.
	readings map[string][]pieces.Reading
	parts    []*partFile
	// publication is set for a Delta table.
	publication publication
}

// partFile is a part and what a change knows of it.
type partFile struct {
	Part
	schema *frame.Schema
	// staged is where a new part lies until the commit.
	staged string
	// dropped has a bit for each row to remove, or is nil.
	dropped []byte
}

func load(state *chunkmanager.State) (*contents, error) {
	c := &contents{schema: frame.NewSchema(nil)}
	var schema []byte
	decoded := make(decodedParts, len(state.Documents))
	for name, document := range state.Documents {
		var err error
		switch key, isPart := strings.CutPrefix(name, partDocuments); {
		case isPart:
			p := &partFile{}
			p.Part, err = decoded.decode(key, document)
			c.parts = append(c.parts, p)
		case name == layoutDocument:
			err = json.Unmarshal(document, &c.layout)
		case name == countersDocument:
			err = json.Unmarshal(document, &c.next)
		case name == readingsDocument:
			err = json.Unmarshal(document, &c.readings)
		case name == publicationDocument:
			err = json.Unmarshal(document, &c.publication)
		case name == schemaDocument:
			if err = json.Unmarshal(document, &schema); err == nil {
				c.schema, err = frame.ParseSchema(schema)
			}
		}
		if err != nil {
			return nil, errDocument(name, err)
		}
	}
	lastDecoded.Store(&decoded)
	for _, p := range c.parts {
		p.schema = c.schema
	}
	sortParts(c.parts)
	return c, nil
}

func errDocument(name string, err error) error {
	return fmt.Errorf("the log's document %s is damaged: %w", name, err)
}

func sortParts(parts []*partFile) {
	slices.SortFunc(parts, func(a, b *partFile) int { return cmp.Compare(a.Key, b.Key) })
}

func extentOf(parts []*partFile) (extent chunkmanager.Extent) {
	for _, p := range parts {
		extent.Add(p.Extent)
	}
	return extent
}

// timeRange is the times that some rows span.
type timeRange struct {
	first, last time.Time
	any         bool
}

// timeLayout has no zone, so that times sort as text.
const timeLayout = "2006-01-02T15:04:05.999999999"

func (r *timeRange) cover(column int, f frame.Frame) {
	if column < 0 {
		return
	}
	first, last, ok := frame.TimeRange(f.Columns[column].Array)
	if ok && (!r.any || first.Before(r.first)) {
		r.first = first
	}
	if ok && (!r.any || last.After(r.last)) {
		r.last = last
	}
	r.any = r.any || ok
}

func (r *timeRange) spell() (first, last string) {
	if !r.any {
		return "", ""
	}
	return r.first.UTC().Format(timeLayout), r.last.UTC().Format(timeLayout)
}
