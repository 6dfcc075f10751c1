package rawdata

import (
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"

	"github.com/firecube/firecube/ingestor"
)

// TextEncoding is the option for formats that leave the encoding of their text open.
type TextEncoding struct {
	Encoding string `option:"encoding" help:"The encoding of attributes and strings that are not UTF-8, such as latin1."`

	charset encoding.Encoding // nil for UTF-8
	// mended names an attribute that lost bytes, and warned says that the user knows.
	mended atomic.Pointer[string]
	warned sync.Once
}

// Validate looks the encoding up.
func (t *TextEncoding) Validate() error {
	if t.Encoding == "" {
		return nil
	}
	charset, err := htmlindex.Get(t.Encoding)
	if err != nil {
		return fmt.Errorf("encoding: '%s' is not known; try utf-8, latin1 or windows-1251", t.Encoding)
	}
	if name, _ := htmlindex.Name(charset); name != "utf-8" {
		t.charset = charset
	}
	return nil
}

// DecodeText makes all the text of a dataset UTF-8. Unless the encoding is named, other bytes are
// replaced in attributes, and refused in values.
func (t *TextEncoding) DecodeText(group *ingestor.Dataset) error {
	if err := t.decodeAttrs(group.Attrs); err != nil {
		return err
	}
	for _, v := range group.Variables {
		if err := t.decodeAttrs(v.Attrs); err != nil {
			return fmt.Errorf("variable %s: %w", v.Name, err)
		}
		if v.Text != nil {
			v.Text = decodedText{v.Text, t}
		}
	}
	for _, child := range group.Groups {
		if err := t.DecodeText(child); err != nil {
			return fmt.Errorf("group %s: %w", child.Name, err)
		}
	}
	return nil
}

func (t *TextEncoding) decodeAttrs(attrs ingestor.Attrs) (err error) {
	for name, value := range attrs {
		switch value := value.(type) {
		case string:
			var text string
			if text, err = t.decodeAttr(name, value); text != value {
				attrs[name] = text
			}
		case []string:
			for i := 0; i < len(value) && err == nil; i++ {
				value[i], err = t.decodeAttr(name, value[i])
			}
		}
		if err != nil {
			return fmt.Errorf("attribute %s: %w", name, err)
		}
	}
	return nil
}

func (t *TextEncoding) decodeAttr(name, text string) (string, error) {
	if t.charset != nil || utf8.ValidString(text) {
		return t.Decode(text)
	}
	mended := name
	t.mended.Store(&mended)
	return strings.ToValidUTF8(text, string(utf8.RuneError)), nil
}

// WarnOfText tells the user, once, if DecodeText has replaced bytes.
func (t *TextEncoding) WarnOfText(ctx ingestor.Context) {
	if name := t.mended.Load(); name != nil {
		t.warned.Do(func() {
			ctx.Logger().Warn("bytes that are not UTF-8 are replaced in attributes; to keep them, "+
				"name their encoding, as with --force-reingest --encoding latin1", "attribute", *name)
		})
	}
}

// Decode makes one text UTF-8.
func (t *TextEncoding) Decode(text string) (string, error) {
	if t.charset != nil {
		return t.charset.NewDecoder().String(text)
	}
	if !utf8.ValidString(text) {
		const shown = 30 // on each side of the first bad byte
		at := strings.IndexRune(text, utf8.RuneError)
		excerpt := text[max(at-shown, 0):min(at+shown, len(text))]
		return "", fmt.Errorf("%q is not UTF-8; name its encoding, as in --encoding latin1", excerpt)
	}
	return text, nil
}

func (t *TextEncoding) decodeAll(texts []string) (err error) {
	for i := 0; i < len(texts) && err == nil; i++ {
		texts[i], err = t.Decode(texts[i])
	}
	return err
}

type decodedText struct {
	stored   ingestor.TextReader
	encoding *TextEncoding
}

func (d decodedText) ReadText(region ingestor.Region, dst []string) error {
	if err := d.stored.ReadText(region, dst); err != nil {
		return err
	}
	return d.encoding.decodeAll(dst)
}
