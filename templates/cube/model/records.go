package model

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/firecube/firecube/chunkmanager"
	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/templates/cube/timeline"
)

// footprintDocuments begins the name of a footprint's document, which its ID ends.
// Slot workers can therefore log the same one without knowing of each other.
const footprintDocuments = "cube/footprint/"

// recordedHolding is a holding in an item's Detail, which is a list of them.
type recordedHolding struct {
	Footprint string           `json:"footprint"`
	Origin    Origin           `json:"origin,omitempty"`
	Steps     []timeline.Times `json:"steps"`
	Key       uint64           `json:"key,omitempty,string"`
	numberedFootprint
}

// Records reads and writes what the log says of each item. It is not safe for concurrent use.
type Records struct {
	State *chunkmanager.State

	cube       *Cube
	footprints map[string]*Footprint
	// parts has those that were read, by their spelling. Footprints share most of theirs.
	parts map[string][]ingestor.Region
	// move, if set, changes each footprint that is read.
	move func(*Footprint) *Footprint
}

// Moved returns the records as they will be once every footprint has been moved.
func (r *Records) Moved(move func(*Footprint) *Footprint) *Records {
	moved := NewRecords(r.State, r.cube)
	moved.move = move
	return moved
}

// NewRecords takes the log's state and the cube that it describes.
func NewRecords(state *chunkmanager.State, cube *Cube) *Records {
	return &Records{State: state, cube: cube, footprints: map[string]*Footprint{}, parts: map[string][]ingestor.Region{}}
}

// Holdings returns an item's holdings, with the steps that are Missing. An unknown item has none.
func (r *Records) Holdings(uri string) (Holdings, error) {
	record := r.State.Items[uri]
	if record == nil || len(record.Detail) == 0 {
		return nil, nil
	}
	holdings, err := r.decode(record)
	if err != nil {
		return nil, fmt.Errorf("the log's record of %s is damaged: %w", record.Name, err)
	}
	return holdings, nil
}

func (r *Records) decode(record *chunkmanager.Item) (Holdings, error) {
	recorded, err := readHoldings(record.Detail)
	if err != nil {
		return nil, err
	}
	holdings := make(Holdings, len(recorded))
	for i, one := range recorded {
		footprint, err := r.footprint(one)
		if err != nil {
			return nil, err
		}
		holder := &Holder{URI: record.URI, Name: record.Name, Origin: one.Origin, Key: one.Key, Footprint: footprint}
		holdings[i] = Holding{holder, one.Steps[:min(len(one.Steps), len(r.cube.Axes))]}
	}
	return holdings, nil
}

var errFootprint = errors.New("its footprint is missing or does not fit the arrays")

func (r *Records) footprint(holding recordedHolding) (_ *Footprint, err error) {
	name := holding.Footprint
	if name == "" {
		name = fmt.Sprint(holding.numberedFootprint)
	}
	if known := r.footprints[name]; known != nil {
		return known, nil
	}
	var parts map[string][]ingestor.Region
	if holding.Footprint == "" {
		parts = holding.byPath(r.cube.Arrays)
	} else if parts, err = r.readParts(name); err != nil {
		return nil, err
	}
	for path, boxes := range parts {
		misfits := func(part ingestor.Region) bool {
			rank := r.cube.Array(path).stepRank()
			return len(part.Start) != rank || len(part.Shape) != rank
		}
		if r.cube.Array(path) != nil && slices.ContainsFunc(boxes, misfits) {
			return nil, errFootprint
		}
	}
	if parts == nil {
		return nil, errFootprint
	}
	r.footprints[name] = NewFootprint(parts)
	if r.move != nil {
		r.footprints[name] = r.move(r.footprints[name])
	}
	return r.footprints[name], nil
}

func (r *Records) readParts(footprint string) (_ map[string][]ingestor.Region, err error) {
	var spelled map[string]string
	if err := ReadDocument(r.State, footprintDocuments+footprint, &spelled); err != nil || spelled == nil {
		return nil, err
	}
	parts := make(map[string][]ingestor.Region, len(spelled))
	for path, text := range spelled {
		if r.parts[text] == nil {
			if r.parts[text], err = parseParts(text); err != nil {
				return nil, err
			}
		}
		parts[path] = slices.Clip(r.parts[text])
	}
	return parts, nil
}

// Holders returns those of all items that pass a test, in the order of their URIs.
func (r *Records) Holders(keep func(uri string) bool) (holders []*Holder, err error) {
	for _, uri := range slices.Sorted(maps.Keys(r.State.Items)) {
		if !keep(uri) {
			continue
		}
		holdings, err := r.Holdings(uri)
		if err != nil {
			return nil, err
		}
		for _, holding := range holdings {
			holders = append(holders, holding.Holder)
		}
	}
	return holders, nil
}

// AllHolders is Holders for every item.
func (r *Records) AllHolders() ([]*Holder, error) {
	return r.Holders(func(string) bool { return true })
}

// Held returns an item's holdings without the steps that the cube lacks.
func (r *Records) Held(uri string) (Holdings, error) {
	holdings, err := r.Holdings(uri)
	if len(holdings) == 0 {
		return nil, err
	}
	return r.cube.WithoutMissing(holdings, r.State.Items[uri].Missing), nil
}

// Detail spells holdings for an item's record, and adds the footprints that the log lacks to documents.
func (r *Records) Detail(holdings Holdings, documents Documents) (json.RawMessage, error) {
	recorded := make([]recordedHolding, len(holdings))
	for i, holding := range holdings {
		recorded[i] = recordedHolding{Footprint: holding.ID(), Origin: holding.Origin, Steps: holding.Times, Key: holding.Key}
		if name := footprintDocuments + holding.ID(); r.State.Documents[name] == nil {
			documents[name] = holding.document
		}
	}
	return json.Marshal(recorded)
}
