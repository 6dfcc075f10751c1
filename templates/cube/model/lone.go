package model

import (
	"bytes"
	"encoding/json"
	"strconv"

	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/templates/cube/timeline"
)

// readHoldings decodes an item's Detail. Every run reads those of all items, and most
// are one holding at one whole second, which is many times quicker to read by hand.
func readHoldings(detail []byte) (recorded []recordedHolding, err error) {
	if lone, isLone := readLoneHolding(detail); isLone {
		return []recordedHolding{lone}, nil
	}
	err = json.Unmarshal(detail, &recorded)
	return recorded, err
}

// readLoneHolding reads `[{"footprint":"ID","steps":[[[SECONDS,0]]]}]`, and nothing else.
func readLoneHolding(detail []byte) (recordedHolding, bool) {
	rest, begins := bytes.CutPrefix(detail, []byte(`[{"footprint":"`))
	rest, ends := bytes.CutSuffix(rest, []byte(`,0]]]}]`))
	id, number, _ := bytes.Cut(rest, []byte(`","steps":[[[`))
	if !begins || !ends || bytes.ContainsRune(number, ',') || len(bytes.Trim(id, "0123456789abcdef")) > 0 {
		return recordedHolding{}, false
	}
	seconds, err := strconv.ParseInt(string(number), 10, 64)
	return recordedHolding{Footprint: string(id), Steps: []timeline.Times{{cf.Time{Seconds: seconds}}}}, err == nil
}
