package table

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/zeebo/xxh3"

	"github.com/firecube/firecube/templates/table/frame"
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
		if day := t.Truncate(24 * 3600e9).Unix(); day != lastDay || lastText == "" {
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
		if c|0x20 >= 'a' && c|0x20 <= 'z' || c >= '0' && c <= '9' || c == '_' || c == '-' || c == '.' && i < len(value)-1 && value[i+1] <= '9' {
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

// fragment is some rows of one folder. Once spilled, its columns lie in the scratch file.
type fragment struct {
	frame.Frame
	offset, length int64
}

// sorter collects rows by folder, and keeps all but the latest in a scratch file.
// So memory is bounded, and each folder gets one part and not one for each spill.
type sorter struct {
	change  *change
	folders map[string][]*fragment
	held    []*fragment
	scratch *os.File
	size    int64
	// keyTypes are the different types that the rows were sorted by.
	keyTypes map[string]bool
}

// eachPartition visits each folder's rows in turn, until visit returns false.
func (c *change) eachPartition(source frames, visit func(folder string, rows frames) bool) (err error) {
	if len(c.layout.PartitionBy) == 0 {
		visit("", source)
		return nil
	}
	s := &sorter{change: c, folders: map[string][]*fragment{}, keyTypes: map[string]bool{}}
	defer s.close()
	c.rowGroups("", source, 1<<30, func(group rowGroup, fault error) bool {
		if err = fault; err == nil {
			err = s.add(group)
		}
		return err == nil
	})
	if err != nil {
		return err
	}
	folders := slices.Sorted(maps.Keys(s.folders))
	if s.keyTypes[c.keyTypes(c.schema)] = true; len(s.keyTypes) > 1 {
		// A wider type spells values differently, so the earlier rows are in the wrong folders.
		var all []*fragment
		for _, folder := range folders {
			all = append(all, s.folders[folder]...)
		}
		return c.eachPartition(s.read(all), visit)
	}
	for _, folder := range folders {
		if !visit(folder, s.read(s.folders[folder])) {
			break
		}
	}
	return nil
}

func (c *change) keyTypes(schema *frame.Schema) string {
	var types []any
	for _, v := range c.layout.levels(schema) {
		t := arrow.DataType(arrow.Null)
		if v.column >= 0 {
			t = schema.Fields[v.column].Type
		}
		types = append(types, v.column, t)
	}
	return fmt.Sprint(types...)
}

func (s *sorter) add(group rowGroup) error {
	if err := s.spill(); err != nil {
		return err
	}
	f, err := frame.Concat(group.frames)
	if err != nil {
		return err
	}
	c := s.change
	s.keyTypes[c.keyTypes(group.schema)] = true
	byFolder := rowsByFolder(f, c.layout.levels(group.schema))
	for folder := range byFolder {
		s.folders[folder] = append(s.folders[folder], &fragment{})
	}
	if len(s.folders) > maxPartitions {
		return fmt.Errorf("parquet_partition_by gives more than %d folders; choose columns with fewer values", maxPartitions)
	}
	folders := slices.Collect(maps.Keys(byFolder))
	for _, folder := range folders {
		s.held = append(s.held, s.folders[folder][len(s.folders[folder])-1])
	}
	return c.job.Parallel(len(folders), func(_, i int) (err error) {
		if s.held[i].Frame = f; len(folders) > 1 {
			s.held[i].Frame, err = f.Take(c.job.Context, *byFolder[folders[i]])
		}
		return err
	})
}

func (s *sorter) spill() (err error) {
	if len(s.held) > 0 && s.scratch == nil {
		if s.scratch, err = os.CreateTemp(s.change.job.Workspace, "firecube-rows-*"); err != nil {
			return fmt.Errorf("%w; set workspace to a folder for scratch files", err)
		}
		_ = os.Remove(s.scratch.Name()) // where an open file can go at once, no kill leaves it behind
	}
	var growing sync.Mutex
	err = s.change.job.Parallel(len(s.held), func(_, i int) error {
		part := s.held[i]
		data, err := part.Marshal()
		growing.Lock()
		part.offset, part.length, part.Columns = s.size, int64(len(data)), nil
		s.size += part.length
		growing.Unlock()
		_, writeErr := s.scratch.WriteAt(data, part.offset)
		return errors.Join(err, writeErr)
	})
	s.held = nil
	return err
}

func (s *sorter) read(fragments []*fragment) frames {
	return func(yield func(frame.Frame, error) bool) {
		for _, part := range fragments {
			f, err := part.Frame, error(nil)
			if part.length > 0 {
				data := make([]byte, part.length)
				if _, err = s.scratch.ReadAt(data, part.offset); err == nil {
					f, err = f.Unmarshal(data)
				}
			}
			if *part = (fragment{}); !yield(f, err) || err != nil {
				return
			}
		}
	}
}

func (s *sorter) close() {
	if s.scratch != nil {
		_ = s.scratch.Close()
		_ = os.Remove(s.scratch.Name())
	}
}
