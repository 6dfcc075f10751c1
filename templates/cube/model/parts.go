package model

import (
	"strconv"
	"strings"

	"github.com/firecube/firecube/ingestor"
)

// spellParts writes parts as in "0:2,4:8;2:3,0:8", each as its ranges. The one part of a scalar is empty.
// A forecast's log has thousands of footprints, and this is several times quicker to read than lists of numbers.
func spellParts(parts []ingestor.Region) string {
	spelled := make([]string, len(parts))
	for i, part := range parts {
		ranges := make([]string, len(part.Shape))
		for d, start := range part.Start {
			ranges[d] = strconv.Itoa(start) + ":" + strconv.Itoa(start+part.Shape[d])
		}
		spelled[i] = strings.Join(ranges, ",")
	}
	return strings.Join(spelled, ";")
}

// parseParts reads what spellParts wrote.
func parseParts(text string) (parts []ingestor.Region, err error) {
	for spelled := range strings.SplitSeq(text, ";") {
		var part ingestor.Region
		for ends := range strings.FieldsFuncSeq(spelled, func(r rune) bool { return r == ',' }) {
			from, to, _ := strings.Cut(ends, ":")
			start, badStart := strconv.Atoi(from)
			stop, badStop := strconv.Atoi(to)
			if badStart != nil || badStop != nil || start < 0 || stop < start {
				return nil, errFootprint
			}
			part.Start, part.Shape = append(part.Start, start), append(part.Shape, stop-start)
		}
		parts = append(parts, part)
	}
	return parts, nil
}
