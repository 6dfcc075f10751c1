// Package shell writes words for bash.
package shell

import (
	"fmt"
	"strings"
	"unicode"
)

// Quote spells a word on one line, so that neither a terminal nor sbatch acts on any part of it.
func Quote(word string) string {
	special := func(r rune) bool {
		isPlain := unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("_-./:=,+@%", r)
		return r > unicode.MaxASCII || !isPlain
	}
	if word != "" && !strings.ContainsFunc(word, special) {
		return word
	}
	var quoted strings.Builder
	for _, b := range []byte(word) {
		switch {
		case b == '\'':
			quoted.WriteString(`'\''`)
		case b < ' ' || b == 0x7f:
			fmt.Fprintf(&quoted, `'$'\%03o''`, b)
		default:
			quoted.WriteByte(b)
		}
	}
	return "'" + quoted.String() + "'"
}
