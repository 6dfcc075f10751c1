package table

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/firecube/firecube/chunkmanager"
	"github.com/firecube/firecube/ingestor/engine/contract"
	"github.com/firecube/firecube/storage"
)

// Damage is a file that is not as the log says.
type Damage struct {
	Path   string `json:"path"`
	Reason string `json:"reason"`
	// Items are the URIs to ingest again, with force.
	Items []string `json:"items,omitempty"`
}

// Check reads every part, and looks for Parquet files that readers would take for parts.
func Check(job *contract.Job) (checked int, damages []Damage, err error) {
	state := job.State()
	if i := slices.IndexFunc(state.Runs, func(run chunkmanager.RunRecord) bool { return run.Pending != nil }); i >= 0 {
		return 0, nil, fmt.Errorf("run %s has not finished moving parts into place; wait for it or, if it died, repeat it with --resume", state.Runs[i].ID)
	}
	stored, err := load(state)
	if err != nil {
		return 0, nil, err
	}
	records, err := recordsByNumber(state)
	if err != nil {
		return 0, nil, err
	}
	reasons := make([]string, len(stored.parts))
	// Small parts cost mostly waiting, so only the large ones take a worker.
	busy := make(chan struct{}, max(1, job.Workers))
	err = contract.Parallel(job.Context, max(job.Workers, partsAhead), len(reasons), func(_, i int) (err error) {
		if stored.parts[i].Bytes > smallPart {
			busy <- struct{}{}
			defer func() { <-busy }()
		}
		reasons[i], err = checkPart(job, stored.parts[i])
		return err
	})
	if err != nil {
		return 0, nil, err
	}
	known := map[string]bool{}
	for i, p := range stored.parts {
		if known[p.Key] = true; reasons[i] == "" {
			continue
		}
		damage := Damage{Path: p.Key, Reason: reasons[i]}
		for _, share := range p.Items {
			if record := records[share.Item]; record != nil {
				damage.Items = append(damage.Items, record.URI)
			}
		}
		damages = append(damages, damage)
	}
	for object, err := range job.Store.List(job.Context, "") {
		if err != nil {
			return 0, nil, err
		}
		if strings.HasSuffix(object.Key, ".parquet") && !known[object.Key] {
			damages = append(damages, Damage{Path: object.Key, Reason: "the log does not know it, yet readers will add its rows; move it away"})
		}
	}
	slices.SortFunc(damages, func(a, b Damage) int { return strings.Compare(a.Path, b.Path) })
	return len(stored.parts), damages, nil
}

// checkPart returns what is wrong with a part. An error is the store's.
func checkPart(job *contract.Job, p *partFile) (reason string, err error) {
	object, err := (&opener{job: job, upcoming: []*partFile{p}}).open(p)
	if errors.Is(err, storage.ErrNotFound) {
		return "it is missing", nil
	} else if err != nil {
		return "", err
	}
	defer func() { _ = object.Close() }()
	if object.Size() != p.Bytes {
		return fmt.Sprintf("it has %d bytes, and the log says %d", object.Size(), p.Bytes), nil
	}
	if err = p.verify(object); errors.Is(err, errChecksum) {
		return err.Error(), nil
	}
	return "", err
}
