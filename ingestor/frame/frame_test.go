package frame

import (
	"context"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/pieces"
	"github.com/firecube/firecube/products/formats/delimited"
)

type textFile struct{ *strings.Reader }

func (textFile) Close() error { return nil }

// FuzzTextComesBackAsWritten widens a parsed column twice, through the stored form of its spelling.
func FuzzTextComesBackAsWritten(f *testing.F) {
	for _, seed := range []string{
		"1|+2|-0|NA||7", "1.50|2|2.0|0.10|-0.0|1e3|1.5D+03|.5|5.|inf|1,234.5|0.30000000000000004|1.25|2.25|3.25|4.25|10",
		"1,50|2|1.234,5|−3,25", "TRUE|false|-", "2024-01-31|2024/2/1|1 FEB 2024|n/a", "31.01.2024 6:35|2024-01-31T06:35:10.50|2024-01-31T06:35:11.25",
		"2024-01-31T06:35Z|2024-01-31 06:35:00-00:00|2024-01-31 06:35:00.000000001+0530|1/31/2024 1:05 pm UTC",
	} {
		f.Add(seed, strings.HasPrefix(seed, "1,"))
	}
	f.Fuzz(func(t *testing.T, list string, comma bool) {
		if strings.ContainsAny(list, ";\"\r\n\t\x00") {
			t.Skip()
		}
		cells, ctx := strings.Split(list, "|"), context.Background()
		source := delimited.Source{
			Open: func() (ingestor.File, error) {
				return textFile{strings.NewReader("k;v\n1;" + strings.Join(cells, "\n1;") + "\n")}, nil
			},
			Options: delimited.Options{Delimiter: ";", Decimal: map[bool]string{true: ",", false: "."}[comma], HeaderRow: new(1), UnitsRow: new(false)},
		}
		for piece, err := range source.Pieces() {
			var rows pieces.Rows
			if err == nil {
				rows, err = piece()
			}
			if err != nil {
				t.Skip()
			}
			parsed := Of(rows)
			data, err := parsed.Marshal()
			if err == nil {
				parsed, err = parsed.Unmarshal(data)
			}
			if err != nil {
				t.Fatal(err)
			}
			column := parsed.Columns[1]
			if wider := map[arrow.Type]arrow.DataType{arrow.INT64: arrow.PrimitiveTypes.Float64, arrow.DATE32: &arrow.TimestampType{Unit: arrow.Nanosecond}}[column.DataType().ID()]; wider != nil {
				if widened, err := convert(ctx, column, wider); err == nil {
					column = widened
				}
			}
			column, _ = convert(ctx, column, arrow.BinaryTypes.String)
			for row := range column.Len() {
				if got, want := column.Array.(*array.String).Value(row), strings.Trim(cells[row], " "); got != want {
					t.Errorf("%q came back from %s as %q", want, parsed.Fields[1].Type, got)
				}
			}
			cells = cells[column.Len():]
		}
	})
}
