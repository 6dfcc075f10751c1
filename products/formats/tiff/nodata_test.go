package tiff

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/firecube/firecube/ingestor"
)

func nearFloat32(noData float32) (nearNoData, bool) {
	image := &Image{Type: ingestor.Float32}
	image.SetNoData(0, binary.LittleEndian.AppendUint32(nil, math.Float32bits(noData)))
	near, found := image.noData[0]
	return near, found
}

func asPlanes(values []byte) []byte {
	planes := make([]byte, len(values))
	for i, b := range values {
		planes[i%4*len(values)/4+i/4] = b
	}
	return planes
}

func TestValuesNearNoDataBecomeIt(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, noData := range []float32{-9999, 1e20, -3.4e38, math.MaxFloat32, 2} {
		near, _ := nearFloat32(noData)
		var values, want []byte
		for i := range 1003 {
			bits := math.Float32bits(noData)
			if run := i / 20 % 3; run == 0 {
				bits += random.Uint32N(41) - 20
			} else if run == 1 {
				bits = random.Uint32()
			}
			if values = binary.LittleEndian.AppendUint32(
				values,
				bits,
			); nearlyEqual(
				math.Float32frombits(bits),
				noData,
			) {
				bits = math.Float32bits(noData)
			}
			want = binary.LittleEndian.AppendUint32(want, bits)
		}
		planes := asPlanes(values)
		near.replaceInPlanes(planes)
		if near.replace(values); !bytes.Equal(values, want) || !bytes.Equal(planes, asPlanes(want)) {
			t.Errorf("%g: other values are replaced than those near it", noData)
		}
	}
}

func TestExactNoDataCostsNothing(t *testing.T) {
	for _, noData := range []float64{0, math.NaN(), math.Inf(-1)} {
		if _, found := nearFloat32(float32(noData)); found {
			t.Errorf("%g has values near it", noData)
		}
	}
}

func BenchmarkNearNoData(b *testing.B) {
	near, _ := nearFloat32(-9999)
	var values []byte
	for i := range 1 << 18 {
		value := float32(i%977) / 7
		if i/300%3 == 0 {
			value = -9999
		}
		values = binary.LittleEndian.AppendUint32(values, math.Float32bits(value))
	}
	for name, run := range map[string]struct {
		replace func([]byte)
		data    []byte
	}{"values": {near.replace, values}, "planes": {near.replaceInPlanes, asPlanes(values)}} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(run.data)))
			for b.Loop() {
				run.replace(run.data)
			}
		})
	}
}
