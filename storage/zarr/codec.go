package zarr

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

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

// CodecList is the codecs that a user asks for. It is an option type.
type CodecList []Codec

// settings are those that a user may give each codec, with their defaults.
// A nil default follows the data type.
var settings = map[string]object{
	"bytes":             {"endian": "little"},
	"blosc":             {"cname": "zstd", "clevel": 1, "shuffle": "shuffle", "blocksize": 0, "typesize": nil},
	"zstd":              {"level": 0, "checksum": false},
	"gzip":              {"level": 5},
	"crc32c":            nil,
	"numcodecs.zlib":    {"level": 5},
	"numcodecs.lz4":     {"acceleration": 1},
	"numcodecs.shuffle": {"elementsize": nil},
}

// UnmarshalText takes a JSON list of codecs, one codec, or names separated by commas.
func (l *CodecList) UnmarshalText(text []byte) error {
	list := strings.TrimSpace(string(text))
	switch {
	case strings.HasPrefix(list, "{"):
		list = "[" + list + "]"
	case !strings.HasPrefix(list, "["):
		names, _ := json.Marshal(strings.FieldsFunc(list, func(r rune) bool { return r == ',' || r == ' ' }))
		list = string(names)
	}
	var given []any
	if err := json.Unmarshal([]byte(list), &given); err != nil {
		return fmt.Errorf(`want codecs such as [{"name": "zstd", "configuration": {"level": 3}}], quoted for the shell (%w)`, err)
	}
	*l = make(CodecList, len(given))
	for i, entry := range given {
		var err error
		if (*l)[i], err = userCodec(entry); err != nil {
			return err
		}
	}
	_, err := (&Array{Type: ingestor.Float32, Codecs: l.For(ingestor.Float32)}).Chain()
	return err
}

// UnmarshalJSON reads the list back as it was recorded.
func (l *CodecList) UnmarshalJSON(text []byte) error { return json.Unmarshal(text, (*[]Codec)(l)) }

// userCodec takes a name, {"name", "configuration"}, or settings beside the name or id.
func userCodec(entry any) (Codec, error) {
	given, _ := entry.(object)
	name, _ := entry.(string)
	c := Codec{name, object{}}
	for key, value := range given {
		nested, isObject := value.(object)
		switch {
		case key == "name" || key == "id":
			c.Name = fmt.Sprint(value)
		case key == "configuration" && (isObject || value == nil):
			maps.Copy(c.Configuration, nested)
		default:
			c.Configuration[key] = value
		}
	}
	c.Name = strings.TrimPrefix(strings.ToLower(c.Name), numcodecs)
	if _, known := settings[numcodecs+c.Name]; known {
		c.Name = numcodecs + c.Name
	}
	defaults, known := settings[c.Name]
	if !known {
		return c, fmt.Errorf("%q is not a codec that can be chosen; there are %s (shards come from zarr_sharding)",
			c.Name, strings.Join(slices.Sorted(maps.Keys(settings)), ", "))
	}
	if mode := c.number("shuffle", -1); mode >= 0 && mode < len(bloscShuffles) {
		c.Configuration["shuffle"] = bloscShuffles[mode]
	}
	for key, value := range c.Configuration {
		example, known := defaults[key]
		if !known {
			return c, fmt.Errorf("%q is not a setting of %s%s", key, c.Name, ingestor.DidYouMean(key, slices.Sorted(maps.Keys(defaults))))
		}
		if number, isNumber := value.(float64); isNumber && number == float64(int(number)) {
			c.Configuration[key] = int(number)
		}
		if want := reflect.TypeOf(cmp.Or(example, any(0))); reflect.TypeOf(c.Configuration[key]) != want {
			return c, fmt.Errorf("the %s of %s is %v, but must be of type %s", key, c.Name, value, want)
		}
	}
	if name := c.text("cname", ""); name == "blosclz" || name == "snappy" || c.number("blocksize", 0) != 0 {
		return c, errors.New("blosc is written with blocksize 0 and the cname zstd, lz4, lz4hc or zlib")
	}
	return c, nil
}

// For completes the list for one data type: it adds the step from values to
// bytes and every setting that was left out.
func (l CodecList) For(kind ingestor.DataType) []Codec {
	codecs := []Codec{bytesCodec(false)}
	for _, given := range l {
		c := Codec{given.Name, maps.Clone(settings[given.Name])}
		for key, value := range c.Configuration {
			if value == nil {
				c.Configuration[key] = max(kind.Size(), 1)
			} else if chosen, found := given.Configuration[key]; found {
				c.Configuration[key] = chosen
			}
		}
		if c.Name == "bytes" {
			codecs[0] = c
		} else {
			codecs = append(codecs, c)
		}
	}
	if kind == ingestor.String {
		codecs[0] = Codec{"vlen-utf8", object{}}
	}
	return codecs
}
