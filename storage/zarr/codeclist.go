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

// UnmarshalText takes a JSON list of codecs, one codec, or names and settings separated by commas.
func (l *CodecList) UnmarshalText(text []byte) error {
	list := strings.TrimSpace(string(text))
	switch {
	case strings.HasPrefix(list, "{"):
		list = "[" + list + "]"
	case !strings.HasPrefix(list, "["):
		list = wordsAsJSON(list)
	}
	var given []any
	if err := json.Unmarshal([]byte(list), &given); err != nil {
		return fmt.Errorf("want codecs such as zstd,level=3,crc32c, or a JSON list of them (%w)", err)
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

// wordsAsJSON spells zstd,level=9,crc32c as a JSON list. A setting belongs to the codec before it.
func wordsAsJSON(words string) string {
	codecs := []object{}
	for _, word := range strings.FieldsFunc(words, func(r rune) bool { return r == ',' || r == ' ' }) {
		key, text, isSetting := strings.Cut(word, "=")
		if !isSetting || len(codecs) == 0 {
			codecs = append(codecs, object{"name": word, "configuration": object{}})
			continue
		}
		var value any = text
		if json.Valid([]byte(text)) {
			value = json.RawMessage(text)
		}
		codecs[len(codecs)-1]["configuration"].(object)[key] = value
	}
	list, _ := json.Marshal(codecs) // It holds only texts and valid JSON.
	return string(list)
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
		return c, fmt.Errorf("%q is not a codec that can be chosen; there are %s (shards come from --zarr-sharding)",
			c.Name, strings.Join(slices.Sorted(maps.Keys(settings)), ", "))
	}
	if mode := c.number("shuffle", -1); mode >= 0 && mode < len(bloscShuffles) {
		c.Configuration["shuffle"] = bloscShuffles[mode]
	}
	for key, value := range c.Configuration {
		example, known := defaults[key]
		if !known {
			suggestion := ingestor.DidYouMean(key, slices.Sorted(maps.Keys(defaults)))
			return c, fmt.Errorf("%q is not a setting of %s%s", key, c.Name, suggestion)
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
