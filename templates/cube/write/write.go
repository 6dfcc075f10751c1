// Package write carries out a change set: it turns its boxes into encoded chunks,
// within the memory budget, and hands them to a sink. It decides nothing, and
// knows nothing of where chunks are kept.
package write

import (
	"maps"
	"strings"

	"github.com/firecube/firecube/chunkmanager"
	"github.com/firecube/firecube/ingestor/engine/contract"
	"github.com/firecube/firecube/templates/cube/change"
	"github.com/firecube/firecube/templates/cube/chunkwriter"
	"github.com/firecube/firecube/templates/cube/model"
)

// remoteReaders is how many stored chunks each worker may be waiting for, to hide a store's latency.
const remoteReaders = 8

// Chunks takes the objects of a change set. Calls may run concurrently.
type Chunks interface {
	// Store takes a changed chunk or shard in parts. It has none if it holds nothing but fill values.
	Store(a *change.Array, object chunkwriter.Object, content [][]byte) error
}

// Sink keeps a cube in a store. One serves one change set.
type Sink interface {
	// Begin is called before any chunk is stored.
	Begin(set *change.Set) error
	Chunks
	// Finish returns the sink's part of the commit.
	Finish() (chunkmanager.Commit, error)
}

// Sources are where the values of a change set come from.
type Sources struct {
	// Items may be nil for a set with no writes.
	Items  change.Reader
	Stored model.Values
	// Places is needed where Items is, in a virtual cube.
	Places Locator
}

// Apply stores a change set, and returns the commit that makes it part of the cube.
func Apply(job *contract.Job, set *change.Set, sources Sources, sink Sink) (commit chunkmanager.Commit, err error) {
	if set, err = withComputed(job, set, sources); err != nil {
		return commit, err
	}
	set = set.WithLevels()
	if err := sink.Begin(set); err != nil {
		return commit, err
	}
	bytes, err := Encode(job, set, sources, sink)
	if err != nil {
		return commit, err
	}
	if commit, err = sink.Finish(); err != nil {
		return commit, err
	}
	logged, err := Describe(job, set)
	if err != nil {
		return commit, err
	}
	maps.Copy(logged.Documents, commit.Documents)
	logged.Rewrite, logged.Bytes = commit.Rewrite, bytes
	return logged, nil
}

// Describe returns what the log must say of a change set, whatever the sink.
func Describe(job *contract.Job, set *change.Set) (commit chunkmanager.Commit, err error) {
	commit = chunkmanager.Commit{Documents: model.Documents{}, Removed: set.Removed, Extent: set.Extent}
	if job.Slots == nil { // a slot worker changes nothing that workers share
		if commit.Documents, err = set.After.Documents(job.State()); err != nil {
			return commit, err
		}
	}
	records := model.NewRecords(job.State(), set.After)
	for _, item := range set.Items {
		if item.Record.Detail, err = records.Detail(item.Holdings, commit.Documents); err != nil {
			return commit, err
		}
		commit.Items = append(commit.Items, item.Record)
	}
	for receipt, contributions := range set.Receipts {
		if err := records.SetReceipt(receipt, contributions, commit.Documents); err != nil {
			return commit, err
		}
	}
	return commit, nil
}

// Encode hands every changed object of a set to chunks, and returns their bytes.
func Encode(job *contract.Job, set *change.Set, sources Sources, chunks Chunks) (bytes int64, err error) {
	halves := &chunkwriter.Stash{Budget: job.Budget, Workspace: job.Workspace}
	defer halves.Close()
	pyramid := &levels{job: job, set: set, sources: sources, chunks: chunks, halves: halves}
	references, err := refer(job, set, sources, chunks)
	if err != nil {
		return 0, err
	}
	var jobs []chunkwriter.Job
	for _, a := range set.Arrays {
		switch w := references.leaveOut(newArrayWriter(job, set, a, sources)); {
		case a.Level != nil || !w.hasWork():
		case !w.isFolded():
			jobs = append(jobs, pyramid.follow(a, w.chunkJob(chunks)))
		case a.Beside == "":
			jobs = append(jobs, w.withCompanions(pyramid.follow(a, w.chunkJob(chunks)), pyramid))
		}
	}
	writer := chunkwriter.Writer{Workers: job.Workers, Memory: int(job.MemoryLimit), Workspace: job.Workspace}
	first, alone := firstItem(set)
	writer.Scattered = alone && len(first.Header.Item.Members) > 0
	if isRemote := !strings.HasPrefix(job.Store.URI(), "file:"); isRemote && len(set.Before.Arrays) > 0 {
		writer.Workers *= remoteReaders
	} else if first != nil && first.Header.Elsewhere {
		writer.Workers *= 2 // one chunk is encoded while a plugin reads the next
	}
	for ; len(jobs) > 0; jobs = pyramid.nextJobs() {
		stored, err := writer.Write(job.Context, jobs)
		bytes += stored
		if err != nil {
			return bytes, err
		}
	}
	return bytes, nil
}

// firstItem returns a source that is an item, and whether no other item is one.
func firstItem(set *change.Set) (first *change.Source, alone bool) {
	for _, a := range set.Arrays {
		for _, write := range a.Writes {
			switch {
			case write.Header == nil:
			case first == nil:
				first = write.Source
			case write.Header != first.Header:
				return first, false
			}
		}
	}
	return first, first != nil
}
