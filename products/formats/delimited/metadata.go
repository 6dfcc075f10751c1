package delimited

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// metadata is a block at the top of a file in which its format describes the table.
type metadata struct {
	lines []string
	// length is the number of lines in the block. It exceeds len(lines) if the text ends first.
	length int
	// names is set if the block names the columns, so that rows follow it at once.
	names      []string
	attributes []attribute
	// doubt is set if the end of the block is uncertain.
	doubt error
}

// attribute is one thing that metadata declares, under its name in the CF conventions.
type attribute struct {
	column      int
	name, value string
}

// blockMarks has how a file begins, and the first field of its last line of metadata.
var blockMarks = [][2]string{
	{"TOA5", "TOA5"}, {"TOACI1", "TOACI1"}, // Campbell's loggers
	{"/* DATA DESCRIPTION", "*/"},      // PANGAEA
	{"Conventions,G,BADC-CSV", "data"}, // BADC-CSV
	{"*GLOBAL*", "*END_METADATA*"},     // NCCSV
	{"-BEGIN HEADER-", "-END HEADER-"}, // NASA POWER
	{"/begin_header", "/end_header"},   // SeaBASS
	{"* Sea-Bird", "*END*"},
}

// readMetadata returns an empty block for a file that begins with none.
func readMetadata(text []byte) (metadata, error) {
	for _, marks := range blockMarks {
		if !bytes.HasPrefix(bytes.TrimPrefix(text, []byte{'"'}), []byte(marks[0])) {
			continue
		}
		lines := firstLines(text, len(text))
		last := slices.IndexFunc(lines, func(line string) bool { return commas.splitLine(line)[0] == marks[1] })
		if last < 0 {
			doubt := fmt.Errorf("no line '%s' ends its metadata; mend the file, or set skip_rows", marks[1])
			return metadata{length: len(lines), doubt: doubt}, nil
		}
		block := metadata{lines: lines[:last+1], length: last + 1}
		for _, line := range block.lines {
			if list, found := strings.CutPrefix(line, "/fields="); found {
				block.names = commas.splitLine(list)
			}
		}
		return block, nil
	}
	return readAmes(text)
}

// missingValueLine matches a line that gives a code for no measurement in any column.
var missingValueLine = pattern(`(?i)^\W*(?:missing|bad_flag|[ul]lod_flag|(?:below|above)_detection_limit|` +
	`the value for missing [^:]*) *[:=](.*)`)

// attributesOf returns all that the block declares of the columns with these names.
func (m metadata) attributesOf(names []string) []attribute {
	found := slices.Clone(m.attributes)
	for _, line := range m.lines {
		if match := missingValueLine().FindStringSubmatch(line); match != nil {
			for _, code := range splitWords(match[1]) {
				if looksTyped(code) {
					found = append(found, attribute{everyColumn, "missing_value", code})
				}
			}
		} else if list, isUnits := strings.CutPrefix(line, "/units="); isUnits {
			for column, units := range commas.splitLine(list) {
				found = append(found, attribute{column, "units", units})
			}
		} else if cells := commas.splitLine(line); len(cells) > 2 {
			// A column and an attribute come in either order, and then the value.
			if column := slices.Index(names, cells[0]); column >= 0 {
				found = append(found, attribute{column, cells[1], cells[2]})
			} else if column = slices.Index(names, cells[1]); column >= 0 {
				if cells[0] == "long_name" && len(cells) > 3 { // BADC-CSV gives the units after the name.
					cells[0], cells[2] = "units", cells[3]
				}
				found = append(found, attribute{column, cells[0], cells[2]})
			}
		}
	}
	return found
}

const everyColumn = -1

// declare applies an attribute, unless it leaves the meaning of the values as it is.
func (c *column) declare(a attribute) (err error) {
	number := strings.TrimRight(a.value, "ubsiLfd") // NCCSV ends a number with its type.
	if !looksTyped(number) {
		number = a.value
	}
	switch a.name {
	case "units":
		c.setUnits(a.value)
	case "missing_value", "_FillValue":
		c.addNullValues(number)
	case "scale_factor":
		c.scale, err = strconv.ParseFloat(number, 64)
	case "add_offset":
		c.offset, err = strconv.ParseFloat(number, 64)
	}
	if err != nil || c.scale == 0 {
		return fmt.Errorf("the %s of column '%s' cannot be %q; mend the metadata", a.name, c.name, shorten(a.value))
	}
	return nil
}

func (c *column) isScaled() bool { return c.scale != 1 || c.offset != 0 }

// applyScale rounds to 15 digits, so that 3 times 0.1 is the 0.3 that the file means.
func (c *column) applyScale(values []float64) {
	for i, value := range values {
		values[i], _ = strconv.ParseFloat(strconv.FormatFloat(value*c.scale+c.offset, 'e', 14, 64), 64)
	}
}
