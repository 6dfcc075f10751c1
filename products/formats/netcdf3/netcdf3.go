// Package netcdf3 reads the classic, 64-bit offset and 64-bit data (CDF-5)
// NetCDF formats. Values that were never written read as missing.
package netcdf3

import (
	"io"
	"math"
	"math/bits"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/products/formats/rawdata"
)

// Recognize reports whether a file that starts with head is NetCDF-3.
func Recognize(head []byte) bool {
	return len(head) >= 4 && string(head[:3]) == "CDF" &&
		(head[3] == formatClassic || head[3] == format64BitOffset || head[3] == format64BitData)
}

// Open reads the header of a file of that size, and checks that all its values are there.
func Open(file io.ReaderAt, size int64) (*ingestor.Dataset, error) {
	h, err := readHeader(file, size)
	if err != nil {
		return nil, err
	}
	recordSize, firstRecord := h.records()
	if h.streaming && recordSize > 0 {
		h.recordCount = int(max(size-firstRecord, 0)) / recordSize
	}
	dataset := &ingestor.Dataset{Attrs: h.attrs}
	for _, v := range h.variables {
		width := widthOf(v.Type)
		array := &rawdata.Array{File: file, Offset: v.begin, Shape: v.Shape, Width: width, Swap: width}
		records := 1
		if v.isRecord {
			records, array.RecordSize = h.recordCount, recordSize
			v.Shape[0] = records // the array has the same slice
		}
		if end := v.end(records, recordSize); end > uint64(size) {
			return nil, rawdata.Truncated(size, end)
		}
		v.Data = array
		cf.MarkUnwritten(v.Variable)
		dataset.Variables = append(dataset.Variables, v.Variable)
	}
	rawdata.FoldChars(dataset)
	return dataset, nil
}

// records returns the size of a record and the offset of the first.
func (h *header) records() (size int, first int64) {
	count, unpadded := 0, 0
	first = math.MaxInt64
	for _, v := range h.variables {
		if v.isRecord {
			count++
			unpadded, first = v.size, min(first, v.begin)
			size = min(size+padded(v.size), math.MaxInt/2)
		}
	}
	if count == 1 { // the only record variable is not padded
		return unpadded, first
	}
	return size, first
}

// end is the offset after the variable's last value.
func (v *variable) end(records, recordSize int) uint64 {
	if records == 0 || v.size == 0 {
		return 0
	}
	overflow, last := bits.Mul64(uint64(records-1), uint64(recordSize))
	if overflow != 0 || last > math.MaxInt64/2 {
		return math.MaxInt64
	}
	return uint64(v.begin) + last + uint64(v.size)
}
