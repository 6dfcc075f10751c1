package table

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/firecube/firecube/ingestor/frame"
	"github.com/firecube/firecube/storage"
)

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
	scratch *storage.ScratchFile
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
	s.keyTypes[c.keyTypes(c.schema)] = true
	if len(s.keyTypes) > 1 {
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
		return fmt.Errorf("--parquet-partition-by gives more than %d folders; choose columns with fewer values",
			maxPartitions)
	}
	folders := slices.Collect(maps.Keys(byFolder))
	for _, folder := range folders {
		s.held = append(s.held, s.folders[folder][len(s.folders[folder])-1])
	}
	return c.job.Parallel(len(folders), func(_, i int) (err error) {
		s.held[i].Frame = f
		if len(folders) > 1 {
			s.held[i].Frame, err = f.Take(c.job.Context, *byFolder[folders[i]])
		}
		return err
	})
}

func (s *sorter) spill() (err error) {
	if len(s.held) > 0 && s.scratch == nil {
		if s.scratch, err = storage.NewScratchFile(s.change.job.Workspace); err != nil {
			return err
		}
	}
	var growing sync.Mutex
	err = s.change.job.Parallel(len(s.held), func(_, i int) error {
		rows := s.held[i]
		data, err := rows.Marshal()
		growing.Lock()
		rows.offset, rows.length, rows.Columns = s.size, int64(len(data)), nil
		s.size += rows.length
		growing.Unlock()
		_, writeErr := s.scratch.WriteAt(data, rows.offset)
		return errors.Join(err, writeErr)
	})
	s.held = nil
	return err
}

func (s *sorter) read(fragments []*fragment) frames {
	return func(yield func(frame.Frame, error) bool) {
		for _, rows := range fragments {
			f, err := rows.Frame, error(nil)
			if rows.length > 0 {
				data := make([]byte, rows.length)
				if _, err = s.scratch.ReadAt(data, rows.offset); err == nil {
					f, err = f.Unmarshal(data)
				}
			}
			*rows = fragment{} // so that its memory is freed
			if !yield(f, err) || err != nil {
				return
			}
		}
	}
}

func (s *sorter) close() {
	if s.scratch != nil {
		_ = s.scratch.Close()
	}
}
