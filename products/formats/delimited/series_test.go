package delimited

import (
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/pieces"
)

type emptyContext struct{ ingestor.Context }

func TestAFileIsReadInTheLightOfItsTable(t *testing.T) {
	begunNow := map[string][]pieces.Reading{"rules": {{Answer: "2"}}}
	const logger = "TOACI1,Site,Hourly\nTMSTAMP,RECNBR,Level\n2024-01-01,0,1.5\n"
	for _, e := range []struct {
		name, text string
		// columns are the table's, as name or name:units.
		columns  string
		readings map[string][]pieces.Reading
		fault    string
	}{
		{name: "a scale in a new table", text: icartt("0.1, 1")},
		{name: "a scale in a table that applies them", text: icartt("0.1, 1"), columns: "Start NO O3", readings: begunNow},
		{name: "a scale in an older table", text: icartt("0.1, 1"), columns: "Start NO O3", fault: "new target"},
		{name: "no scale in an older table", text: icartt("1, 1"), columns: "Start NO O3"},
		{name: "a title as the table's names", text: logger, columns: "TOACI1 Site Hourly", fault: "new target"},
		{name: "the header as the table's names", text: logger, columns: "TMSTAMP RECNBR Level"},
		{name: "text in a new table", text: "Who,Where\nAl,Rome\n", fault: "--header-row"},
		{name: "text with the table's names", text: "Who,Where\nAl,Rome\n", columns: "who where"},
		{name: "a word in a table with no names", text: "Al,off\nBo,1\n", columns: "column_1 column_2", fault: "header"},
		{name: "odd units in a new table", text: "x,y,z\nrods,perches,links\n1,2,3\n", fault: "--units-row"},
		{name: "the table's odd units", text: "x,y,z\nrods,perches,links\n1,2,3\n", columns: "x:rods y:perches z:links"},
	} {
		var columns []arrow.Field
		for heading := range strings.FieldsSeq(e.columns) {
			name, units, _ := strings.Cut(heading, ":")
			columns = append(columns, (&column{name: name, units: units}).field(arrow.Null))
		}
		conventions := pieces.NewConventions(e.readings, nil)
		conventions.SetColumns(columns)
		source := sourceOf(e.text, Options{})
		source.Series = pieces.SeriesOf(conventions.In(emptyContext{}), ingestor.Item{Name: "next.csv"})
		if _, err := source.Records(); (err == nil) != (e.fault == "") || err != nil && !strings.Contains(err.Error(), e.fault) {
			t.Errorf("%s: got %v, want %q", e.name, err, e.fault)
		}
	}
}
