package icechunk

import (
	"fmt"
	"time"

	"github.com/firecube/firecube/storage/icechunk/internal/flat"
)

// operation is an entry of the log of changes to the object "repo" (the table Update).
type operation struct {
	kind    operationKind
	details []any
	time    time.Time
	// backup names the copy of "repo" in which this entry was the newest. The newest entry has none yet.
	backup string
}

// operationKind is a position in the union UpdateType.
type operationKind uint8

const (
	repoInitialized operationKind = iota + 1
	repoMigrated
	configChanged
	metadataChanged
	tagCreated
	tagDeleted
	branchCreated
	branchDeleted
	branchReset
	newCommit
	commitAmended
	newDetachedSnapshot
	garbageCollected
	snapshotsExpired
	flagChanged
	statusChanged
)

// detailTypes has a value of the type of each field of an operation's table.
var detailTypes = map[operationKind][]any{
	repoMigrated:        {uint8(0), uint8(0)},
	tagCreated:          {""},
	tagDeleted:          {"", ID{}},
	branchCreated:       {""},
	branchDeleted:       {"", ID{}},
	branchReset:         {"", ID{}},
	newCommit:           {"", ID{}},
	commitAmended:       {"", ID{}, ID{}},
	newDetachedSnapshot: {ID{}},
	flagChanged:         {uint16(0), uint8(0), uint8(0)},
	statusChanged:       {status{}},
}

func readOperation(reader *flat.Reader, table flat.Table) operation {
	const kind, details, moment, backup = 0, 1, 2, 3
	entry := operation{
		kind: operationKind(table.Uint8(kind)), time: readTime(table, moment), backup: table.Text(backup),
	}
	reader.Require(entry.kind >= repoInitialized && entry.kind <= statusChanged)
	fields := table.Table(details)
	for field, example := range detailTypes[entry.kind] {
		entry.details = append(entry.details, readDetail(fields, field, example))
	}
	return entry
}

func readDetail(table flat.Table, field int, example any) any {
	switch example.(type) {
	case string:
		return table.Text(field)
	case uint8:
		return table.Uint8(field)
	case uint16:
		return table.Uint16(field)
	case ID:
		var id ID
		table.Struct(field, id[:])
		return id
	}
	if !table.Has(field) {
		return nil
	}
	return readStatus(table.Table(field))
}

func (o operation) write(w flat.Writer) flat.Offset {
	fields := make([]any, len(o.details))
	for i, detail := range o.details {
		switch detail := detail.(type) {
		case string:
			fields[i] = w.Text(detail)
		case ID:
			fields[i] = flat.Struct(detail[:])
		case status:
			fields[i] = detail.write(w)
		default:
			fields[i] = detail
		}
	}
	return w.Table(uint8(o.kind), w.Table(fields...), microseconds(o.time), w.OptionalText(o.backup))
}

// pageSize is the length at which the log begins a new page. Whole pages keep "repo" small, and chain
// only one backup in each hundred, so that the others can be collected.
const pageSize = 100

// record adds an operation to the log, and returns the name under which the former "repo" must be kept.
func (info *repoInfo) record(entry operation) (backup string) {
	const year3000 = 32503680000000 // in milliseconds, so that the newest backup is listed first
	backup = fmt.Sprintf("repo.%014d.%s", year3000-time.Now().UnixMilli(), NewID())
	entry.time = nowAfter(info.operations[0].time)
	info.operations[0].backup = backup
	if len(info.operations) >= pageSize {
		info.operations, info.earlierPage = nil, backup
	}
	info.operations = append([]operation{entry}, info.operations...)
	return backup
}
