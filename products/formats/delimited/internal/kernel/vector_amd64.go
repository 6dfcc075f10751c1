//go:build !purego

package kernel

import "golang.org/x/sys/cpu"

// floatsVector does the work of fastFloats, four cells at a time, while all four
// have at most eight digits. It returns how many are done. Cells rise in text.
func floatsVector(text []byte, cells []Cell, values []float64, mark byte, decimals int) int {
	n := min(len(cells), len(values)) &^ 3
	if !cpu.X86.HasAVX2 || n == 0 || mark == 0 || int(cells[n-1].Start)+16 > len(text) {
		return 0
	}
	return floatsAVX2(&values[0], &text[0], &cells[0], n, mark^'0', decimals)
}

//go:noescape
func floatsAVX2(values *float64, text *byte, cells *Cell, n int, mark byte, decimals int) int
