package kernel

import (
	"bytes"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
)

func FuzzVectorsMatchTheirTwins(f *testing.F) {
	for _, odd := range []string{"", "-", "1.", ".5", "01.5", "1.50", "0.0", "-0.0", "12345678", "1234567.8", "-1234.5678", "123456789", "12345678.9", "1.2.3", "1e5", "1,5", "--1", "1\"\xff\r"} {
		for decimals := range byte(3) {
			f.Add([]byte("1.25;-20.75;0.125;3.33;"+odd+";"+odd+";"+odd+";"+odd+";"), decimals)
		}
	}
	f.Fuzz(func(t *testing.T, data []byte, decimals byte) {
		text := append(slices.Clone(data), make([]byte, 2*Slack)...)
		var cells []Cell
		start := int32(0)
		for field := range bytes.SplitSeq(data, []byte{';'}) {
			cells, start = append(cells, Cell{start, start + int32(len(field))}), start+int32(len(field))+1
		}
		vector, portable := make([]float64, len(cells)), make([]float64, len(cells))
		for row := range floatsVector(text, cells, vector, '.', int(decimals)) {
			taken := floatsPortable(text, cells[:row+1], portable, row, '.', int(decimals)) > row
			if !taken || math.Float64bits(vector[row]) != math.Float64bits(portable[row]) {
				t.Errorf("%q gave %v; the twin took it: %v, as %v", cells[row].In(text), vector[row], taken, portable[row])
			}
		}
	})
}

func TestLongFloatsAreTakenOnlyInTheirShortestSpelling(t *testing.T) {
	random, taken := rand.New(rand.NewPCG(3, 4)), 0
	for i := range 200_000 {
		value := random.NormFloat64() * math.Pow10(random.IntN(18)-5)
		text := []byte(strconv.FormatFloat(value, 'f', -1, 64))
		if i%2 == 1 { // a neighbour, or a longer spelling
			text = append(text[:len(text)-random.IntN(2)], byte('0'+random.IntN(10)))
		}
		got, ok := longFloat(append(text, make([]byte, Slack)...), Cell{0, int32(len(text))}, '.', 0)
		if taken += OneIf(ok); ok && strconv.FormatFloat(got, 'f', -1, 64) != string(text) {
			t.Fatalf("%s was read as %v", text, got)
		}
	}
	if taken < 100_000 {
		t.Errorf("the fast path took only %d numbers", taken)
	}
}
