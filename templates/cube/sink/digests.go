package sink

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/zeebo/xxh3"

	"github.com/firecube/firecube/chunkmanager"
	"github.com/firecube/firecube/storage"
	"github.com/firecube/firecube/templates/cube/model"
)

// The digests of a commit are a list beside the log, so that only a run that reads stored
// chunks loads them. A small document in the log, the list's summary, says which rows they are of.
const (
	summaryDocuments = "cube/digests/"
	digestsFolder    = chunkmanager.Folder + "/digests"
)

// summary describes one list of digests.
type summary struct {
	Key  string     `json:"key"`
	Rows []rowRange `json:"rows"`
	// Encoder is the version of firecube that encoded the objects, and empty if another tool did.
	Encoder string `json:"encoder,omitempty"`

	load func() (map[string]chunkmanager.Digest, error)
}

// keyBits picks three of 32 bits by a key's hash.
func keyBits(key string) uint32 {
	hash := xxh3.HashString(key)
	return 1<<(hash%32) | 1<<(hash/32%32) | 1<<(hash/32/32%32)
}

// rowKind is the rows of an axis that have one number of steps. Static arrays have the axis -1.
type rowKind struct {
	Axis  int `json:"axis"`
	Steps int `json:"steps"`
}

// rowRange is the rows of a kind from First to Last.
type rowRange struct {
	rowKind
	First int `json:"first"`
	Last  int `json:"last"`
}

func rowOf(a *model.Array, position []int) (kind rowKind, row int) {
	if !a.Timed() {
		return rowKind{Axis: model.Static}, 0
	}
	return rowKind{a.Axis, a.RowSteps()}, position[a.Along]
}

func (l *summary) mayList(kind rowKind, row int) bool {
	includes := func(r rowRange) bool { return r.rowKind == kind && r.First <= row && row <= r.Last }
	return slices.ContainsFunc(l.Rows, includes)
}

// digests finds the digest that the log has of an object. It is safe for concurrent use.
type digests struct {
	// lists returns the latest first.
	lists func() []namedList
}

// namedList is what the name of a summary says of its list. A forecast has thousands in one row, so few are decoded.
type namedList struct {
	order int
	// unlisted has the bits that are among the keyBits of no key in the list.
	unlisted uint32
	summary  func() (*summary, error)
}

func newDigests(ctx context.Context, store storage.Store, state *chunkmanager.State) *digests {
	return &digests{sync.OnceValue(func() (lists []namedList) {
		for name := range state.Documents {
			if strings.HasPrefix(name, summaryDocuments) {
				read := sync.OnceValues(func() (*summary, error) { return readSummary(ctx, store, state, name) })
				lists = append(lists, namedList{orderOf(name), unlistedOf(name), read})
			}
		}
		slices.SortFunc(lists, func(a, b namedList) int { return cmp.Compare(b.order, a.order) })
		return lists
	})}
}

func readSummary(ctx context.Context, store storage.Store, state *chunkmanager.State, name string) (*summary, error) {
	s := &summary{}
	s.load = sync.OnceValues(func() (map[string]chunkmanager.Digest, error) { return readList(ctx, store, s.Key) })
	return s, model.ReadDocument(state, name, s)
}

// unlistedOf reads the bits that end the name of a summary. With none, any key may be listed.
func unlistedOf(name string) uint32 {
	_, bits, _ := strings.Cut(name, "_")
	unlisted, _ := strconv.ParseUint(bits, 16, 32)
	return uint32(unlisted)
}

// orderOf reads the name of a summary, which is its order and then a part that makes it unique.
func orderOf(name string) int {
	number, _, _ := strings.Cut(strings.TrimPrefix(name, summaryDocuments), "-")
	order, _ := strconv.Atoi(number) // a name that is no summary's has the order 0
	return order
}

func readList(ctx context.Context, store storage.Store, key string) (list map[string]chunkmanager.Digest, err error) {
	if !strings.HasPrefix(key, digestsFolder+"/") {
		return nil, Damaged(fmt.Errorf("the log names %q for its digest", key))
	}
	data, err := surely(func() ([]byte, error) { return store.Get(ctx, key) })
	if err != nil && !errors.Is(err, storage.ErrNotFound) {
		return nil, err
	}
	if err != nil || json.Unmarshal(data, &list) != nil {
		return nil, Damaged(fmt.Errorf("it cannot be checked, as %s is missing or damaged", key))
	}
	return list, nil
}

// logged is what the log has of an object. The digest is zero if it has nothing.
type logged struct {
	digest  chunkmanager.Digest
	encoder string
}

func (d *digests) find(a *model.Array, position []int) (logged, error) {
	kind, row := rowOf(a, position)
	key := a.Zarr.Key(a.Path, position)
	bits := keyBits(key)
	for _, named := range d.lists() {
		if named.unlisted&bits != 0 {
			continue
		}
		l, err := named.summary()
		if err != nil {
			return logged{}, err
		}
		if !l.mayList(kind, row) {
			continue
		}
		list, err := l.load()
		if digest, listed := list[key]; listed || err != nil {
			return logged{digest, l.Encoder}, err
		}
	}
	return logged{}, nil
}
