package eos

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
)

const radiansInDegree = math.Pi / 180

// canInterpolate reports whether the positions lie on one mesh of at least two by two points.
func canInterpolate(lon, lat position) bool {
	isAlike := slices.Equal(lon.storedDims, lat.storedDims) && slices.Equal(lon.Shape, lat.Shape)
	return isAlike && len(lon.Shape) == 2 && slices.Min(lon.Shape) >= 2
}

// interpolated returns the longitudes or latitudes of data that is finer than its positions. They are bilinear
// between points in space, which holds at the poles and across the date line too.
func interpolated(positions [2]position, axis int, s sampling) ingestor.Variable {
	counts := positions[axis].Shape
	read := func(region ingestor.Region, dst []byte) error {
		if len(dst) == 0 {
			return nil
		}
		top, _ := s.maps[0].locate(region.Start[0], counts[0])
		bottom, _ := s.maps[0].locate(region.Start[0]+region.Shape[0]-1, counts[0])
		points, err := readPoints(positions, top, bottom+2-top)
		if err != nil {
			return err
		}
		for row := range region.Shape[0] {
			above, down := s.maps[0].locate(region.Start[0]+row, counts[0])
			upper, lower := points[(above-top)*counts[1]:], points[(above+1-top)*counts[1]:]
			for column := range region.Shape[1] {
				left, across := s.maps[1].locate(region.Start[1]+column, counts[1])
				onUpper := upper[left].towards(upper[left+1], across)
				onLower := lower[left].towards(lower[left+1], across)
				p := onUpper.towards(onLower, down)
				binary.LittleEndian.PutUint32(dst, math.Float32bits(float32(p.degrees(axis))))
				dst = dst[4:]
			}
		}
		return nil
	}
	return ingestor.Variable{
		Shape: s.shape, Type: ingestor.Float32, Data: ingestor.ReaderFunc(read),
		Attrs: ingestor.Attrs{"comment": "Interpolated from " + positions[axis].storedName + " by the dimension maps"},
	}
}

// locate returns the first of the two among count positions that an index of the data is taken from, and how far it
// lies towards the second. It goes past them at the edges of the swath and of each scan.
func (m DimensionMap) locate(index, count int) (first int, fraction float64) {
	at := (float64(index) - m.Offset) / m.Increment
	low, high := 0, count-2
	if m.ScanLength >= 2 && count%m.ScanLength == 0 {
		scan := int(float64(index) / (m.Increment * float64(m.ScanLength)))
		low = min(scan*m.ScanLength, count-m.ScanLength)
		high = low + m.ScanLength - 2
	}
	first = max(low, min(int(math.Floor(at)), high))
	return first, at - float64(first)
}

// point is a direction from the centre of the Earth. It is NaN where a position is missing.
type point struct{ x, y, z float64 }

func (p point) towards(q point, fraction float64) point {
	return point{p.x + (q.x-p.x)*fraction, p.y + (q.y-p.y)*fraction, p.z + (q.z-p.z)*fraction}
}

func (p point) degrees(axis int) float64 {
	if axis == longitudeAxis {
		return math.Atan2(p.y, p.x) / radiansInDegree
	}
	return math.Atan2(p.z, math.Sqrt(p.x*p.x+p.y*p.y)) / radiansInDegree
}

// readPoints reads whole rows of positions.
func readPoints(positions [2]position, first, count int) ([]point, error) {
	region := ingestor.Region{Start: []int{first, 0}, Shape: []int{count, positions[0].Shape[1]}}
	var degrees [2][]float64
	for axis, p := range positions {
		raw := make([]byte, region.Len()*p.Type.Size())
		if err := p.Data.Read(region, raw); err != nil {
			return nil, err
		}
		degrees[axis] = make([]float64, region.Len())
		cf.EncodingOf(p.Type, p.Attrs).Decode(degrees[axis], raw)
	}
	points := make([]point, region.Len())
	for i := range points {
		lon, lat := degrees[longitudeAxis][i], degrees[latitudeAxis][i]
		if math.Abs(lon) > 360 || math.Abs(lat) > 90 { // a fill value that is not declared
			lat = math.NaN()
		}
		sinLon, cosLon := math.Sincos(lon * radiansInDegree)
		sinLat, cosLat := math.Sincos(lat * radiansInDegree)
		points[i] = point{cosLat * cosLon, cosLat * sinLon, sinLat}
	}
	return points, nil
}
