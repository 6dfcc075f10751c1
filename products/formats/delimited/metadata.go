package delimited

import (
	"bytes"
	"cmp"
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
	names []string
	// lists has attributes such as units, with a value for each column.
	lists map[string][]string
	// markers has the column and the value of each comment that matches markerComment.
	markers [][]string
	// doubt is set if the end of the block is uncertain.
	doubt error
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
			doubt := fmt.Errorf("no line '%s' ends its metadata; mend the file, or set --skip-rows", marks[1])
			return metadata{length: len(lines), doubt: doubt}, nil
		}
		block := metadata{lines: lines[:last+1], length: last + 1, lists: map[string][]string{}}
		for _, line := range block.lines {
			if key, list, _ := strings.Cut(line, "="); key == "/fields" || key == "/units" { // SeaBASS has these.
				block.lists[key[1:]] = commas.splitLine(list)
			}
		}
		block.names = block.lists["fields"]
		return block, nil
	}
	if bytes.HasPrefix(text, []byte("#")) && bytes.Contains(text, []byte(":_FillValue")) {
		return metadata{markers: markerComment().FindAllStringSubmatch(string(text), -1)}, nil
	}
	return readAmes(text)
}

// toa5HeadingLines counts the lines of the logger, the names, the units and the statistics.
const toa5HeadingLines = 4

// isTOA5 reports whether the format has two more lines below its names, with units and statistics.
func (m metadata) isTOA5() bool { return len(m.lines) > 0 && commas.splitLine(m.lines[0])[0] == "TOA5" }

// markerComment matches a column's attribute in the notation of CDL, as NOAA's greenhouse gas files have it.
var markerComment = pattern(`#\s*(\w+):_FillValue *[:=] *([-+.\deE]+)[\s;]`)

// missingValueLine matches a line that gives a code for no measurement in any column.
var missingValueLine = pattern(`(?i)^\W*(?:missing|bad_flag|[ul]lod_flag|(?:below|above)_detection_limit|` +
	`the value for missing [^:]*) *[:=](.*)`)

// applyMetadata gives the columns all that the block declares of them.
func (f *file) applyMetadata() (err error) {
	declare := func(column int, name, value string) {
		if column >= 0 && column < len(f.columns) {
			err = cmp.Or(err, f.columns[column].declare(name, value))
		}
	}
	for name, values := range f.metadata.lists {
		for column, value := range values {
			declare(column, name, value)
		}
	}
	for _, match := range f.metadata.markers {
		declare(slices.Index(f.names, match[1]), "_FillValue", match[2])
	}
	for _, line := range f.metadata.lines {
		if match := missingValueLine().FindStringSubmatch(line); match != nil {
			for _, code := range slices.DeleteFunc(splitWords(match[1]), isWord) {
				for column := range f.columns {
					declare(column, "missing_value", code)
				}
			}
		} else if cells := commas.splitLine(line); len(cells) > 3 && cells[0] == "long_name" {
			declare(slices.Index(f.names, cells[1]), "units", cells[3]) // BADC-CSV gives the units after the name.
		} else if len(cells) > 2 { // A column and an attribute come in either order, and then the value.
			declare(slices.Index(f.names, cells[0]), cells[1], cells[2])
			declare(slices.Index(f.names, cells[1]), cells[0], cells[2])
		}
	}
	return err
}

// numberType is the end of a number in NCCSV, such as the f of 0.5f.
var numberType = pattern(`(\d)u?[bsiLfd]$`)

// declare applies an attribute, which has its name in the CF conventions, if it changes what values mean.
func (c *column) declare(name, value string) (err error) {
	switch number := numberType().ReplaceAllString(value, "$1"); name {
	case "units":
		c.setUnits(value)
	case "missing_value", "_FillValue":
		c.nullValues = append(c.nullValues, newNullValue(number))
	case "scale_factor":
		c.scale, err = strconv.ParseFloat(number, 64)
	case "add_offset":
		c.offset, err = strconv.ParseFloat(number, 64)
	}
	if err != nil || c.scale == 0 {
		return fmt.Errorf("the %s of column '%s' cannot be %.40q; mend the metadata", name, c.name, value)
	}
	return nil
}

func (c *column) isScaled() bool { return c.scale != 1 || c.offset != 0 }

// applyScale rounds to 15 digits, so that 3 times 0.1 is the 0.3 that the file means.
func (p *columnParser) applyScale(values []float64) {
	for i := 0; p.isScaled() && i < len(values); i++ {
		values[i], _ = strconv.ParseFloat(strconv.FormatFloat(values[i]*p.scale+p.offset, 'e', 14, 64), 64)
		p.spelling = nil // The file's text is no longer that of the values.
	}
}
