package sample

import (
	"encoding/binary"
	"math"
	"math/rand/v2"
)

// Field returns a map of little-endian float32 that varies smoothly, with some noise, as temperatures do.
// Each value passes through stored, which may round it.
func Field(count int, stored func(value float64) float64) (data []byte) {
	const width = 500
	random := rand.New(rand.NewPCG(1, 2))
	for i := range count {
		x, y := float64(i%width), float64(i/width)
		value := 280 + 9*math.Sin(x/70)*math.Cos(y/50) + random.NormFloat64()/4
		data = binary.LittleEndian.AppendUint32(data, math.Float32bits(float32(stored(value))))
	}
	return data
}

// Measured keeps all the digits of a value.
func Measured(value float64) float64 { return value }

// InTenths makes a value an anomaly with one decimal, so that few different ones remain.
func InTenths(value float64) float64 { return math.Round(10*(value-280)) / 10 }
