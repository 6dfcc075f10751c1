package tiff

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/bits"
	"sort"

	"github.com/firecube/firecube/ingestor"
)

// Writers round the text of a float's nodata value, so GDAL also masks the values that are nearly equal to it.
// Readers of a cube mask equal ones only. An image therefore reads the near ones as the value itself.

// nearNoData is a nodata value and the range of those that GDAL takes for it, as the bits of floats of one sign.
type nearNoData struct {
	exact, low, high uint64
	size             int
}

// SetNoData gives a band's nodata value, as an element of the image's type.
func (m *Image) SetNoData(band int, element []byte) {
	near := nearNoData{size: len(element)}
	var isNear func(value uint64) bool
	switch {
	case element == nil:
		return
	case m.Type == ingestor.Float32:
		near.exact = uint64(binary.LittleEndian.Uint32(element))
		isNear = func(value uint64) bool {
			return nearlyEqual(math.Float32frombits(uint32(value)), math.Float32frombits(uint32(near.exact)))
		}
	case m.Type == ingestor.Float64:
		near.exact = binary.LittleEndian.Uint64(element)
		isNear = func(value uint64) bool {
			return nearlyEqual(math.Float64frombits(value), math.Float64frombits(near.exact))
		}
	default:
		return
	}
	// Floats of one sign are in the order of their bits. Each search stops short of the other sign.
	magnitude := near.exact &^ (1 << (8*near.size - 1))
	reach := func(limit uint64, step func(uint64) uint64) uint64 {
		return uint64(
			sort.Search(int(min(limit, math.MaxInt)), func(i int) bool { return !isNear(step(uint64(i) + 1)) }),
		)
	}
	near.low = near.exact - reach(magnitude, func(n uint64) uint64 { return near.exact - n })
	near.high = near.exact + reach(1<<(8*near.size-1)-1-magnitude, func(n uint64) uint64 { return near.exact + n })
	if near.low == near.high {
		return
	}
	if m.noData == nil {
		m.noData = map[int]nearNoData{}
	}
	m.noData[band] = near
}

// nearlyEqual is GDAL's test. The sum overflows near the largest float, which takes in every value as huge.
func nearlyEqual[T float32 | float64](a, b T) bool {
	const tolerance = 0x1p-22
	return math.Abs(float64(a-b)) < tolerance*math.Abs(float64(a+b))
}

// evenNoData replaces the near values in a region that was read.
func (m *Image) evenNoData(region ingestor.Region, values []byte) {
	bandBytes := region.Shape[1] * region.Shape[2] * m.Type.Size()
	for i := range region.Shape[0] {
		if near, found := m.noData[region.Start[0]+i]; found {
			near.replace(values[i*bandBytes:][:bandBytes])
		}
	}
}

func (n nearNoData) replace(values []byte) {
	if n.size == 8 {
		for ; len(values) >= 8; values = values[8:] {
			if binary.LittleEndian.Uint64(values)-n.low <= n.high-n.low {
				binary.LittleEndian.PutUint64(values, n.exact)
			}
		}
		return
	}
	exact, low, span := uint32(n.exact), uint32(n.low), uint32(n.high-n.low)
	for ; len(values) >= 4; values = values[4:] {
		if binary.LittleEndian.Uint32(values)-low <= span {
			binary.LittleEndian.PutUint32(values, exact)
		}
	}
}

// replaceInPlanes does the same for byte planes. It looks at eight values at a time, and
// passes over those whose top bytes are far from the range, or that are the nodata value.
func (n nearNoData) replaceInPlanes(planes []byte) {
	count, topShift := len(planes)/n.size, 8*(n.size-1)
	top := planes[count*(n.size-1):]
	// All values of the range begin with the same few bits.
	prefix, prefixMask := eightTimes(n.low>>topShift), eightTimes(0xff<<bits.Len64((n.low^n.high)>>topShift))
	var exact [8]uint64
	for plane := range n.size {
		exact[plane] = eightTimes(n.exact >> (8 * plane))
	}
	start := 0
	for ; start+8 <= count; start += 8 {
		if prefixMask == math.MaxUint64 && top[start] != byte(prefix) {
			far := bytes.IndexByte(top[start:], byte(prefix))
			if far < 0 {
				return
			}
			start += far
			if start+8 > count {
				break
			}
		}
		suspects := zeroBytes((binary.LittleEndian.Uint64(top[start:]) ^ prefix) & prefixMask)
		if suspects == 0 {
			continue
		}
		var inexact uint64
		for plane, want := range exact[:n.size] {
			inexact |= binary.LittleEndian.Uint64(planes[plane*count+start:]) ^ want
		}
		if suspects&^zeroBytes(inexact) != 0 {
			n.replaceEach(planes, start, start+8)
		}
	}
	n.replaceEach(planes, start, count)
}

// replaceEach looks at the values of planes one by one, from start up to end.
func (n nearNoData) replaceEach(planes []byte, start, end int) {
	count := len(planes) / n.size
	for i := start; i < end; i++ {
		var value uint64
		for plane := range n.size {
			value |= uint64(planes[plane*count+i]) << (8 * plane)
		}
		for plane := 0; plane < n.size && value-n.low <= n.high-n.low; plane++ {
			planes[plane*count+i] = byte(n.exact >> (8 * plane))
		}
	}
}

// eightTimes fills a word with a number's lowest byte.
func eightTimes(value uint64) uint64 { return value & 0xff * 0x0101010101010101 }

// zeroBytes sets the top bit of each byte of a word that is zero, and no other.
func zeroBytes(word uint64) uint64 {
	low := eightTimes(0x7f)
	return ^(word&low + low | word | low)
}
