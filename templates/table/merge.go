package table

import (
	"encoding/binary"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/zeebo/xxh3"

	"github.com/firecube/firecube/ingestor/frame"
)

// keySize is the most that a key takes in a map.
const keySize = 80

// rowAt is a row of one of a change's parts.
type rowAt struct {
	item      int64
	part, row int32
}

// mergeKeys drops every row whose key a later row of this batch also has. Items
// from firstItem on are the batch's. A row with a null in its key matches none.
func (c *change) mergeKeys(firstItem int64) error {
	var columns []int
	for _, key := range c.layout.MergeKeys {
		columns = append(columns, c.schema.Index(key))
	}
	var fresh int64
	for _, p := range c.parts {
		for _, share := range p.Items {
			if share.Item >= firstItem {
				fresh += int64(share.Rows)
			}
		}
	}
	if fresh == 0 || slices.Contains(columns, -1) {
		return nil
	}
	if err := c.run.Writer().Flush(c.job.Context); err != nil {
		return err
	}
	sortParts(c.parts)
	// More keys than fit in memory take more passes over the key columns.
	passes := uint64(fresh*keySize/max(c.job.MemoryLimit, 16<<20) + 1)
	latest := make(map[xxh3.Uint128]rowAt, uint64(fresh)/passes)
	for pass := range passes {
		clear(latest)
		// The batch's keys are gathered first, and the stored rows are then looked up among them.
		for _, ofBatch := range []bool{true, false} {
			chosen := func(item int64) bool { return (item >= firstItem) == ofBatch }
			err := c.eachKey(columns, chosen, func(key xxh3.Uint128, at rowAt) {
				if key.Hi%passes != pass {
					return
				}
				other, taken := latest[key]
				if ofBatch && (!taken || at.item >= other.item) {
					latest[key], at = at, other
				}
				if taken {
					c.parts[at.part].drop(int(at.row), 1)
				}
			})
			if err != nil {
				return err
			}
		}
	}
	return c.settle()
}

// eachKey visits the hashed keys of the chosen items' rows.
func (c *change) eachKey(columns []int, chosen func(item int64) bool, visit func(xxh3.Uint128, rowAt)) error {
	spared := func(p *partFile) bool {
		return !slices.ContainsFunc(p.Items, func(share frame.Share) bool { return chosen(share.Item) })
	}
	from := &opener{job: c.job, upcoming: slices.DeleteFunc(slices.Clone(c.parts), spared)}
	for i, p := range c.parts {
		if spared(p) {
			continue
		}
		err := c.scanColumns(from, p, columns, func(f frame.Frame, first int) {
			hash, row := keyHasher(f), 0
			for _, share := range frame.SliceShares(p.Items, first, first+f.Len) {
				for end := row + share.Rows; row < end; row++ {
					if !chosen(share.Item) {
						continue
					}
					if key, whole := hash(row); whole {
						visit(key, rowAt{share.Item, int32(i), int32(first + row)})
					}
				}
			}
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func keyHasher(f frame.Frame) func(row int) (key xxh3.Uint128, whole bool) {
	var appenders []func(dst []byte, row int) []byte
	var isNull []func(row int) bool
	for _, column := range f.Columns {
		isNull = append(isNull, frame.Nulls(column.Array))
		if id := column.DataType().ID(); id == arrow.INT64 || id == arrow.TIMESTAMP || id == arrow.FLOAT64 {
			values, offset := column.Data().Buffers()[1].Bytes(), column.Data().Offset()
			appenders = append(appenders, func(dst []byte, row int) []byte {
				return append(dst, values[(offset+row)*8:][:8]...)
			})
			continue
		}
		spell := frame.Speller(column.Array)
		appenders = append(appenders, func(dst []byte, row int) []byte {
			return binary.LittleEndian.AppendUint32(spell(dst, row, ""), uint32(len(dst)))
		})
	}
	var buffer []byte
	return func(row int) (xxh3.Uint128, bool) {
		buffer = buffer[:0]
		for i, appendValue := range appenders {
			if isNull[i](row) {
				return xxh3.Uint128{}, false
			}
			buffer = appendValue(buffer, row)
		}
		return xxh3.Hash128(buffer), true
	}
}
