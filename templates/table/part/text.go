package part

import (
	"bytes"
	"encoding/binary"
	"math/bits"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/zeebo/xxh3"
)

// maxStatistic is the longest text that is given as a column's least or greatest.
const maxStatistic = 256

// texts is a string or binary array's buffers.
type texts struct {
	arrow.Array
	offsets []int32
	data    []byte
	gaps    bool
}

func textsOf(arrays []arrow.Array) (all []texts, size int) {
	for _, column := range arrays {
		if column.NullN() == column.Len() {
			continue
		}
		buffers := column.Data().Buffers()
		t := texts{Array: column, gaps: column.NullN() > 0}
		t.offsets = arrow.GetData[int32](buffers[1].Bytes())[column.Data().Offset():][:column.Len()+1]
		if buffers[2] != nil {
			t.data = buffers[2].Bytes()
		}
		all, size = append(all, t), size+int(t.offsets[column.Len()]-t.offsets[0])
	}
	return all, size
}

func appendText(dst, text []byte) []byte {
	return append(binary.LittleEndian.AppendUint32(dst, uint32(len(text))), text...)
}

type textRange struct{ least, greatest []byte }

func (r *textRange) add(text []byte) {
	if r.least == nil {
		r.least, r.greatest = append([]byte{}, text...), text
	} else if bytes.Compare(text, r.least) < 0 {
		r.least = append(r.least[:0], text...)
	} else if bytes.Compare(text, r.greatest) > 0 {
		r.greatest = text
	}
}

func encodeText(e *encoder, arrays []arrow.Array) {
	all, size := textsOf(arrays)
	var seen textRange
	if entries := indexTexts(e, all, e.rows-int(e.stats.NullCount)); len(entries) > 0 {
		e.values = e.values[:0]
		for _, entry := range entries {
			e.values = appendText(e.values, entry.text)
			seen.add(entry.text)
		}
		e.writeDictionary(e.values, len(entries))
	} else {
		row := 0
		e.writePages(parquet.Encodings.Plain, 4+size/e.rows, findRepeats, func(page []byte, start, end int) []byte {
			for ; start < end; row++ {
				if row == len(all[0].offsets)-1 {
					all, row = all[1:], 0
				}
				if t := &all[0]; !t.gaps || t.IsValid(row) {
					text := t.data[t.offsets[row]:t.offsets[row+1]]
					page, start = appendText(page, text), start+1
					seen.add(text)
				}
			}
			return page
		})
	}
	if seen.least != nil && max(len(seen.least), len(seen.greatest)) <= maxStatistic && arrays[0].DataType().ID() == arrow.STRING {
		e.stats.SetMin(seen.least).SetMax(append([]byte{}, seen.greatest...))
	}
}

// textKey is all of a short text, and the hash of a long one.
type textKey struct {
	low, high uint64
	length    int32
}

type textEntry struct {
	textKey
	text []byte
}

const shortText = 16

func keyOf(text []byte) textKey {
	if len(text) > shortText {
		return textKey{low: xxh3.Hash(text), length: int32(len(text))}
	}
	var padded [shortText]byte
	copy(padded[:], text)
	return textKey{binary.LittleEndian.Uint64(padded[:]), binary.LittleEndian.Uint64(padded[8:]), int32(len(text))}
}

// indexTexts fills e.indices and returns the distinct texts, or nil if too few repeat.
func indexTexts(e *encoder, all []texts, count int) []textEntry {
	limit, room := min(count/2, maxEntries), 4*pageSize
	size := bits.Len(uint(limit)) + 1
	e.slots, e.indices = resize(e.slots, 1<<size), resize(e.indices, count)
	clear(e.slots)
	slots, indices, n := e.slots, e.indices, 0
	var entries []textEntry
	for _, t := range all {
		for row, end := range t.offsets[1:] {
			if t.gaps && t.IsNull(row) {
				continue
			}
			text := t.data[t.offsets[row]:end]
			key := textKey{length: int32(len(text))}
			if length := uint(len(text)); length <= shortText && cap(text) >= shortText {
				// Masking what follows the text spares a branch on its length.
				wide := text[:shortText]
				key.low = binary.LittleEndian.Uint64(wide) & (1<<(8*length) - 1)
				key.high = binary.LittleEndian.Uint64(wide[8:]) & (^uint64(0) >> (128 - 8*length))
			} else {
				key = keyOf(text)
			}
			slot := (key.low ^ key.high*0xc2b2ae3d27d4eb4f) * 0x9e3779b97f4a7c15 >> ((64 - size) & 63)
			for ; slots[slot] != 0; slot = (slot + 1) & uint64(len(slots)-1) {
				if entry := &entries[slots[slot]-1]; entry.low == key.low && entry.high == key.high && entry.length == key.length &&
					(len(text) <= shortText || bytes.Equal(entry.text, text)) {
					break
				}
			}
			if slots[slot] == 0 {
				if room -= len(text); len(entries) == limit || room < 0 || len(entries) == probe && n < probe+probe/50 {
					return nil
				}
				entries = append(entries, textEntry{key, text})
				slots[slot] = uint32(len(entries))
			}
			indices[n] = slots[slot] - 1
			n++
		}
	}
	return entries
}
