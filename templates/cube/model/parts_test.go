package model

import (
	"slices"
	"testing"

	"github.com/firecube/firecube/ingestor"
)

func FuzzParts(f *testing.F) {
	for _, seed := range []string{"", "0:2,4:8;2:3,0:8", "3:1", "0:1,,x"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		parts, err := parseParts(text)
		if err != nil {
			return
		}
		if again, err := parseParts(spellParts(parts)); err != nil || !slices.EqualFunc(parts, again, ingestor.Region.Equal) {
			t.Fatalf("%v comes back as %v: %v", parts, again, err)
		}
	})
}
