package kernel

import (
	"math/rand/v2"
	"strconv"
	"testing"
)

// BenchmarkFloats times the vector kernel beside its twin and the library.
func BenchmarkFloats(b *testing.B) {
	const count, decimals = 8192, 2
	random := rand.New(rand.NewPCG(1, 2))
	var text []byte
	cells := make([]Cell, count)
	for i := range cells {
		start := len(text)
		text = strconv.AppendFloat(text, 100*random.NormFloat64(), 'f', decimals, 64)
		cells[i] = Cell{int32(start), int32(len(text))}
		text = append(text, ',')
	}
	size := len(text)
	text = append(text, make([]byte, 2*Slack)...)
	values := make([]float64, count)
	for name, run := range map[string]func(){
		"best":     func() { Floats(text, cells, values, 0, '.', decimals) },
		"portable": func() { floatsPortable(text, cells, values, 0, '.', decimals) },
		"library": func() {
			for i, c := range cells {
				values[i], _ = strconv.ParseFloat(string(c.In(text)), 64)
			}
		},
	} {
		b.Run(name, func(b *testing.B) {
			for b.SetBytes(int64(size)); b.Loop(); {
				run()
			}
		})
	}
}
