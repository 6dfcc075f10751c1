package table

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/firecube/firecube/ingestor/frame"
)

const (
	maxPartitionLevels = 8
	// maxPartitions bounds the folders that one batch writes to.
	maxPartitions = 100_000
	// maxFolderValue keeps a folder's name within every file system's limit.
	maxFolderValue = 100
)

var (
	periods     = map[string]string{"year": "2006", "month": "2006-01", "day": "2006-01-02"}
	periodOf    = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)^(year|month|day)\((.+)\)$`) })
	unsafeInKey = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[^A-Za-z0-9_]+`) })
)

// level is one level of folders.
type level struct {
	// key differs from every column's name, since readers would let the folder override the column.
	key          string
	name, period string
	column       int
}

func (l Layout) levels(schema *frame.Schema) []level {
	var levels []level
	for _, spec := range l.PartitionBy {
		next := level{key: spec, name: spec, column: schema.Index(spec)}
		if m := periodOf().FindStringSubmatch(spec); m != nil && next.column < 0 {
			next = level{key: m[2] + "_" + m[1], name: m[2], period: strings.ToLower(m[1]), column: schema.Index(m[2])}
		} else if periods[strings.ToLower(spec)] != "" && next.column < 0 {
			next = level{key: spec, period: strings.ToLower(spec), column: l.timeOf(schema)}
		}
		next.key = "by_" + unsafeInKey().ReplaceAllString(next.key, "_")
		next.key = next.key[:min(len(next.key), maxFolderValue)]
		for slices.ContainsFunc(levels, func(other level) bool { return strings.EqualFold(other.key, next.key) }) {
			next.key += "_"
		}
		levels = append(levels, next)
	}
	return levels
}

// speller returns a function that appends a row's value at this level: nothing for a null.
func (v level) speller(f frame.Frame) func(dst []byte, row int) []byte {
	if v.column < 0 {
		return func(dst []byte, _ int) []byte { return dst }
	}
	values := f.Columns[v.column].Array
	spell, at, isNull := frame.Speller(values), frame.Times(values), frame.Nulls(values)
	lastDay, lastText := int64(0), ""
	return func(dst []byte, row int) []byte {
		switch {
		case isNull(row):
			return dst
		case v.period == "" || at == nil:
			return spell(dst, row, "")
		}
		t := at(row).UTC()
		if day := t.Truncate(24 * time.Hour).Unix(); day != lastDay || lastText == "" {
			lastDay, lastText = day, t.Format(periods[v.period])
		}
		return append(dst, lastText...)
	}
}

// folderName escapes a value as Hive does. The column itself stays in the files,
// so values that share a folder are still told apart.
func (v level) folderName(value []byte) string {
	if len(value) == 0 || strings.EqualFold(string(value), "null") || string(value) == "__HIVE_DEFAULT_PARTITION__" {
		return v.key + "=none"
	}
	var name strings.Builder
	for i, c := range value {
		isLetter := 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z'
		isDigit := '0' <= c && c <= '9'
		// A dot before a letter could make the folder look like a file, and Windows drops one at the end.
		isSafeDot := c == '.' && i < len(value)-1 && value[i+1] <= '9'
		if isLetter || isDigit || isSafeDot || c == '_' || c == '-' {
			name.WriteByte(c)
		} else {
			fmt.Fprintf(&name, "%%%02X", c)
		}
	}
	if name.Len() > maxFolderValue {
		return fmt.Sprintf("%s=long-%016x", v.key, xxh3.Hash(value))
	}
	return v.key + "=" + name.String()
}

// rowsByFolder sorts a frame's row numbers into folders.
func rowsByFolder(f frame.Frame, levels []level) map[string]*[]int32 {
	spellers := make([]func([]byte, int) []byte, len(levels))
	for i, v := range levels {
		spellers[i] = v.speller(f)
	}
	byFolder, byValues := map[string]*[]int32{}, map[string]*[]int32{}
	var values []byte
	for row := range f.Len {
		values = values[:0]
		for _, spell := range spellers {
			values = append(spell(values, row), 0xff) // which no text holds
		}
		rows := byValues[string(values)]
		if rows == nil {
			names := make([]string, len(levels))
			for i, v := range levels {
				names[i] = v.folderName(spellers[i](nil, row))
			}
			folder := strings.Join(names, "/")
			if byFolder[folder] == nil {
				byFolder[folder] = new([]int32)
			}
			rows = byFolder[folder]
			byValues[string(values)] = rows
		}
		*rows = append(*rows, int32(row))
	}
	return byFolder
}
