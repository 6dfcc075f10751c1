package table

import (
	"slices"

	"github.com/firecube/firecube/ingestor/engine/contract"
	"github.com/firecube/firecube/storage"
)

// Small parts are fetched whole and many at a time, since each costs a round trip to an object store.
const (
	smallPart  = 1 << 20
	partsAhead = 32
)

// opener opens parts in a known order, of which some may be left out.
type opener struct {
	job      *contract.Job
	upcoming []*partFile
	// fetched has the content of the first upcoming parts, or nil for one that is to be opened alone.
	fetched [][]byte
}

func (o *opener) open(p *partFile) (storage.Object, error) {
	skipped := slices.Index(o.upcoming, p)
	o.upcoming, o.fetched = o.upcoming[skipped:], o.fetched[min(skipped, len(o.fetched)):]
	if len(o.fetched) == 0 {
		o.fetched = make([][]byte, min(partsAhead, len(o.upcoming)))
		err := contract.Parallel(o.job.Context, partsAhead, len(o.fetched), func(_, i int) (err error) {
			if next := o.upcoming[i]; next.Bytes <= smallPart {
				o.fetched[i], err = o.job.Store.Get(o.job.Context, next.location())
			}
			return storage.UnlessMissing(err) // which its own turn reports
		})
		if err != nil {
			return nil, err
		}
	}
	if o.fetched[0] == nil {
		return o.job.Store.Open(o.job.Context, p.location())
	}
	return storage.InMemory(o.fetched[0]), nil
}
