package tiff

import (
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

// replaceInPlanes does the same for byte planes. It passes over eight values at a time
// where their top bytes are far from the range, or where all of them are the nodata value.
func (n nearNoData) replaceInPlanes(planes []byte) {
	count, topShift := len(planes)/n.size, 8*(n.size-1)
	top := planes[count*(n.size-1):]
	// All values of the range begin with the same few bits.
	prefix, prefixMask := eightTimes(n.low>>topShift), eightTimes(0xff<<bits.Len64((n.low^n.high)>>topShift))
	for start := 0; start < count; start += 8 {
		if start+8 <= count {
			differences := (binary.LittleEndian.Uint64(top[start:]) ^ prefix) & prefixMask
			if !hasZeroByte(differences) || n.fillsEight(planes[start:], count) {
				continue
			}
		}
		for i := start; i < min(start+8, count); i++ {
			var value uint64
			for plane := range n.size {
				value |= uint64(planes[plane*count+i]) << (8 * plane)
			}
			for plane := 0; plane < n.size && value-n.low <= n.high-n.low; plane++ {
				planes[plane*count+i] = byte(n.exact >> (8 * plane))
			}
		}
	}
}

func (n nearNoData) fillsEight(planes []byte, count int) bool {
	for plane := range n.size {
		if binary.LittleEndian.Uint64(planes[plane*count:]) != eightTimes(n.exact>>(8*plane)) {
			return false
		}
	}
	return true
}

// eightTimes fills a word with a number's lowest byte.
func eightTimes(value uint64) uint64 { return value & 0xff * 0x0101010101010101 }

func hasZeroByte(word uint64) bool { return (word-eightTimes(1))&^word&eightTimes(0x80) != 0 }
