package delimited

import (
	"fmt"
	"strings"
	"testing"
)

// BenchmarkRead covers a small file, where finding the layout counts, and larger ones, where the values do.
func BenchmarkRead(b *testing.B) {
	table := func(rows int) string {
		var text strings.Builder
		text.WriteString("latitude,observed,satellite,confidence,year,month,day,clock\n")
		for i := range rows {
			fmt.Fprintf(&text, "%.5f,2024-01-%02d 06:35:%02d,%s,low,2024,1,%[2]d,%04[3]d\n",
				float64(i%977)/7-60, 1+i%28, i%60, []string{"N20", "Suomi NPP", `"Terra, day"`}[i%3])
		}
		return text.String()
	}
	for name, source := range map[string]Source{
		"small":             sourceOf(table(300), Options{}),
		"large":             sourceOf(table(100_000), Options{}),
		"null_values":       sourceOf(table(100_000), Options{NullValues: []string{"-999"}}),
		"timestamp_columns": sourceOf(table(100_000), Options{TimestampColumns: []string{"year", "month", "day", "clock"}}),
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
