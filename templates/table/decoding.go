package table

import (
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/firecube/firecube/ingestor/frame"
)

// checkDecoding refuses an item that has a decoding attribute which its column lacks, or the reverse.
// wider is the table's schema with the item's fields, which has already compared the attributes that both have.
func (c *change) checkDecoding(fields []arrow.Field, wider *frame.Schema) error {
	for _, field := range fields {
		place := wider.Index(field.Name)
		if place < 0 || place >= len(c.schema.Fields) {
			continue
		}
		column := c.schema.Fields[place]
		if !isNumeric(field) || !isNumeric(column) {
			continue
		}
		if name, value := decodingOnlyIn(column, field); name != "" {
			return errDecoding(column, fmt.Sprintf("has no %s, but the table's has %[1]s=%.80s", name, value))
		}
		// The first release kept no such attributes, so its rows may well have had this one.
		if name, value := decodingOnlyIn(field, column); name != "" && !c.series.HasUnscaledRows() {
			return errDecoding(column, fmt.Sprintf("has %s=%.80s, but the table's has none", name, value))
		}
	}
	return nil
}

func isNumeric(field arrow.Field) bool {
	return arrow.IsInteger(field.Type.ID()) || arrow.IsFloating(field.Type.ID())
}

// decodingOnlyIn returns a decoding attribute that a field has and the other lacks. The name is empty if there is none.
func decodingOnlyIn(field, other arrow.Field) (name, value string) {
	for i, key := range field.Metadata.Keys() {
		name, decodes := strings.CutPrefix(key, frame.DecodingPrefix)
		value := field.Metadata.Values()[i]
		if decodes && value != "" && !slices.Contains(other.Metadata.Keys(), key) {
			return name, value
		}
	}
	return "", ""
}

func errDecoding(column arrow.Field, difference string) error {
	return fmt.Errorf("column '%s' %s, so the same number would mean two things; ingest it into another target, "+
		"or ingest all files with --force-reingest and a transform `attributes` that gives them the same",
		column.Name, difference)
}
