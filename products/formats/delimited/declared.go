package delimited

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// declarations is what a format's own metadata says of its table.
type declarations struct {
	// header is where the line of names begins.
	header     int
	fillValues []string
}

// readDeclarations fails for scaled values, which would otherwise be stored as if they were plain.
func readDeclarations(text []byte) (declarations, error) {
	if !bytes.HasPrefix(text, []byte("Conventions,G,BADC-CSV")) {
		return readICARTT(text)
	}
	metadata := text[:endOfMetadata(text)]
	for line := range strings.Lines(string(metadata)) {
		fields := strings.Split(strings.TrimSpace(line), ",")
		if neutral, scales := map[string]float64{"scale_factor": 1, "add_offset": 0}[fields[0]]; scales && len(fields) > 2 {
			if err := checkScale(fields[2], neutral, countLines(metadata)+1); err != nil {
				return declarations{}, err
			}
		}
	}
	return declarations{}, nil
}

func checkScale(declared string, neutral float64, header int) error {
	if value, _ := strconv.ParseFloat(strings.TrimSpace(declared), 64); value != neutral {
		return fmt.Errorf("its metadata declares the scale or offset %s, which is not applied; header_row=%d takes the values as they are written", shorten(declared), header)
	}
	return nil
}

// readICARTT reads the head of ICARTT's format 1001, and of no other file. The
// first line counts the head's lines; the 11th and 12th have an entry for each column after the first.
func readICARTT(text []byte) (d declarations, err error) {
	var count, format int
	if first, _ := lineAt(text, 0); len(first) < 40 {
		_, _ = fmt.Sscanf(string(first), "%d,%d", &count, &format) // any other line leaves a zero
	}
	if format != 1001 || count < 15 || count > countLines(text) {
		return d, nil
	}
	var lines [][]string
	for start := 0; len(lines) < count; {
		line, next := lineAt(text, start)
		lines, d.header, start = append(lines, strings.Split(strings.ReplaceAll(string(line), " ", ""), ",")), start, next
	}
	variables, scales, fills := lines[9], lines[10], lines[11]
	if !slices.Equal(variables, []string{strconv.Itoa(len(fills))}) {
		return declarations{}, nil
	}
	d.fillValues = slices.Insert(fills, 0, "")
	for _, scale := range scales {
		if err := checkScale(scale, 1, count); err != nil {
			return d, err
		}
	}
	return d, nil
}
