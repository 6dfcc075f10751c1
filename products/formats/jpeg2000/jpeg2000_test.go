package jpeg2000

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"image"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const samples = "../../../testdata/samples/jpeg2000"

func readSample(t testing.TB, name string) []byte {
	data, err := os.ReadFile(filepath.Join(samples, name))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func open(data []byte) (*Image, error) { return Open(bytes.NewReader(data), int64(len(data))) }

func decodeAll(data []byte) (*Image, []int32, error) {
	const mostSamples = 1 << 18 // more would slow the fuzzer
	m, err := open(data)
	if err != nil || m.Width > mostSamples/m.Height/len(m.Components) {
		return m, nil, err
	}
	values := make([]int32, len(m.Components)*m.Height*m.Width)
	err = m.Decode(image.Rect(0, 0, m.Width, m.Height), 0, len(m.Components), func(row Row) {
		copy(values[(row.Component*m.Height+row.Y)*m.Width+row.X:], row.Samples)
	})
	return m, values, err
}

func TestStreamsDecodeAsInOpenJPEG(t *testing.T) {
	for line := range strings.Lines(string(readSample(t, "checksums.txt"))) {
		name, want, _ := strings.Cut(strings.TrimSpace(line), " ")
		_, values, err := decodeAll(readSample(t, name))
		raw, _ := binary.Append(nil, binary.LittleEndian, values)
		if got := fmt.Sprint(crc32.ChecksumIEEE(raw)); err != nil || got != want {
			t.Errorf("%s has the checksum %s, not %s: %v", name, got, want, err)
		}
	}
}

func TestARegionOfOneComponentIsThatOfTheWhole(t *testing.T) {
	for _, name := range []string{"RPCL.j2k", "tile_parts.j2k", "lossy_colour.j2k"} {
		m, whole, err := decodeAll(readSample(t, name))
		if err != nil {
			t.Fatal(err)
		}
		region, seen := image.Rect(3, 11, 20, 19), 0
		err = m.Decode(region, 1, 1, func(row Row) {
			seen += len(row.Samples)
			want := whole[(m.Height+row.Y)*m.Width+row.X:][:len(row.Samples)]
			if !image.Pt(row.X, row.Y).In(region) || !slices.Equal(row.Samples, want) {
				t.Errorf("%s: got %v, want %v", name, row, want)
			}
		})
		if err != nil || seen != region.Dx()*region.Dy() {
			t.Errorf("%s: %d samples, %v", name, seen, err)
		}
	}
}

func TestEveryTruncationIsAnError(t *testing.T) {
	const endMarker = 2
	for _, name := range []string{"packed_in_tiles.j2k", "tile_parts.j2k"} {
		data := readSample(t, name)
		for length := 0; length < len(data)-endMarker; length += 7 {
			if _, _, err := decodeAll(data[:length]); err == nil {
				t.Fatalf("%s was accepted with %d of its %d bytes", name, length, len(data))
			}
			if _, _, err := decodeAll(append(data[:length:length], make([]byte, len(data)-length)...)); err == nil {
				t.Fatalf("%s was accepted with zeros from byte %d", name, length)
			}
		}
	}
}

func TestPaddingMayFollowAPartWithNoLength(t *testing.T) {
	const lengthOffset = 6
	data := append(readSample(t, "one_row.j2k"), 0, 0, 0)
	clear(data[bytes.LastIndex(data, []byte("\xff\x90\x00\x0a"))+lengthOffset:][:4])
	if _, _, err := decodeAll(data); err != nil {
		t.Error(err)
	}
}

func TestRefusals(t *testing.T) {
	const size, style, hugeSize = "\xff\x51", "\xff\x52", "\x00\x01\x00\x00\x00\x01\x00\x00"
	for _, c := range []struct {
		sample, marker string
		offset         int
		bytes, want    string
	}{
		{"plain.j2k", size, 4, "\x80", "part 2"},
		{"plain.j2k", size, 41, "\x02", "subsampled"},
		{"plain.j2k", size, 40, "\x25", "38 bits"},
		{"plain.j2k", size, 6, hugeSize, "more than 65535 tiles"},
		{"plain.j2k", size, 6, hugeSize + strings.Repeat("\x00", 8) + hugeSize, "limit"},
		{"plain.j2k", style, 12, "\x40", "not of part 1"},
		{"plain.j2k", style, 6, "\xff\xff", "before its last packet"},
		{"plain.j2k", "\xff\x5c", 4, "\xe0\xf8", "more than 30 bits"},
		{"symbols.j2k", "\xff\x93", 12, "\x12\x34\x56\x78", "fails its check"},
	} {
		data := readSample(t, c.sample)
		copy(data[bytes.Index(data, []byte(c.marker))+c.offset:], c.bytes)
		if _, _, err := decodeAll(data); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}

func FuzzDecode(f *testing.F) {
	entries, _ := os.ReadDir(samples)
	for _, entry := range entries {
		f.Add(readSample(f, entry.Name()))
	}
	f.Fuzz(func(_ *testing.T, data []byte) { _, _, _ = decodeAll(data) })
}

// BenchmarkCorpus decodes a Sentinel-2 band, whose code-blocks are tiny, and a GRIB field, whose are of the usual size.
func BenchmarkCorpus(b *testing.B) {
	for _, name := range []string{
		"jpeg2000/T29UNU_20221005T115411_B04_60m.jp2", "grib/CMC_glb_TMP_ISBL_1_latlon.24x.24_2021051800_P000.grib2",
	} {
		b.Run(filepath.Ext(name), func(b *testing.B) {
			data, err := os.ReadFile(filepath.Join(os.Getenv("FIRECUBE_CORPUS"), name))
			if err != nil {
				b.Skip(err)
			}
			m, err := open(data[bytes.Index(data, []byte(streamSignature)):])
			for err == nil && b.Loop() {
				err = m.Decode(image.Rect(0, 0, m.Width, m.Height), 0, 1, func(Row) {})
			}
			if err != nil {
				b.Fatal(err)
			}
		})
	}
}
