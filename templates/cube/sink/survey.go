package sink

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/firecube/firecube/chunkmanager"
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
	// Doubted, unless nil, names the objects that another tool may have changed.
	Doubted func(a *model.Array, position []int) bool
	// Unpublished says that the log has a commit of which readers see nothing yet, and Lost lists
	// the keys of its objects that are not in the store. Plain Zarr has neither.
	Unpublished bool
	Lost        []string
	// Subject is what was surveyed.
	Subject

	ctx context.Context
	// differs says that some document is not byte for byte the log's.
	differs    bool
	superseded superseded
	// documents are those read, and expected those that the log describes, by key.
	documents, expected metadata
}

// Finding is a fault of one document.
type Finding struct{ Key, Problem, Advice string }

// Subject is a published cube and its log.
type Subject struct {
	View  View
	State *chunkmanager.State
	// Recovering says that the last commit may not have been published, as when its run died.
	Recovering bool
	// Unconsolidated says that the format has no consolidated metadata.
	Unconsolidated bool
	// Undo says how to take back another tool's change of the object at a key.
	Undo func(key string) string
}

// Inspect reads a cube's metadata.
func Inspect(ctx context.Context, subject Subject) (*Survey, error) {
	cube, err := model.Outline(subject.State)
	if err != nil {
		return nil, err
	}
	s := &Survey{
		Cube: cube, Behind: map[string]int{}, Subject: subject, ctx: ctx, documents: metadata{}, expected: metadata{},
	}
	if len(cube.Arrays) == 0 { // before that, the log does not know the Zarr version
		return s, nil
	}
	hierarchy := cube.Hierarchy()
	hierarchy.Unconsolidated = s.Unconsolidated
	documents, err := hierarchy.Documents()
	if err != nil {
		return nil, err
	}
	for _, document := range documents {
		s.expected[document.Key] = document.Data
	}
	added, err := s.readAll()
	if err != nil {
		return nil, err
	}
	s.differs = !maps.EqualFunc(s.documents, s.expected, bytes.Equal)
	if !s.differs {
		return s, nil
	}
	if err := model.ReadDocument(s.State, supersededDocument, &s.superseded); err != nil {
		return nil, err
	}
	s.compare(documents[len(documents)-1].Key, added)
	return s, nil
}

// Agrees reports whether the published metadata is byte for byte the log's.
func (s *Survey) Agrees() bool { return !s.differs }

// Metadata returns the documents that were read, by key.
func (s *Survey) Metadata() map[string][]byte { return s.documents }

// IsUnverified reports whether an object must be verified before a run publishes:
// readers do not see it yet, or another tool may have changed it.
func (s *Survey) IsUnverified(a *model.Array, position []int) bool {
	if s.Doubted != nil && s.Doubted(a, position) {
		return true
	}
	steps, behind := s.Behind[a.Path]
	return behind && (!a.Timed() || (position[a.Along]+1)*a.RowSteps() > steps)
}

// Err returns the first conflict, with its way out, or nil.
func (s *Survey) Err() error {
	if len(s.Conflicts) == 0 {
		return nil
	}
	first := s.Conflicts[0]
	return fmt.Errorf("%s differs from its log: %s: %s; %s", s.View.Product.URI(), first.Key, first.Problem, first.Advice)
}

// Documents returns those that put the edits and the arrays of other tools into the log.
func (s *Survey) Documents() (model.Documents, error) {
	if !s.differs {
		return nil, nil
	}
	// The log's own documents may be spelled as an earlier version spelled them.
	logged, err := model.Outline(s.State)
	if err != nil {
		return nil, err
	}
	respelled, err := logged.Documents(s.State)
	if err != nil {
		return nil, err
	}
	return s.Cube.Documents(s.State.WithDocuments(respelled))
}

func (s *Survey) noteStale(key, problem string) {
	if !slices.ContainsFunc(s.Stale, func(f Finding) bool { return f.Key == key }) {
		s.Stale = append(s.Stale, Finding{key, problem, "`ingest --resume` writes it again"})
	}
}

// lags reports whether the store may have metadata from before the last commit.
func (s *Survey) lags() bool { return s.Recovering || len(s.Stale) > 0 }

// compare goes by each node's own metadata, and only checks the consolidated one. added are the nodes that the log lacks.
func (s *Survey) compare(consolidatedKey string, added []string) {
	format := s.Cube.Options.Version()
	var changed []comparison
	for _, node := range s.expected.nodes() {
		if c, differs := s.parse(format, node); differs {
			changed = append(changed, c)
		}
	}
	if !s.Unconsolidated {
		s.compareConsolidated(consolidatedKey)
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
		if !s.isSuperseded(node) {
			s.takeAdded(format, node, &layout)
		}
	}
	s.Cube.SetLayout(layout)
}

func (s *Survey) isSuperseded(node string) bool {
	return s.lags() && slices.Contains(s.superseded.Nodes, node)
}

func (s *Survey) compareConsolidated(key string) {
	consolidated, err := zarr.LoadConsolidated(s.ctx, s.documents)
	if err != nil {
		s.noteStale(key, "the consolidated metadata is missing or damaged")
		return
	}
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
