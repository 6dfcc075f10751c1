package model

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/firecube/firecube/chunkmanager"
	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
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
	if r.footprints[name] = NewFootprint(parts); r.move != nil {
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

// Held returns an item's holdings without the steps that the cube lacks.
func (r *Records) Held(uri string) (Holdings, error) {
	holdings, err := r.Holdings(uri)
	if len(holdings) == 0 {
		return nil, err
	}
	return r.cube.WithoutMissing(holdings, r.State.Items[uri].Missing), nil
}

// WithoutMissing drops the times that a record says are missing. That concerns only the item's current version.
func (l *Layout) WithoutMissing(holdings Holdings, missing []chunkmanager.Lack) Holdings {
	if len(missing) == 0 {
		return holdings
	}
	held := slices.Clone(holdings)
	for i, holding := range held {
		if holding.Origin == Current {
			held[i] = holding.Only(func(axis int, time cf.Time) bool { return !l.Axes[axis].Lacks(missing, time) })
		}
	}
	return held
}

// timeRange is what a cube lacks of an item: times of a group's axis, in microseconds since 1970.
type timeRange chunkmanager.Lack

func (a Axis) rangeAt(time cf.Time) timeRange {
	at := timeline.Micros(time)
	return timeRange{Group: a.Group, Start: at, End: at + 1}
}

func (r timeRange) includes(other timeRange) bool {
	return r.Group == other.Group && r.Start <= other.Start && other.End <= r.End
}

// Lacks reports whether a record's Missing includes a time of the axis.
func (a Axis) Lacks(missing []chunkmanager.Lack, time cf.Time) bool {
	at := a.rangeAt(time)
	return slices.ContainsFunc(missing, func(lack chunkmanager.Lack) bool { return timeRange(lack).includes(at) })
}

// Missing returns a record's Missing that holds just those of an item's times that pass a test.
func (a Axis) Missing(times timeline.Times, lacks func(cf.Time) bool) (missing []chunkmanager.Lack) {
	for i, time := range times {
		switch at := a.rangeAt(time); {
		case !lacks(time):
		case i > 0 && lacks(times[i-1]):
			missing[len(missing)-1].End = at.End
		default:
			missing = append(missing, chunkmanager.Lack(at))
		}
	}
	return missing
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
