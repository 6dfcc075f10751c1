package delimited

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/firecube/firecube/ingestor"
)

// hasColumns reports whether the table that the file is added to has all these columns, with any units that are given.
func (f *file) hasColumns(names, units []string) bool {
	for i, name := range names {
		stored, found := f.Series.Units(name)
		if !found || i < len(units) && !isMissing(units[i]) && stored != trimBrackets(units[i]) {
			return false
		}
	}
	return true
}

// finding is what a file's own values say on a topic, such as their decimal mark.
// Its answers are settings such as decimal=comma, and the table's log keeps them.
type finding struct {
	topic string
	// shown is certain, and likely is only usual. Either may be empty.
	shown, likely string
	// doubt is the fault if the values need an answer that no file shows.
	doubt error
}

// settle goes by the file's own values, or else by another file of the table, which survey may have to read.
func (f *file) settle(own finding, survey func(*scanner) finding) (string, error) {
	answer := cmp.Or(own.shown, own.likely)
	if own.shown == "" && own.doubt != nil {
		answer = f.Series.Ask(own.topic, func(open func() (ingestor.File, error)) string {
			if other, err := (Source{Open: open, Options: f.Options}).begin(); err == nil {
				defer other.Close()
				if found := survey(other); found.topic == own.topic {
					return found.shown
				}
			}
			return ""
		})
	}
	if answer == "" {
		return "", own.doubt
	}
	if err := f.Series.Note(own.topic, answer, own.shown == ""); err != nil {
		return "", fmt.Errorf("cannot be read for certain: %w; ingest each kind of file with its own setting", err)
	}
	return answer, nil
}

// checkTable refuses to add right rows to a table whose rows were misread.
func (f *file) checkTable() error {
	const wayOut = "ingest all its files into a new target"
	if f.Series.HasUnscaledRows() && slices.ContainsFunc(f.columns, (*column).isScaled) {
		return errors.New("it declares a scale, which the release that began the table did not apply; " + wayOut)
	}
	if title := f.splitLine(f.lineAbove); len(title) > 1 && f.hasColumns(title, nil) && !f.hasColumns(f.names, nil) {
		return errors.New("the table's columns are named after the line above this file's header; " + wayOut)
	}
	return nil
}
