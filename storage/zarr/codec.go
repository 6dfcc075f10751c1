package zarr

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/firecube/firecube/ingestor"
)

// Codec is one step of a chunk's encoding, as version 3 metadata has it. Data
// types, grids and key encodings take the same form there.
type Codec struct {
	Name          string         `json:"name"`
	Configuration map[string]any `json:"configuration,omitzero"`
}

// UnmarshalJSON also takes a bare name, as the specification allows.
func (c *Codec) UnmarshalJSON(text []byte) error {
	if json.Unmarshal(text, &c.Name) == nil {
		return nil
	}
	type plain Codec
	return json.Unmarshal(text, (*plain)(c))
}

func (c Codec) text(key, otherwise string) string {
	text, _ := c.Configuration[key].(string)
	return cmp.Or(text, otherwise)
}

func (c Codec) number(key string, otherwise int) int {
	if number, ok := floatOf(plainNumber(c.Configuration[key])); ok {
		return int(number)
	}
	return otherwise
}

func (c Codec) numbers(key string) []int {
	var numbers []int
	if c.decode(key, &numbers) != nil {
		return nil
	}
	return numbers
}

// decode reads one setting into a Go value.
func (c Codec) decode(key string, target any) error {
	text, err := json.Marshal(c.Configuration[key])
	if err != nil {
		return err
	}
	return json.Unmarshal(text, target)
}

func plainNumber(value any) any {
	if number, ok := value.(json.Number); ok {
		return numberOf(string(number))
	}
	return value
}

// SameCodecs reports whether two chains have the same steps and settings.
func SameCodecs(a, b []Codec) bool {
	textA, _ := json.Marshal(a)
	textB, _ := json.Marshal(b)
	return string(textA) == string(textB)
}

func bytesCodec(bigEndian bool) Codec {
	if bigEndian {
		return Codec{"bytes", object{"endian": "big"}}
	}
	return Codec{"bytes", object{"endian": "little"}}
}

// DefaultCodecs is Blosc with zstd and byte shuffle. The checksums are those of zstd,
// because several readers take no codec after the compressor.
func DefaultCodecs(kind ingestor.DataType) []Codec {
	if kind == ingestor.String {
		return CodecList{checkedZstd}.For(kind)
	}
	return CodecList{{Name: "blosc"}}.For(kind)
}

var checkedZstd = Codec{"zstd", object{"level": 1, "checksum": true}}

// RawCodecs stores values uncompressed, with the checksum of version 3.
func RawCodecs(kind ingestor.DataType) []Codec {
	return append(CodecList{}.For(kind), Codec{Name: "crc32c"})
}

// DeflateCodecs is the chain for which WrapDeflated needs no decoding.
func DeflateCodecs(kind ingestor.DataType) []Codec {
	return CodecList{{"blosc", object{"cname": "zlib"}}}.For(kind)
}

// UnreadableWith returns codecs whose chunks a reader cannot decode with the given ones.
// Used again on its own result, it gives a third compressor.
func UnreadableWith(old []Codec, kind ingestor.DataType) []Codec {
	switch {
	case slices.ContainsFunc(old, func(c Codec) bool { return c.Name == "zstd" }):
		return CodecList{{Name: "gzip"}}.For(kind)
	case slices.ContainsFunc(old, func(c Codec) bool { return c.Name == "gzip" }):
		return DefaultCodecs(kind)
	}
	return CodecList{checkedZstd}.For(kind)
}

// SameCompression is SameCodecs but for a crc32c at the end, which cubes of format 1 have.
func SameCompression(a, b []Codec) bool { return SameCodecs(withoutChecksum(a), withoutChecksum(b)) }

func withoutChecksum(codecs []Codec) []Codec {
	if last := len(codecs) - 1; last >= 0 && codecs[last].Name == "crc32c" {
		return codecs[:last]
	}
	return codecs
}
