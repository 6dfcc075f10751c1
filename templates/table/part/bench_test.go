package part

import (
	"io"
	"math/rand/v2"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
)

// BenchmarkEncode times each kind of column beside arrow-go's encoder, and reports the bytes of both.
func BenchmarkEncode(b *testing.B) {
	const rows = 200_000
	for _, p := range patterns(rand.New(rand.NewPCG(1, 1))) {
		field := arrow.Field{Name: p.name, Type: p.dataType, Nullable: true}
		arrays := []arrow.Array{p.build(rows, func() bool { return false })}
		w, err := NewWriter(io.Discard, []arrow.Field{field}, Settings{})
		if err != nil {
			b.Fatal(err)
		}
		for name, encode := range map[string]func() ([]chunk, error){
			"own": func() ([]chunk, error) { return w.encode(0, arrays) },
			"library": func() ([]chunk, error) {
				whole, err := w.encodeWithArrow(field, arrays)
				return []chunk{whole}, err
			},
		} {
			b.Run(p.name+"/"+name, func(b *testing.B) {
				for b.Loop() {
					chunks, err := encode()
					if err != nil {
						b.Fatal(err)
					}
					b.ReportMetric(float64(len(chunks[0].data)), "bytes")
				}
			})
		}
	}
}
