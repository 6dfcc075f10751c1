package kernel

import (
	"bytes"
	"slices"
	"testing"
)

func FuzzNumbersMatchTheirTwins(f *testing.F) {
	addSamples(f)
	f.Fuzz(func(t *testing.T, data []byte, choice byte) {
		width, at, shift := uint(choice%33), uint(len(data)%13), []uint{32, 5}[len(data)%2]
		count := len(data) / 4
		src := append(slices.Clone(data), make([]byte, 64)...)
		got := slices.Repeat([]uint32{0x1234567}, count+7)[:count]
		want := slices.Clone(got)
		UnpackBits(got, src, at, width, shift, uint32(choice))
		if unpackPortable(want, src, at, width, shift, uint32(choice)); !slices.Equal(got, want) {
			t.Fatalf("unpacking %d bits differs", width)
		}

		gotBytes, wantBytes := make([]byte, len(data)), make([]byte, len(data))
		if SumBytes(gotBytes, data, choice) != sumPortable(wantBytes, data, choice) || !bytes.Equal(gotBytes, wantBytes) {
			t.Fatal("the running sum differs")
		}
	})
}
