package zarr

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"unicode/utf8"

	"github.com/firecube/firecube/storage/codec"
)

// maxTextBytes bounds a decoded chunk of strings, whose size no metadata states.
const maxTextBytes = 512 << 20

var errText = errors.New("its strings do not match their stated number or lengths")

// EncodeText is Encode for a String array.
func (c *Chain) EncodeText(dst []byte, values []string) ([]byte, error) {
	if len(values) != c.count {
		return nil, fmt.Errorf("a chunk of %v has %d strings, not %d", c.shape, c.count, len(values))
	}
	if c.element.size > 0 {
		return c.encodeFixed(dst, values)
	}
	arranged := make([]string, len(values))
	transpose(arranged, values, c.shape, c.axes, 1)
	raw := binary.LittleEndian.AppendUint32(nil, uint32(len(values)))
	for _, text := range arranged {
		if !utf8.ValidString(text) {
			return nil, fmt.Errorf("the text %.40q is not UTF-8", text)
		}
		raw = append(binary.LittleEndian.AppendUint32(raw, uint32(len(text))), text...)
	}
	if len(raw) > maxTextBytes {
		return nil, errors.New("a chunk of its strings is over the limit of 512 MiB; " +
			"choose a smaller --zarr-chunk-shape")
	}
	return c.encodeBytes(dst, raw)
}

func (c *Chain) encodeFixed(dst []byte, values []string) ([]byte, error) {
	raw := make([]byte, c.Size())
	for i, text := range values {
		encoded := []byte(text)
		if c.element.word > 1 {
			encoded, _ = binary.Append(nil, binary.LittleEndian, []rune(text)) // cannot fail on runes
		}
		if len(encoded) > c.element.size {
			return nil, fmt.Errorf("the text %.40q is longer than the array's fixed length", text)
		}
		copy(raw[i*c.element.size:], encoded)
	}
	return c.Encode(dst, raw)
}

// DecodeText is Decode for a String array.
func (c *Chain) DecodeText(values []string, stored []byte) error {
	if c.element.size > 0 {
		return c.decodeFixed(values, stored)
	}
	raw, err := c.decodeBytes(nil, stored, maxTextBytes)
	if err != nil {
		return err
	}
	if len(raw) < 4 || int(binary.LittleEndian.Uint32(raw)) != c.count || len(values) != c.count {
		return errText
	}
	arranged, all := make([]string, c.count), string(raw)
	at := 4
	for i := range arranged {
		if len(raw)-at < 4 || int64(binary.LittleEndian.Uint32(raw[at:])) > int64(len(raw)-at-4) {
			return errText
		}
		end := at + 4 + int(binary.LittleEndian.Uint32(raw[at:]))
		arranged[i], at = all[at+4:end], end
	}
	if c.axes == nil {
		copy(values, arranged)
	} else {
		untranspose(values, arranged, c.shape, c.axes, 1)
	}
	return nil
}

func (c *Chain) decodeFixed(values []string, stored []byte) error {
	raw := codec.Buffer(len(values) * c.element.size)
	defer codec.Recycle(raw)
	if err := c.Decode(raw, stored); err != nil {
		return err
	}
	var converted []byte
	for i := range values {
		text := raw[i*c.element.size:][:c.element.size]
		if c.element.word > 1 {
			for converted = converted[:0]; len(text) > 0; text = text[4:] {
				character := rune(binary.LittleEndian.Uint32(text))
				if !utf8.ValidRune(character) {
					return errors.New("its text is not UTF-32")
				}
				converted = utf8.AppendRune(converted, character)
			}
			text = converted
		}
		values[i] = string(bytes.TrimRight(text, "\x00"))
	}
	return nil
}
