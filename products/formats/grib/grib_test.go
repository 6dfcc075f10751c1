package grib

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const samples = "../../../testdata/samples/grib"

func sample(t testing.TB, name string) []byte {
	data, err := os.ReadFile(filepath.Join(samples, name))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// decodeAll returns each field north up and west first.
func decodeAll(data []byte) (fields [][]float64, err error) {
	headers, err := Scan(bytes.NewReader(data), int64(len(data)))
	for _, f := range headers {
		f.Former()
		if f.Grid.Points() > 1<<16 || f.Grid.parallels > 64 {
			continue // too slow for the fuzzer
		}
		raw, values := make([]byte, 8*f.Grid.Points()), make([]float64, f.Grid.Points())
		flipY := f.Grid.Kind == "regular_ll" && f.Grid.Y.First < f.Grid.Y.Last
		if err := f.Decode(bytes.NewReader(data), raw, f.Grid.X.First > f.Grid.X.Last, flipY); err != nil {
			return nil, err
		}
		if f.Grid.HasPositions() {
			if lons, _ := f.Grid.Positions(); len(lons) != len(values) {
				panic("a grid's positions do not match its points")
			}
		}
		_, err = binary.Decode(raw, binary.LittleEndian, values)
		fields = append(fields, values)
	}
	return fields, err
}

func TestFieldsDecodeToWhatEcCodesPacked(t *testing.T) {
	for name, holed := range map[string][]bool{
		"packings.grib2": slices.Repeat([]bool{true}, 6), "scanning.grib2": make([]bool, 16), "edition1.grib": {true, false},
		"jpeg2000.grib2": {false}, "second_order.grib2": {true, true}, "floats.grib": {true, false},
	} {
		fields, err := decodeAll(sample(t, name))
		if err != nil || len(fields) != len(holed) {
			t.Fatalf("%s: %d fields, %v", name, len(fields), err)
		}
		for n, values := range fields {
			for i, got := range values {
				row, column := i/13, i%13
				missing := holed[n] && (row+column)%7 == 3
				if want := 200 + 3*float64(row) + float64(column*column)/4; missing != math.IsNaN(got) || !missing && got != want {
					t.Fatalf("%s, field %d, row %d, column %d: got %v", name, n, row, column, got)
				}
			}
		}
	}
}

func TestDamageIsAnError(t *testing.T) {
	whole := sample(t, "packings.grib2")
	second := bytes.Index(whole[4:], []byte("GRIB")) + 4
	overwritten := func(at int) []byte { return slices.Concat(whole[:at], []byte("?"), whole[at+1:]) }
	for want, data := range map[string][]byte{
		"truncated": whole[:len(whole)-5], "no GRIB message": []byte("<html>GRIB not found</html>"),
		"its JPEG 2000 image":      bytes.Replace(sample(t, "jpeg2000.grib2"), []byte("\xff\x90"), []byte("??"), 1),
		"not a whole GRIB message": overwritten(second), "does not end in 7777": overwritten(second - 1),
		"PNG is corrupt": overwritten(bytes.Index(whole, []byte("IDAT")) + 9),
	} {
		if _, err := decodeAll(data); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	for _, cut := range []int{second + 2, second + 6, second + 12} {
		if _, err := decodeAll(whole[:cut]); err == nil {
			t.Errorf("a file cut %d bytes into a message was accepted", cut-second)
		}
	}
	if fields, err := decodeAll(slices.Concat([]byte("HTXA50 KWBC\r\r\n"), whole[:second], make([]byte, 5000), whole[second:], []byte("\r\n"))); err != nil || len(fields) != 6 {
		t.Errorf("with a bulletin header and padding: %d fields, %v", len(fields), err)
	}
}

func TestFloatsThatCannotFillTheirGridAreRefusedByTheHeaders(t *testing.T) {
	whole := sample(t, "floats.grib")
	data := whole[bytes.LastIndex(whole, []byte("GRIB")):] // the field with no bitmap
	grid := data[8+section(data).uint(9, 3):]
	grid[6] = 0x10 // the high octet of the number of columns
	if _, err := Scan(bytes.NewReader(data), int64(len(data))); !errors.Is(err, errShortData) {
		t.Errorf("got %v", err)
	}
}

func TestAnyNumberOfZerosMayFollowTheLastMessage(t *testing.T) {
	padded := slices.Concat(sample(t, "packings.grib2"), make([]byte, 2*maxGap+5))
	if fields, err := decodeAll(padded); err != nil || len(fields) != 6 {
		t.Errorf("%d fields, %v", len(fields), err)
	}
	if _, err := decodeAll(append(padded, "the rest of a message, 7777"...)); err == nil {
		t.Error("a hole in the file was taken for padding")
	}
}

func TestRunLengths(t *testing.T) {
	// Levels 1 and 2 stand for 1.5 and 2.5, and the codes above 2 are digits in base 253.
	template := append(make(section, 12), 0, 2, 0, 2, 1, 0, 15, 0, 25)
	data, raw := append(make([]byte, 0, 32), 1, 4, 4, 0, 2, 5), make([]byte, 4*259)
	p := &packing{bits: 8, template: template}
	got := make([]float32, 259)
	if err := unpackRunLength(p, data, newOutput(p, raw, 4)); err != nil {
		t.Fatal(err)
	}
	if _, _ = binary.Decode(raw, binary.LittleEndian, got); got[254] != 1.5 || !math.IsNaN(float64(got[255])) || got[258] != 2.5 {
		t.Errorf("the field ends in %v", got[254:])
	}
}

func FuzzFile(f *testing.F) {
	for _, name := range []string{"packings.grib2", "edition1.grib", "mended/dust.grib",
		"mended/mercator.grib", "mended/stated_end.grib", "jpeg2000.grib2", "second_order.grib2", "floats.grib"} {
		for message := range bytes.SplitAfterSeq(sample(f, name), []byte("7777")) {
			f.Add(message)
		}
	}
	f.Fuzz(func(_ *testing.T, data []byte) { _, _ = decodeAll(data) })
}
