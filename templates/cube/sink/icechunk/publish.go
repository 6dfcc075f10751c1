package icechunk

import (
	"context"
	"fmt"

	"github.com/firecube/firecube/chunkmanager"
	ice "github.com/firecube/firecube/storage/icechunk"
	"github.com/firecube/firecube/storage/zarr"
	"github.com/firecube/firecube/templates/cube/model"
)

// Publish makes a snapshot of each logged record that has none yet. For a new product it makes the repository.
func (f *Format) Publish(ctx context.Context, run *chunkmanager.Run, _ int) (err error) {
	records, err := pendingRecords(run.State())
	if err != nil {
		return err
	}
	if len(records) == 0 && !model.Exists(run.State()) {
		f.repository, err = ice.Create(ctx, run.Store())
		return err
	}
	for _, pending := range records {
		if err := f.publish(ctx, run, pending); err != nil {
			return err
		}
	}
	return nil
}

func (f *Format) publish(ctx context.Context, run *chunkmanager.Run, r *record) error {
	repository, err := f.open(ctx, run.Store())
	if err != nil {
		return err
	}
	var attempt *publication
	published, err := repository.Commit(ctx, func(tip *ice.Snapshot, history *ice.History) (*ice.Changes, error) {
		attempt = &publication{format: f, ctx: ctx, run: run, record: r, main: newBranch(repository, history, tip)}
		// No fence stops a commit to the repository, so the lease is checked after each reading of it.
		if err := run.Held(); err != nil || attempt.main.has(r) {
			return nil, err
		}
		return &attempt.changes, attempt.plan()
	})
	if err != nil {
		f.latest = nil
		return err
	}
	f.latest, f.latestAt = published, run.State().Version
	if attempt.isUnedited {
		f.unedited = published.ID
	}
	return nil
}

// publication is one attempt to lay a record over the tip of main.
type publication struct {
	format *Format
	ctx    context.Context
	run    *chunkmanager.Run
	record *record
	main   *branch

	changes ice.Changes
	// isUnedited says that the snapshot will have just the log's metadata.
	isUnedited bool
}

func (p *publication) plan() (err error) {
	own := stamp{change: p.record.ID, checked: p.record.Verified}
	if !p.record.Worker {
		own.commit = p.run.State().Version
	}
	if p.record.Restores.IsZero() {
		own.checked, err = p.planChanges()
	} else {
		err = p.planRestoring()
	}
	p.changes.Message, p.changes.Metadata = p.record.Message, own.metadata()
	return err
}

func (p *publication) planRestoring() error {
	earlier, err := p.main.repository.Snapshot(p.ctx, p.record.Restores)
	if err == nil {
		p.changes.Restore(earlier)
	}
	return err
}

func (p *publication) planChanges() (checked bool, err error) {
	cube, err := model.Outline(p.run.State())
	if err != nil {
		return false, err
	}
	collision, err := p.main.collision(p.ctx, p.record, cube)
	if err != nil {
		return false, err
	}
	if collision != "" {
		return false, p.refuse(collision)
	}
	if !p.record.Worker {
		if err := p.setNodes(cube); err != nil {
			return false, err
		}
	}
	for _, axis := range cube.Axes {
		p.changes.SplitAlong = append(p.changes.SplitAlong, axis.Dim)
	}
	p.changes.Containers = p.record.Containers
	for path, array := range p.record.Arrays {
		for _, chunk := range array.Set {
			p.changes.SetChunk(path, chunk.At, chunk.Ref)
		}
		for _, index := range array.Deleted {
			p.changes.DeleteChunk(path, index)
		}
	}
	return p.main.staysChecked(p.ctx, p.record, cube)
}

func (p *publication) refuse(collision string) error {
	return fmt.Errorf("the last commit to %s cannot be published, as another tool has %s since; %s",
		p.run.Store().URI(), collision, adviseReset(p.record))
}

// setNodes gives every group and array its metadata.
func (p *publication) setNodes(logged *model.Cube) error {
	cube, err := p.withEdits(logged)
	if err != nil {
		return err
	}
	documents, err := documentsOf(cube)
	if err != nil {
		return err
	}
	for _, node := range p.record.Removed {
		if documents[node] == nil && p.main.tip.Nodes[node] != nil { // a group stays if it has another tool's array
			p.changes.DeleteNode(node)
		}
	}
	for node, array := range p.record.Arrays {
		if array.Rebuilt && p.main.tip.Nodes[node] != nil {
			p.changes.DeleteNode(node)
		}
	}
	for node, document := range documents {
		a := cube.Array(node)
		if isRemovedByOwner := a != nil && a.Foreign && p.main.tip.Nodes[node] == nil; !isRemovedByOwner {
			p.changes.SetNode(node, document)
		}
	}
	return nil
}

// withEdits returns the log's cube with what other tools have edited since the run began. The next run logs that.
func (p *publication) withEdits(logged *model.Cube) (*model.Cube, error) {
	p.isUnedited = p.main.tip.ID == p.format.unedited
	if p.isUnedited {
		return logged, nil
	}
	survey, err := p.format.survey(p.ctx, p.run.Store(), p.run.State(), p.main, p.main.tip, true)
	if err != nil {
		return nil, err
	}
	if len(survey.Conflicts) > 0 {
		first := survey.Conflicts[0]
		return nil, p.refuse(fmt.Sprintf("changed %s (%s)", first.Key, first.Problem))
	}
	edits, err := survey.Documents()
	p.isUnedited = len(edits) == 0
	return survey.Cube, err
}

// documentsOf returns the metadata of each node, by its path.
func documentsOf(cube *model.Cube) (map[string][]byte, error) {
	hierarchy := cube.Hierarchy()
	hierarchy.Unconsolidated = true
	listed, err := hierarchy.Documents()
	if err != nil {
		return nil, err
	}
	documents := map[string][]byte{}
	for _, document := range listed {
		node, _ := zarr.Split(document.Key)
		documents[node] = document.Data
	}
	// A private array lies below another, where no reader looks. It still needs a node for its chunks.
	for _, a := range cube.Arrays {
		if a.Private {
			if documents[a.Path], err = cube.Shaped(a).Document(); err != nil {
				return nil, err
			}
		}
	}
	return documents, nil
}
