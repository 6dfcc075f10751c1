package plainzarr

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/firecube/firecube/chunkmanager"
	"github.com/firecube/firecube/storage"
	"github.com/firecube/firecube/storage/zarr"
	"github.com/firecube/firecube/templates/cube/model"
)

// Survey is the published metadata, compared with the log.
type Survey struct {
	// Cube is the log's outline with the edits and the arrays of other tools, as they are now.
	Cube *model.Cube
	// Stale are documents that are lost or older than the log. Publishing again mends them.
	Stale []Finding
	// Behind has, for each array whose own metadata is stale, the steps that it shows.
	Behind map[string]int
	// Conflicts are changes that the log cannot take on.
	Conflicts []Finding

	ctx   context.Context
	store storage.Store
	state *chunkmanager.State
	// recovering says that a run died, maybe before it had published its commit.
	recovering bool
	// differs says that some document is not byte for byte the log's.
	differs    bool
	superseded superseded
	// documents are those read, and expected those that the log describes, by key.
	documents, expected metadata
}

// Finding is a fault of one document.
type Finding struct{ Key, Problem, Advice string }

// Inspect reads a cube's metadata. recovering says that the last run did not end.
func Inspect(ctx context.Context, store storage.Store, state *chunkmanager.State, recovering bool) (*Survey, error) {
	cube, err := model.Outline(state)
	if err != nil {
		return nil, err
	}
	s := &Survey{
		Cube: cube, Behind: map[string]int{}, ctx: ctx, store: store, state: state, recovering: recovering,
		documents: metadata{}, expected: metadata{},
	}
	if len(cube.Arrays) == 0 { // before that, the log does not know the Zarr version
		return s, nil
	}
	documents, err := cube.Hierarchy().Documents()
	if err != nil {
		return nil, err
	}
	for _, document := range documents {
		s.expected[document.Key] = document.Data
	}
	if err := s.read(slices.Collect(maps.Keys(s.expected))); err != nil {
		return nil, err
	}
	if s.differs = !maps.EqualFunc(s.documents, s.expected, bytes.Equal); !s.differs {
		return s, nil
	}
	if err := model.ReadDocument(state, supersededDocument, &s.superseded); err != nil {
		return nil, err
	}
	return s, s.compare(documents[len(documents)-1].Key)
}

// Err returns the first conflict, with its way out, or nil.
func (s *Survey) Err() error {
	if len(s.Conflicts) == 0 {
		return nil
	}
	first := s.Conflicts[0]
	return fmt.Errorf("%s differs from its log: %s: %s; %s", s.store.URI(), first.Key, first.Problem, first.Advice)
}

// Documents returns those that put the edits and the arrays of other tools into the log.
func (s *Survey) Documents() (model.Documents, error) {
	if !s.differs {
		return nil, nil
	}
	// The log's own documents may be spelled as an earlier version spelled them.
	logged, err := model.Outline(s.state)
	if err != nil {
		return nil, err
	}
	respelled, err := logged.Documents(s.state)
	if err != nil {
		return nil, err
	}
	return s.Cube.Documents(s.state.WithDocuments(respelled))
}

func (s *Survey) read(keys []string) error {
	var mu sync.Mutex
	requests, ctx := storage.RequestGroup(s.ctx)
	for _, key := range keys {
		requests.Go(func() error {
			data, err := surely(func() ([]byte, error) { return s.store.Get(ctx, key) })
			if err == nil {
				mu.Lock()
				defer mu.Unlock()
				s.documents[key] = data
			}
			return storage.UnlessMissing(err)
		})
	}
	return requests.Wait()
}

func (s *Survey) noteStale(key, problem string) {
	if !slices.ContainsFunc(s.Stale, func(f Finding) bool { return f.Key == key }) {
		s.Stale = append(s.Stale, Finding{key, problem, "`ingest --resume` writes it again"})
	}
}

// lags reports whether the store may have metadata from before the last commit.
func (s *Survey) lags() bool { return s.recovering || len(s.Stale) > 0 }

// compare goes by each node's own metadata. The consolidated one, at the given key, names what others have added.
func (s *Survey) compare(consolidatedKey string) error {
	format := s.Cube.Options.Version()
	var changed []comparison
	for _, node := range s.expected.nodes() {
		if c, differs := s.parse(format, node); differs {
			changed = append(changed, c)
		}
	}
	added, err := s.readConsolidated(consolidatedKey)
	if err != nil {
		return err
	}
	for _, c := range changed {
		s.compareLength(c)
	}
	layout := s.Cube.Layout
	layout.Arrays, s.Cube.Edits = slices.Clone(layout.Arrays), maps.Clone(s.Cube.Edits)
	if s.Cube.Edits == nil {
		s.Cube.Edits = map[string]model.Edit{}
	}
	for _, c := range changed {
		s.takeEdits(c, &layout)
	}
	for _, node := range added {
		s.takeAdded(format, node, &layout)
	}
	s.Cube.SetLayout(layout)
	return nil
}

// readConsolidated checks the lengths that it states, and reads the nodes that the log does not have.
func (s *Survey) readConsolidated(key string) (added []string, err error) {
	var nodes []string
	consolidated, unreadable := zarr.LoadConsolidated(s.ctx, s.documents)
	if unreadable == nil {
		s.compareConsolidated(key, consolidated)
		nodes = slices.Collect(maps.Keys(consolidated.Arrays))
		nodes = slices.AppendSeq(nodes, maps.Keys(consolidated.Groups))
		nodes = slices.AppendSeq(nodes, maps.Keys(consolidated.Unreadable))
	} else {
		s.noteStale(key, "the consolidated metadata is missing or damaged")
		if nodes, err = s.listNodes(); err != nil {
			return nil, err
		}
	}
	known := s.expected.nodes()
	var keys []string
	for _, node := range nodes {
		_, isKnown := slices.BinarySearch(known, node)
		if !isKnown && s.Cube.Array(node) == nil && !s.isSuperseded(node) && zarr.CheckPath(node) == nil {
			added, keys = append(added, node), append(keys, zarr.NodeKeys(s.Cube.Options.Version(), node)...)
		}
	}
	slices.Sort(added)
	return slices.Compact(added), s.read(keys)
}

func (s *Survey) isSuperseded(node string) bool {
	return s.lags() && slices.Contains(s.superseded.Nodes, node)
}

func (s *Survey) compareConsolidated(key string, consolidated *zarr.Hierarchy) {
	expected, err := zarr.LoadConsolidated(s.ctx, s.expected)
	if err != nil { // it is past the limits of what is read, and only its bytes can be compared
		return
	}
	for path, want := range expected.Arrays {
		a, found := s.Cube.Array(path), consolidated.Arrays[path]
		switch {
		case a.Foreign && (found == nil || !sameStructure(found, want, a.Along)):
		case found == nil || !sameStructure(found, want, a.Along):
			s.noteStale(key, "it does not describe "+path+" as the log does")
		case a.Timed() && found.Shape[a.Along] < want.Shape[a.Along]:
			s.noteStale(key, "it shows fewer steps than the log has")
		case a.Timed() && found.Shape[a.Along] > want.Shape[a.Along] && !a.Foreign:
			s.noteAhead(key, a, found)
		}
	}
}

// listNodes finds the nodes of a store that has no consolidated metadata.
func (s *Survey) listNodes() (nodes []string, err error) {
	for object, err := range s.store.List(s.ctx, "") {
		if err != nil {
			return nil, err
		}
		if node, _ := zarr.Split(object.Key); zarr.IsMetadata(object.Key) && !strings.HasPrefix(object.Key, chunkmanager.Folder+"/") {
			nodes = append(nodes, node)
		}
	}
	return nodes, nil
}

// metadata is documents by key. It is a zarr.Source.
type metadata map[string][]byte

func (m metadata) Get(_ context.Context, key string) ([]byte, error) {
	if data, found := m[key]; found {
		return data, nil
	}
	return nil, storage.ErrNotFound
}

func (metadata) Open(context.Context, string) (storage.Object, error) {
	return nil, errors.ErrUnsupported
}

// nodes lists the arrays and groups that the documents describe, in order.
func (m metadata) nodes() (nodes []string) {
	for key := range m {
		node, _ := zarr.Split(key)
		nodes = append(nodes, node)
	}
	slices.Sort(nodes)
	return slices.Compact(nodes)
}
