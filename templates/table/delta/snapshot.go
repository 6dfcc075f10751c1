package delta

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/google/uuid"
	"github.com/zeebo/xxh3"
)

// Snapshot is a table at one version. Before the first, the version is -1 and there is no metadata.
type Snapshot struct {
	Version  int64
	Protocol *Protocol
	Metadata *Metadata
	// Files and Removed are by key, and Transactions by application.
	Files        map[string]*Add
	Removed      map[string]*Remove
	Transactions map[string]int64
	// columns is the parsed schema.
	columns *dataType
}

func newSnapshot() *Snapshot {
	return &Snapshot{
		Version: -1, columns: &dataType{Type: structType},
		Files: map[string]*Add{}, Removed: map[string]*Remove{}, Transactions: map[string]int64{},
	}
}

// apply moves the snapshot on to a version, by that version's commit or checkpoint.
func (s *Snapshot) apply(version int64, actions []Action) (err error) {
	s.Version = version
	for _, action := range actions {
		switch {
		case action.Protocol != nil:
			s.Protocol = action.Protocol
		case action.Metadata != nil:
			s.Metadata = action.Metadata
			if s.columns, err = parseSchema(s.Metadata.Schema); err != nil {
				return err
			}
		case action.Transaction != nil:
			s.Transactions[action.Transaction.Application] = action.Transaction.Version
		case action.Add != nil:
			key := keyOf(action.Add.Path)
			s.Files[key] = action.Add
			delete(s.Removed, key)
		case action.Remove != nil:
			key := keyOf(action.Remove.Path)
			s.Removed[key] = action.Remove
			delete(s.Files, key)
		}
	}
	if s.Protocol == nil || s.Metadata == nil {
		return errors.New("the table has no protocol or no metadata")
	}
	return nil
}

// checkWritable refuses a table that sets rules which this package does not follow.
func (s *Snapshot) checkWritable() error {
	switch {
	case s.Metadata == nil:
		return nil
	case len(s.Metadata.PartitionColumns) > 0:
		return errors.New("another tool has given it partition columns")
	case s.columns.hasInvariants():
		return errors.New("another tool has set invariants on its columns, which firecube does not check")
	}
	return s.Protocol.check()
}

// AppendOnly reports whether the table's owner forbids the removal of rows.
func (s *Snapshot) AppendOnly() bool {
	return s.Metadata != nil && strings.EqualFold(s.Metadata.Configuration["delta.appendOnly"], "true")
}

// File is a Parquet file of a table.
type File struct {
	Key  string
	Size int64
	// Stats are from Statistics.JSON.
	Stats string
}

// Contents are the columns and files of a table.
type Contents struct {
	Fields []arrow.Field
	Files  []File
	// Bounded are the columns that the files' statistics are of. CanBound is true of each.
	Bounded []int
}

// Digest is the same as that of a snapshot with these columns and files.
func (c Contents) Digest() uint64 { return digest(schemaOf(c.Fields), c.Files) }

// Digest covers the names and types of the columns, and the keys and sizes of the files.
func (s *Snapshot) Digest() uint64 {
	files := make([]File, 0, len(s.Files))
	for key, add := range s.Files {
		files = append(files, File{Key: key, Size: add.Size})
	}
	return digest(s.columns, files)
}

// digest adds up its hashes, so that the order of the files does not matter.
func digest(columns *dataType, files []File) uint64 {
	sum := xxh3.HashString(columns.shape())
	for _, file := range files {
		sum += xxh3.HashStringSeed(file.Key, uint64(file.Size))
	}
	return sum
}

// ActionsTo returns the actions that give the table other contents. Its name, description, properties and the
// notes on its columns stay. With sameRows, readers that follow the log are told that they can skip the commit.
func (s *Snapshot) ActionsTo(next Contents, sameRows bool, now time.Time) []Action {
	actions := s.schemaActions(next, now)
	wanted := make(map[string]bool, len(next.Files))
	for _, file := range next.Files {
		wanted[file.Key] = true
		if add := s.Files[file.Key]; add == nil || add.Size != file.Size {
			actions = append(actions, Action{Add: &Add{
				Path: pathOf(file.Key), Size: file.Size, Stats: file.Stats,
				ModificationTime: now.UnixMilli(), DataChange: !sameRows,
			}})
		}
	}
	for _, key := range slices.Sorted(maps.Keys(s.Files)) {
		if !wanted[key] {
			remove := &Remove{Path: s.Files[key].Path, DeletionTimestamp: now.UnixMilli(), DataChange: !sameRows}
			actions = append(actions, Action{Remove: remove})
		}
	}
	return actions
}

func (s *Snapshot) schemaActions(next Contents, now time.Time) (actions []Action) {
	columns, protocol := schemaOf(next.Fields), s.Protocol
	if protocol == nil {
		protocol = &Protocol{MinReaderVersion: plainReader, MinWriterVersion: plainWriter}
	}
	if columns.hasZonelessTimes() && !slices.Contains(protocol.ReaderFeatures, zonelessTimes) {
		protocol = protocol.with(zonelessTimes)
	}
	if protocol != s.Protocol {
		actions = append(actions, Action{Protocol: protocol})
	}
	metadata := Metadata{ID: uuid.NewString(), CreatedTime: now.UnixMilli()}
	if s.Metadata != nil {
		metadata = *s.Metadata
	}
	properties := next.propertiesOver(metadata.Configuration)
	columns.keepEditsOf(s.columns)
	if s.Metadata == nil || columns.String() != s.columns.String() || !maps.Equal(properties, metadata.Configuration) {
		metadata.Configuration = properties
		metadata.Format.Provider, metadata.PartitionColumns, metadata.Schema = "parquet", []string{}, columns.String()
		actions = append(actions, Action{Metadata: &metadata})
	}
	return actions
}

func (c Contents) propertiesOver(published map[string]string) map[string]string {
	properties := map[string]string{}
	maps.Copy(properties, published)
	var names []string
	for _, column := range c.Bounded {
		names = append(names, c.Fields[column].Name)
	}
	delete(properties, boundedProperty)
	if len(names) > 0 {
		properties[boundedProperty] = strings.Join(names, ",")
	}
	return properties
}

// DifferenceFrom says in a few words how the snapshot differs from some contents.
func (s *Snapshot) DifferenceFrom(contents Contents) string {
	if schemaOf(contents.Fields).shape() != s.columns.shape() {
		return "its columns differ"
	}
	lacking, others := 0, 0
	for _, action := range s.ActionsTo(contents, false, time.Time{}) {
		if action.Add != nil {
			lacking++
		} else if action.Remove != nil {
			others++
		}
	}
	return fmt.Sprintf("it lacks %d of the table's files, and has %d others", lacking, others)
}
