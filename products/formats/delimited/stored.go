package delimited

import (
	"fmt"
	"slices"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/pieces"
)

// rulesVersion is kept in the log of a new table. Version 1 applied no declared scale.
const rulesVersion = 2

// storedTable is the table that a file is added to. Its columns settle what the file leaves open.
type storedTable struct{ pieces.Series }

func (f *file) table() storedTable { return storedTable{f.Series} }

func (t storedTable) hasColumns(names []string) bool {
	return !slices.ContainsFunc(names, func(name string) bool { _, found := t.Units(name); return !found })
}

// hasUnits reports whether the table gives these units to all the named columns.
func (t storedTable) hasUnits(names, units []string) bool {
	for i, name := range names[:min(len(names), len(units))] {
		if stored, found := t.Units(name); !found || stored != trimBrackets(units[i]) && !isMissing(units[i]) {
			return false
		}
	}
	return true
}

// askSeries returns the answer that another file of the table shows, if need be by surveying those of this run.
func (f *file) askSeries(topic string, survey func(*file, *scanner) string) string {
	return f.Series.Ask(topic, func(open func() (ingestor.File, error)) string {
		other, s, err := Source{Open: open, Options: f.Options}.begin()
		if err != nil {
			return ""
		}
		defer s.close()
		return survey(other, s)
	})
}

// checkTable refuses to add right rows to a table whose rows were misread.
func (f *file) checkTable() error {
	const wayOut = "ingest all its files into a new target"
	if f.table().FirstRules(rulesVersion) < 2 && slices.ContainsFunc(f.columns, (*column).isScaled) {
		return fmt.Errorf("it declares a scale, which the release that began the table did not apply; %s", wayOut)
	}
	if title := f.splitLine(f.lineAbove); len(title) > 1 && f.table().hasColumns(title) && !f.table().hasColumns(f.names) {
		return fmt.Errorf("the table's columns are named after the line above this file's header; %s", wayOut)
	}
	return nil
}
