package model

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/templates/cube/timeline"
)

// receiptDocuments begins the name of a receipt's document. Each step has its own, so slot workers never share one.
const receiptDocuments = "cube/receipt/"

const digestSize = 8

// Bin is a step at which values are combined. The static arrays are one bin, of the axis Static.
type Bin struct {
	Axis int
	Time cf.Time
}

// Receipt names the list of what one item, known by its Holder.Key, has contributed to one bin.
type Receipt struct {
	Bin
	Key uint64
}

const receiptName = receiptDocuments + "%d/%d.%d/%x"

func (l Receipt) document() string {
	return fmt.Sprintf(receiptName, l.Axis, l.Time.Seconds, l.Time.Nanos, l.Key)
}

// Contribution is an item's values for a part of an array, at one of the item's own times.
type Contribution struct {
	// Digest recognises the same values in another file. It is 0 if all are missing.
	Digest uint64
	Array  string
	Part   ingestor.Region
	Time   cf.Time
	// Place tells tiles and swaths apart, whose parts may be the same.
	Place uint64
	// Serial is what the cells that it has won record as their source, under first and last.
	Serial uint16
	// Detached says that the item has rolled on from the time.
	Detached bool
}

// unmatchable is the digest of a contribution that was cut up, and is the same as no file's.
const unmatchable = 1

// series is the contributions of a receipt that differ only in time, as the log spells them.
type series struct {
	seriesKey
	Times   timeline.Times `json:"times"`
	Digests []byte         `json:"digests"`
	Serials []uint16       `json:"serials,omitempty"`
}

type seriesKey struct {
	Array    string `json:"array"`
	Part     string `json:"part"`
	Place    uint64 `json:"place,omitempty,string"`
	Detached bool   `json:"detached,omitempty"`
}

// Receipts returns the keys of the items that have contributed to each bin.
func (r *Records) Receipts() map[Bin][]uint64 {
	keys := map[Bin][]uint64{}
	for name := range r.State.Documents {
		if !strings.HasPrefix(name, receiptDocuments) {
			continue
		}
		var l Receipt
		if _, err := fmt.Sscanf(name, receiptName, &l.Axis, &l.Time.Seconds, &l.Time.Nanos, &l.Key); err == nil {
			keys[l.Bin] = append(keys[l.Bin], l.Key)
		}
	}
	for _, list := range keys {
		slices.Sort(list)
	}
	return keys
}

// Contributions reads a receipt.
func (r *Records) Contributions(l Receipt) (all []*Contribution, err error) {
	var recorded []series
	if err := ReadDocument(r.State, l.document(), &recorded); err != nil {
		return nil, err
	}
	for _, s := range recorded {
		parts, err := r.partsOf(s)
		if err != nil {
			return nil, fmt.Errorf("the log's document %s is damaged: %w", l.document(), err)
		}
		for _, part := range parts {
			for i, time := range s.Times {
				c := &Contribution{Array: s.Array, Part: part, Time: time, Place: s.Place, Detached: s.Detached}
				c.Digest = binary.LittleEndian.Uint64(s.Digests[digestSize*i:])
				if len(parts) > 1 {
					c.Digest = min(c.Digest, unmatchable)
				}
				if s.Serials != nil {
					c.Serial = s.Serials[i]
				}
				all = append(all, c)
			}
		}
	}
	return all, nil
}

// NewestIn returns the latest time of a value that has gone into a bin, or the bin's start if all are missing.
func (r *Records) NewestIn(bin Bin) (cf.Time, error) {
	newest := bin.Time
	for _, key := range r.Receipts()[bin] {
		contributions, err := r.Contributions(Receipt{bin, key})
		if err != nil {
			return newest, err
		}
		for _, c := range contributions {
			if c.Digest != 0 && c.Time.Compare(newest) > 0 {
				newest = c.Time
			}
		}
	}
	return newest, nil
}

// partsOf checks a series, and returns where its part lies. Labels that were inserted may have cut it up.
func (r *Records) partsOf(s series) ([]ingestor.Region, error) {
	parts, err := parseParts(s.Part)
	switch a := r.cube.Array(s.Array); {
	case err != nil || a == nil || len(parts) != 1 || len(parts[0].Shape) != a.stepRank():
		return nil, errors.New("a part does not fit the arrays")
	case len(s.Digests) != digestSize*len(s.Times) || s.Serials != nil && len(s.Serials) != len(s.Times):
		return nil, errors.New("its lists differ in length")
	case r.move != nil:
		return r.move(NewFootprint(map[string][]ingestor.Region{s.Array: parts})).Parts(s.Array), nil
	}
	return parts, nil
}

// SetReceipt adds a receipt to the documents of a commit. One with no contribution is removed.
func (r *Records) SetReceipt(l Receipt, contributions []*Contribution, documents Documents) error {
	var recorded []*series
	byKey := map[seriesKey]*series{}
	byTime := func(a, b *Contribution) int { return a.Time.Compare(b.Time) }
	for _, c := range slices.SortedStableFunc(slices.Values(contributions), byTime) {
		key := seriesKey{c.Array, spellParts([]ingestor.Region{c.Part}), c.Place, c.Detached}
		s := byKey[key]
		if s == nil || s.Times.Last() == c.Time {
			s = &series{seriesKey: key}
			byKey[key], recorded = s, append(recorded, s)
		}
		s.Times, s.Digests = append(s.Times, c.Time), binary.LittleEndian.AppendUint64(s.Digests, c.Digest)
		if c.Serial != 0 {
			s.Serials = append(s.Serials, c.Serial)
		}
	}
	return SetDocument(documents, r.State, l.document(), recorded)
}
