package delimited

import (
	"fmt"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/csv"
)

func observations(rows int) string {
	var text strings.Builder
	text.WriteString("latitude,observed,satellite,confidence,year,month,day,clock\n")
	for i := range rows {
		fmt.Fprintf(&text, "%.5f,2024-01-%02d 06:35:%02d,%s,low,2024,1,%[2]d,%04[3]d\n",
			float64(i%977)/7-60, 1+i%28, i%60, []string{"N20", "Suomi NPP", `"Terra, day"`}[i%3])
	}
	return text.String()
}

// BenchmarkRead covers a small file, where finding the layout counts, and larger ones, where the values do.
func BenchmarkRead(b *testing.B) {
	for name, source := range map[string]Source{
		"small":             sourceOf(observations(300), Options{}),
		"large":             sourceOf(observations(100_000), Options{}),
		"null_values":       sourceOf(observations(100_000), Options{NullValues: []string{"-999"}}),
		"timestamp_columns": sourceOf(observations(100_000), Options{TimestampColumns: []string{"year", "month", "day", "clock"}}),
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				for piece, err := range source.Pieces() {
					if err == nil {
						_, err = piece()
					}
					if err != nil {
						b.Fatal(err)
					}
				}
			}
		})
	}
}

// BenchmarkArrowsReader is the twin of BenchmarkRead/large.
func BenchmarkArrowsReader(b *testing.B) {
	text := observations(100_000)
	for b.Loop() {
		reader := csv.NewInferringReader(strings.NewReader(text), csv.WithHeader(true), csv.WithChunk(8192))
		for reader.Next() {
		}
		if err := reader.Err(); err != nil {
			b.Fatal(err)
		}
		reader.Release()
	}
}
