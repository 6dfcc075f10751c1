package chunkmanager

import (
	"cmp"
	"context"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/firecube/firecube/storage"
)

// A lane is the log of one slot range. Workers of different ranges never race for
// a number, so a commit costs one request however many workers there are. The next
// run that claims the whole product copies all lanes into the main log, which
// starts a new epoch; lanes of earlier epochs are never read again.
type lane struct {
	log
	entries []entry
}

const laneReaders = storage.Requests / 2

func (m *Manager) lanesFolder() string { return fmt.Sprintf("%s/slots/%d", Folder, m.epoch) }

// laneName is in hex so that a group's name stays text.
func laneName(slots SlotRange) string {
	return fmt.Sprintf("%d_%d_%x", slots.Start, slots.End, slots.Group)
}

func parseLaneName(name string) (SlotRange, bool) {
	parts := strings.Split(name, "_")
	if len(parts) != 3 {
		return SlotRange{}, false
	}
	start, _ := strconv.ParseInt(parts[0], 10, 64)
	end, _ := strconv.ParseInt(parts[1], 10, 64)
	group, _ := hex.DecodeString(parts[2])
	slots := SlotRange{string(group), start, end}
	return slots, laneName(slots) == name
}

func (m *Manager) lane(slots SlotRange) *lane {
	if m.lanes[slots] == nil {
		m.lanes[slots] = &lane{log: log{store: m.store, folder: m.lanesFolder() + "/" + laneName(slots)}}
	}
	return m.lanes[slots]
}

// readLanes catches up with the lanes that concern this manager.
func (m *Manager) readLanes(ctx context.Context) error {
	listed := map[SlotRange]int64{}
	for object, err := range m.store.List(ctx, m.lanesFolder()) {
		if err != nil {
			return err
		}
		name, _, _ := strings.Cut(strings.TrimPrefix(object.Key, m.lanesFolder()+"/"), "/")
		if slots, ok := parseLaneName(name); ok && (m.slots == nil || m.slots.Overlaps(slots)) {
			listed[slots]++
		}
	}
	var readers errgroup.Group
	readers.SetLimit(laneReaders)
	for slots, count := range listed {
		if l := m.lane(slots); l.length < count {
			m.view = nil
			readers.Go(func() error { return l.read(ctx) })
		}
	}
	return readers.Wait()
}

func (l *lane) read(ctx context.Context) error {
	return l.catchUp(ctx, func(e *entry) { l.entries = append(l.entries, *e) })
}

// laneEntries returns the entries of all lanes, such that those of runs that
// wrote the same slots are in the order in which they happened.
func (m *Manager) laneEntries() []entry {
	var entries []entry
	byFolder := func(a, b *lane) int { return strings.Compare(a.folder, b.folder) }
	for _, l := range slices.SortedFunc(maps.Values(m.lanes), byFolder) {
		entries = append(entries, l.entries...)
	}
	slices.SortStableFunc(entries, func(a, b entry) int { return cmp.Compare(a.Order, b.Order) })
	return entries
}

func (m *Manager) nextOrder() int64 {
	var order int64
	for _, l := range m.lanes {
		if len(l.entries) > 0 {
			order = max(order, l.entries[len(l.entries)-1].Order)
		}
	}
	return order + 1
}

// SlotRange is the half-open interval of slots from Start to End along one group's time
// axis. An empty Group stands for every group.
type SlotRange struct {
	Group string `json:"group,omitempty"`
	Start int64  `json:"start"`
	End   int64  `json:"end"`
}

// Overlaps reports whether two claims share a slot.
func (r SlotRange) Overlaps(other SlotRange) bool {
	sameAxis := r.Group == other.Group || r.Group == "" || other.Group == ""
	return sameAxis && r.Start < other.End && other.Start < r.End
}

func (r SlotRange) String() string {
	if r.Group == "" {
		return fmt.Sprintf("slots %d-%d", r.Start, r.End)
	}
	return fmt.Sprintf("slots %d-%d of group %s", r.Start, r.End, r.Group)
}
