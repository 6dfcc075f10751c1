package table

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/firecube/firecube/chunkmanager"
	"github.com/firecube/firecube/ingestor/engine/contract"
	"github.com/firecube/firecube/storage"
)

// RepairAdvice is the way out of any damage.
const RepairAdvice = "restore the whole table, with its hidden folder " + chunkmanager.Folder + ", from a copy; " +
	"or run `firecube parquet repair`, and then ingest its inputs with --resume"

// Damage is a file that is not as the log says.
type Damage struct {
	Path   string `json:"path"`
	Reason string `json:"reason"`
	// Items are the URIs of the items whose rows it should hold.
	Items []string `json:"items,omitempty"`
	// part is nil for a file that the log does not know.
	part *partFile
}

// compareListing finds the parts that are missing or of another size, and the files that
// readers would take for parts. It reads none of them.
func compareListing(job *contract.Job, stored *contents) (damages []Damage, _ error) {
	unseen := make(map[string]*partFile, len(stored.parts))
	for _, p := range stored.parts {
		unseen[p.Key] = p
	}
	for object, err := range job.Store.List(job.Context, "") {
		if err != nil {
			return nil, err
		}
		damage := Damage{Path: object.Key, part: unseen[object.Key]}
		delete(unseen, object.Key)
		switch _, isBarrier := barrierNumber(object.Key); {
		case damage.part != nil && object.Size != damage.part.Bytes:
			damage.Reason = fmt.Sprintf("it has %d bytes, and the log says %d", object.Size, damage.part.Bytes)
		// A Delta table's readers take only the files that its log names.
		case damage.part != nil || job.State().Format == DeltaFormat || !strings.HasSuffix(object.Key, ".parquet"):
			continue
		case isBarrier:
			damage.Reason = "a change of the table left it, and it makes readers fail"
		default:
			damage.Reason = "the log does not know it, yet readers will add its rows"
		}
		damages = append(damages, damage)
	}
	for key, p := range unseen {
		damages = append(damages, Damage{Path: key, Reason: "it is missing", part: p})
	}
	sortDamages(damages)
	return damages, nil
}

func sortDamages(damages []Damage) {
	slices.SortFunc(damages, func(a, b Damage) int { return strings.Compare(a.Path, b.Path) })
}

// A listing grows with the table's history. Once it is slow, a watch spends at most a tenth of its time on it.
const (
	slowListing  = time.Second
	listingShare = 10
)

// checkStored refuses to build on a table whose files are not those of its log. A part
// that the change replaces whole may be damaged.
func (c *change) checkStored() error {
	started := time.Now()
	if started.Before(c.template.nextCheck) || c.job.State().Version == 0 {
		return nil
	}
	damages, err := compareListing(c.job, &c.before)
	if err == nil {
		err = removeStrayBarriers(c.job, &c.before, damages)
	}
	if err != nil {
		return err
	}
	damages = slices.DeleteFunc(damages, func(damage Damage) bool {
		_, isBarrier := barrierNumber(damage.Path)
		return isBarrier || damage.part != nil && damage.part.remaining() == 0
	})
	if len(damages) > 0 {
		return c.refuse(damages)
	}
	if took := time.Since(started); took > slowListing {
		c.template.nextCheck = started.Add(listingShare * took)
	}
	return nil
}

// refuse returns nil if another run has changed the table meanwhile.
// This one then plans again, or is refused its claim.
func (c *change) refuse(damages []Damage) error {
	log, err := chunkmanager.Open(c.job.Context, c.job.Store)
	if err != nil {
		return err
	}
	if log.State().Version > c.job.State().Version || unfinishedRun(c.job.State()) != nil {
		return nil
	}
	others := ""
	if len(damages) > 1 {
		others = fmt.Sprintf(", and %d more", len(damages)-1)
	}
	return fmt.Errorf("%s is not as its log says (%s: %s%s); %s",
		c.job.Store.URI(), damages[0].Path, damages[0].Reason, others, RepairAdvice)
}

// Check reads every part, and looks for Parquet files that readers would take for parts.
func (t *Template) Check(job *contract.Job) (checked int, damages []Damage, err error) {
	stored, err := load(job.State())
	if err != nil {
		return 0, nil, err
	}
	damages, err = t.findDamage(job, stored)
	if err == nil && len(damages) == 0 {
		err = chunkmanager.CheckLog(job.Context, job.Store)
	}
	return len(stored.parts), damages, err
}

func (t *Template) findDamage(job *contract.Job, stored *contents) ([]Damage, error) {
	if run := unfinishedRun(job.State()); run != nil {
		return nil, fmt.Errorf("run %s has not finished moving parts into place; "+
			"wait for it or, if it died, let `firecube parquet repair` finish its work", run.ID)
	}
	records, err := RecordsByNumber(job.State())
	if err != nil {
		return nil, err
	}
	damages, err := compareListing(job, stored)
	if err != nil {
		return nil, err
	}
	damaged := map[*partFile]bool{}
	for _, damage := range damages {
		damaged[damage.part] = true
	}
	listed := slices.DeleteFunc(slices.Clone(stored.parts), func(p *partFile) bool { return damaged[p] })
	altered, err := findAltered(job, listed)
	if err != nil {
		return nil, err
	}
	for _, p := range altered {
		damages = append(damages, Damage{Path: p.Key, Reason: errChecksum.Error(), part: p})
	}
	for i, damage := range damages {
		if damage.part != nil {
			damages[i].Items = damage.part.owners(records)
		}
	}
	if t.isDelta() {
		ofLog, err := t.deltaDamage(job)
		if err != nil {
			return nil, err
		}
		damages = append(damages, ofLog...)
	}
	sortDamages(damages)
	return damages, nil
}

// findAltered returns the parts whose bytes are not those that the log has for their keys.
func findAltered(job *contract.Job, parts []*partFile) (altered []*partFile, _ error) {
	sound := make([]bool, len(parts))
	// Small parts cost mostly waiting, so only the large ones take a worker.
	busy := make(chan struct{}, max(1, job.Workers))
	err := contract.Parallel(job.Context, max(job.Workers, partsAhead), len(parts), func(_, i int) (err error) {
		if parts[i].Bytes > smallPart {
			busy <- struct{}{}
			defer func() { <-busy }()
		}
		sound[i], err = isSound(job, parts[i])
		return err
	})
	for i, p := range parts {
		if !sound[i] {
			altered = append(altered, p)
		}
	}
	return altered, err
}

// isSound reads a part that has just been listed. An error is the store's.
func isSound(job *contract.Job, p *partFile) (bool, error) {
	object, err := (&opener{job: job, upcoming: []*partFile{p}}).open(p)
	if errors.Is(err, storage.ErrNotFound) {
		return false, fmt.Errorf("%s was replaced during the check; check again once no run is writing", p.Key)
	} else if err != nil {
		return false, err
	}
	defer func() { _ = object.Close() }()
	if err = p.verify(object); errors.Is(err, errChecksum) {
		return false, nil
	}
	return err == nil, err
}
