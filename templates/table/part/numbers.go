package part

import (
	"math/bits"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/parquet"

	"github.com/firecube/firecube/storage/codec"
)

// word is a number's bits.
type word interface{ int32 | int64 }

const (
	maxEntries = 1 << 16
	// probe is how many values tell whether a column repeats itself.
	probe = 4096
)

func sizeOf[T word]() int { return len(arrow.GetBytes([]T{0})) }

// gather returns the values that are not null.
func gather[T word](e *encoder, arrays []arrow.Array) []T {
	e.values = resize(e.values, (e.rows+1)*8)
	dense, n := arrow.GetData[T](e.values), 0
	for _, column := range arrays {
		if column.NullN() == column.Len() {
			continue
		}
		offset := column.Data().Offset()
		values := arrow.GetData[T](column.Data().Buffers()[1].Bytes())[offset:][:column.Len()]
		if column.NullN() == 0 {
			n += copy(dense[n:], values)
			continue
		}
		valid := column.NullBitmapBytes()
		for i, value := range values {
			dense[n] = value
			n += int(valid[(offset+i)>>3] >> ((offset + i) & 7) & 1)
		}
	}
	return dense[:n]
}

// index fills e.indices and returns the distinct values, or nil if there are more than limit.
func index[T word](e *encoder, values []T, limit int) []T {
	size := bits.Len(uint(limit)) + 1
	e.slots, e.indices = resize(e.slots, 1<<size), resize(e.indices, len(values))
	clear(e.slots)
	slots, indices, entries := e.slots, e.indices, make([]T, 0, min(limit, probe))
	for i, value := range values {
		slot := uint64(value) * 0x9e3779b97f4a7c15 >> ((64 - size) & 63)
		for slots[slot] != 0 && entries[slots[slot]-1] != value {
			slot = (slot + 1) & uint64(len(slots)-1)
		}
		if slots[slot] == 0 {
			if len(entries) == limit || len(entries) == probe && i < probe+probe/50 {
				return nil
			}
			entries = append(entries, value)
			slots[slot] = uint32(len(entries))
		}
		indices[i] = slots[slot] - 1
	}
	return entries
}

func setRange[T word | float32 | float64](e *encoder, least, greatest T) {
	e.stats.SetMin(arrow.GetBytes([]T{least})).SetMax(arrow.GetBytes([]T{greatest})).Signed = true
}

func writePlain[T word](e *encoder, values []T, pack compressor) {
	e.writePages(parquet.Encodings.Plain, 8, pack, func(page []byte, start, end int) []byte {
		return append(page, arrow.GetBytes(values[start:end])...)
	})
}

// encodeIntegers stores differences, unless a dictionary is much narrower.
func encodeIntegers[T word](e *encoder, arrays []arrow.Array) {
	values := gather[T](e, arrays)
	if len(values) == 0 {
		writePlain(e, values, findRepeats)
		return
	}
	least, greatest, previous, falls := values[0], values[0], values[0], 0
	for _, value := range values {
		least, greatest = min(least, value), max(greatest, value)
		falls += int(uint64(int64(value)-int64(previous)) >> 63)
		previous = value
	}
	setRange(e, least, greatest)
	span := bits.Len64(uint64(int64(greatest) - int64(least)))
	limit := min(len(values)/4, max(256, 1<<min(max(span-3, 0), 16)))
	pack := compressor(codec.AppendZstdRuns)
	if falls < len(values)/16 { // a rising column's steps repeat
		limit, pack = min(limit, 16), findRepeats
	}
	if entries := index(e, values, limit); entries != nil {
		e.writeDictionary(arrow.GetBytes(entries), len(entries))
	} else if span > 8*sizeOf[T]()-2 { // differences would overflow
		writePlain(e, values, findRepeats)
	} else {
		e.writePages(parquet.Encodings.DeltaBinaryPacked, 8, pack, func(page []byte, start, end int) []byte {
			return appendDeltas(page, values[start:end])
		})
	}
}

// encodeFloats uses a dictionary if values repeat. Otherwise decimal fractions stay
// whole, since their low bytes repeat, and measured ones may be split into byte planes.
func encodeFloats[F float32 | float64, T word](e *encoder, arrays []arrow.Array) {
	values := gather[T](e, arrays)
	if entries := index(e, values, min(len(values)/4, maxEntries)); len(entries) > 0 {
		setFloatRange(e, arrow.GetData[F](arrow.GetBytes(entries)))
		e.writeDictionary(arrow.GetBytes(entries), len(entries))
		return
	}
	setFloatRange(e, arrow.GetData[F](arrow.GetBytes(values)))
	size := sizeOf[T]()
	if len(values) < 64 {
		writePlain(e, values, findRepeats)
		return
	}
	if size == 8 && lowBytesRepeat(e, values) {
		writePlain(e, values, findWords)
		return
	}
	if !e.splitFloats {
		writePlain(e, values, codec.AppendZstdRuns)
		return
	}
	e.writePages(parquet.Encodings.ByteStreamSplit, 8, codec.AppendZstdRuns, func(page []byte, start, end int) []byte {
		at := len(page)
		page = slices.Grow(page, (end-start)*size)[:at+(end-start)*size]
		codec.Shuffle(page[at:], arrow.GetBytes(values[start:end]), size)
		return page
	})
}

func lowBytesRepeat[T word](e *encoder, values []T) bool {
	lows := make([]int32, min(len(values), probe-1))
	for i := range lows {
		lows[i] = int32(values[i])
	}
	return index(e, lows, len(lows)*9/10) != nil
}

// setFloatRange gives none if there is a NaN, which readers order differently.
func setFloatRange[F float32 | float64](e *encoder, values []F) {
	if len(values) == 0 {
		return
	}
	least, greatest := values[0], values[0]
	for _, value := range values {
		if value >= least && value <= greatest {
			continue
		}
		if least, greatest = min(least, value), max(greatest, value); least != least {
			return
		}
	}
	var zero F
	if least == 0 {
		least = -zero // the format asks for both zeros to be covered
	}
	setRange(e, least, greatest+zero)
}
