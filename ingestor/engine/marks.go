package engine

import (
	"errors"
	"slices"
	"strings"

	"github.com/firecube/firecube/chunkmanager"
	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/engine/contract"
)

// marks follows an incremental run's high-water mark. It is nil in any other run.
type marks struct {
	saved string
	// ahead are the items past the saved mark, in the order of their marks.
	ahead []marked
	// waiting are the URIs that have yet to be committed.
	waiting map[string]bool
	// blind is set when an item's mark is unknown, so that any move might pass it.
	blind bool
}

type marked struct{ mark, uri string }

// pastMark returns the items that an incremental run looks at.
func (r *run) pastMark(items []ingestor.Item) (past []ingestor.Item, err error) {
	if !r.Options.Incremental {
		return items, nil
	}
	if r.Mark == nil || r.Slots != nil {
		return nil, errors.New("--incremental needs a mark type, and does not go with slots; use --resume instead")
	}
	m := &marks{saved: r.state().Marks[r.MarkName], waiting: map[string]bool{}}
	if r.MarkStore != nil {
		if m.saved, err = r.MarkStore.LoadMark(r.ctx); err != nil {
			return nil, err
		}
	}
	found := make([]string, len(items))
	err = r.job(r.ctx).Parallel(len(items), func(_, i int) error {
		err := contract.Read(items[i], func() (err error) { found[i], err = r.Mark.Mark(r.ctx, items[i]); return err })
		if err != nil {
			return r.reject(items[i], err)
		}
		return nil
	})
	m.blind = len(r.rejected) > 0 || r.heldBack
	for i, item := range items {
		// An item may arrive after another of the same mark, as files of one second do.
		tied := found[i] == m.saved && m.saved != "" && len(r.state().Items) > 0 && r.state().Items[item.URI] == nil
		if found[i] > m.saved || tied {
			past, m.ahead = append(past, item), append(m.ahead, marked{found[i], item.URI})
		}
	}
	slices.SortFunc(m.ahead, func(a, b marked) int { return strings.Compare(a.mark, b.mark) })
	r.marks = m
	return past, err
}

func (m *marks) await(items []ingestor.Item)  { m.set(items, true) }
func (m *marks) finish(items []ingestor.Item) { m.set(items, false) }

func (m *marks) set(items []ingestor.Item, waiting bool) {
	if m != nil {
		for _, item := range items {
			m.waiting[item.URI] = waiting
		}
	}
}

// saveMark moves the mark to just before the first item that is waiting or has failed.
func (r *run) saveMark() error {
	m := r.marks
	if m == nil || m.blind {
		return nil
	}
	done := slices.IndexFunc(m.ahead, func(item marked) bool {
		_, bad := r.rejected[item.uri]
		return bad || m.waiting[item.uri]
	})
	if done < 0 {
		done = len(m.ahead)
	}
	for 0 < done && done < len(m.ahead) && m.ahead[done-1].mark == m.ahead[done].mark {
		done--
	}
	if done == 0 {
		return nil
	}
	before := m.saved
	if m.saved, m.ahead = m.ahead[done-1].mark, m.ahead[done:]; m.saved == before {
		return nil
	}
	if r.MarkStore != nil {
		return r.MarkStore.SaveMark(r.ctx, m.saved)
	}
	return r.note(chunkmanager.Commit{Marks: map[string]string{r.MarkName: m.saved}})
}
