package table

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/engine/contract"
	"github.com/firecube/firecube/ingestor/frame"
)

// A file that was cut within its last line has its rows replaced once it is whole. A schema
// never narrows, though, so the cut value must not be what widens it.

const cutAdvice = "if the file is complete, end it with a line break"

var (
	startOfTime   = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\d[\d:./ T+-]*$`) })
	startOfNumber = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^[-+]?([\d.,]+[eE][-+]?|[.,]?)$`)
	})
)

// mayBeCut reports whether a text is how a value of a type, or a word for a missing one, begins.
func mayBeCut(text string, t arrow.DataType) bool {
	for _, word := range []string{"true", "false", "null", "nan", "n/a"} {
		if len(text) < len(word) && strings.HasPrefix(word, strings.ToLower(text)) {
			return true
		}
	}
	if frame.IsTime(t) {
		return startOfTime().MatchString(text)
	}
	return startOfNumber().MatchString(text)
}

// checkLastValue refuses rows whose very last value may be cut, and turns its column into text under a wider schema.
func (c *change) checkLastValue(item ingestor.Item, wider *frame.Schema, rows frame.Frame) error {
	for i, field := range c.schema.Fields {
		if !turnsIntoText(field, wider.Fields[i]) || rows.Len == 0 || rows.Columns[i].IsNull(rows.Len-1) {
			continue
		}
		last := rows.Columns[i].ValueStr(rows.Len - 1)
		if last != "" && mayBeCut(last, field.Type) && c.endsWith(item, last) {
			return fmt.Errorf("%w: '%s' would make column '%s' text for good; %s",
				contract.ErrCut, last, field.Name, cutAdvice)
		}
	}
	return nil
}

// checkFirstRow refuses a file that ends before its first delimiter, so that its whole header passes for one name.
func (c *change) checkFirstRow(item ingestor.Item, wider *frame.Schema) error {
	for _, added := range wider.Fields[len(c.schema.Fields):] {
		names := strings.FieldsFunc(added.Name, func(r rune) bool { return strings.ContainsRune(",;|\t", r) })
		if len(names) < 2 || slices.ContainsFunc(names, func(name string) bool { return c.schema.Index(name) < 0 }) {
			continue
		}
		tail := contract.Tail(c.job.Context, item)
		if len(tail) > 0 && !bytes.ContainsAny(tail[len(tail)-1:], "\r\n") {
			return fmt.Errorf("%w: it would add a column '%s'; %s", contract.ErrCut, added.Name, cutAdvice)
		}
	}
	return nil
}

// isCutHeader reports whether an item with no rows ends in a new column's name, which may be half of a known one.
func (c *change) isCutHeader(item ingestor.Item, rows frame.Frame) bool {
	if rows.Len > 0 || len(c.schema.Fields) == 0 {
		return false
	}
	return slices.ContainsFunc(rows.Fields, func(field arrow.Field) bool {
		return c.schema.Index(field.Name) < 0 && c.endsWith(item, field.Name)
	})
}

func (c *change) endsWith(item ingestor.Item, text string) bool {
	return bytes.HasSuffix(contract.Tail(c.job.Context, item), []byte(text))
}

func turnsIntoText(was, is arrow.Field) bool {
	return was.Type.ID() != arrow.STRING && was.Type.ID() != arrow.NULL && is.Type.ID() == arrow.STRING
}
