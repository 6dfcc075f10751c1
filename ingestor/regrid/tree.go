package regrid

import "math"

// vector is a place on the sphere of radius 1. Distances between vectors know no date line and no pole.
type vector [3]float32

func vectorAt(lon, lat float64) vector {
	sinLon, cosLon := math.Sincos(lon * radian)
	sinLat, cosLat := math.Sincos(lat * radian)
	return vector{float32(cosLat * cosLon), float32(cosLat * sinLon), float32(sinLat)}
}

// squaredTo is the square of the distance to another place.
func (v vector) squaredTo(w vector) float32 {
	x, y, z := v[0]-w[0], v[1]-w[1], v[2]-w[2]
	return float32(x*x) + float32(y*y) + float32(z*z) // the conversions forbid a fused multiply-add
}

// spot is where a pixel lies, and its number in C order.
type spot struct {
	vector
	pixel int32
}

// tree is a k-d tree. The spot at the middle of a range divides the others along its axis.
type tree struct {
	spots []spot
	axes  []uint8
}

// leafSpots is so few that they are looked through and not divided.
const leafSpots = 8

// newTree reorders the spots, and keeps them.
func newTree(spots []spot) *tree {
	t := &tree{spots, make([]uint8, len(spots))}
	t.divide(0, len(spots))
	return t
}

func (t *tree) divide(from, to int) {
	if to-from <= leafSpots {
		return
	}
	middle, axis := (from+to)/2, widestAxis(t.spots[from:to])
	putInPlace(t.spots[from:to], middle-from, axis)
	t.axes[middle] = axis
	t.divide(from, middle)
	t.divide(middle+1, to)
}

// widestAxis judges by a few of the spots.
func widestAxis(spots []spot) (widest uint8) {
	const samples = 16
	low, high := spots[0].vector, spots[0].vector
	for i := 0; i < len(spots); i += len(spots)/samples + 1 {
		for axis, value := range spots[i].vector {
			low[axis], high[axis] = min(low[axis], value), max(high[axis], value)
		}
	}
	for axis := range uint8(len(low)) {
		if high[axis]-low[axis] > high[widest]-low[widest] {
			widest = axis
		}
	}
	return widest
}

// putInPlace moves to an index the spot that sorting would put there, with no greater one before it
// and no lesser one after it. This is Hoare's selection.
func putInPlace(spots []spot, index int, axis uint8) {
	for low, high := 0, len(spots)-1; low < high; {
		a, b, c := spots[low].vector[axis], spots[index].vector[axis], spots[high].vector[axis]
		pivot, i, j := max(min(a, b), min(max(a, b), c)), low, high
		for i <= j {
			for spots[i].vector[axis] < pivot {
				i++
			}
			for spots[j].vector[axis] > pivot {
				j--
			}
			if i <= j {
				spots[i], spots[j] = spots[j], spots[i]
				i, j = i+1, j-1
			}
		}
		if j < index {
			low = i
		}
		if index < i {
			high = j
		}
	}
}

// match is a pixel, and the square of its distance from a place.
type match struct {
	squared float32
	pixel   int32
}

// nearest fills the capacity of a list with the pixels nearest to a place, the nearest first.
// It takes none whose distance has a greater square than a limit.
func (t *tree) nearest(to vector, limit float32, list []match) []match {
	s := search{t, to, limit, list[:0]}
	s.visit(0, len(t.spots))
	return s.found
}

type search struct {
	*tree
	to    vector
	limit float32
	found []match
}

func (s *search) visit(from, to int) {
	if to-from <= leafSpots {
		for i := from; i < to; i++ {
			s.consider(&s.spots[i])
		}
		return
	}
	middle := (from + to) / 2
	axis := s.axes[middle]
	beyond := s.to[axis] - s.spots[middle].vector[axis]
	near, other := [2]int{from, middle}, [2]int{middle + 1, to}
	if beyond > 0 {
		near, other = other, near
	}
	if s.visit(near[0], near[1]); beyond*beyond <= s.limit {
		s.consider(&s.spots[middle])
		s.visit(other[0], other[1])
	}
}

func (s *search) consider(candidate *spot) {
	squared := candidate.squaredTo(s.to)
	if !(squared < s.limit) {
		return
	}
	s.found = s.found[:min(len(s.found)+1, cap(s.found))]
	at := len(s.found) - 1
	for ; at > 0 && s.found[at-1].squared > squared; at-- {
		s.found[at] = s.found[at-1]
	}
	if s.found[at] = (match{squared, candidate.pixel}); len(s.found) == cap(s.found) {
		s.limit = s.found[len(s.found)-1].squared
	}
}
