// Package engine carries out one run: discovery, the resume check, batches and
// commits, with hooks and telemetry around them. It knows templates and plugins
// only by their interfaces.
package engine

import (
	"cmp"
	"errors"
	"log/slog"
	"os"
	"path"
	"runtime"
	"time"

	"github.com/firecube/firecube/chunkmanager"
	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/engine/contract"
	"github.com/firecube/firecube/ingestor/engine/series"
	"github.com/firecube/firecube/ingestor/host"
	"github.com/firecube/firecube/ingestor/settings"
	"github.com/firecube/firecube/ingestor/telemetry"
	"github.com/firecube/firecube/storage"
	"github.com/firecube/firecube/storage/drivers"
)

// Request is everything that a run needs. Template and Store are required; any
// other zero value has a default.
type Request struct {
	// Plugin describes Product, which is an instance whose options are set, or its host.Abilities.
	Plugin   ingestor.Plugin
	Product  any
	Template contract.Template
	// FormatGiven says that the user named the template's format, so a product of another is refused.
	FormatGiven bool
	Options     Options
	// Values are the options as given, for Context.Options.
	Values map[string]any
	// Settings are those that shape values. Without them, the run neither records nor checks any.
	Settings *settings.Run
	// Amend builds the product and sets the template's options again, with remembered settings added.
	Amend func(settings.Completion) (Amended, error)

	Inputs, Filters []string
	// Sample, if above 0, is how many files of a series are enough, for a command that only describes it.
	Sample int
	// Storage says how to reach inputs.
	Storage drivers.Config
	// Store is the target, and Name its logical name.
	Store storage.Store
	Name  string
	// WriteMode is Direct or Staged.
	WriteMode string
	Slots     *chunkmanager.SlotRange

	Hooks, Monitors []*host.Abilities
	// Mark is the mark type of an incremental run, and MarkName its name. The marks
	// are kept in the product's log unless there is a MarkStore.
	Mark      *host.Abilities
	MarkName  string
	MarkStore *host.Abilities

	// Confirm asks the user before a new or shorter keep_last deletes data. Without it, such a run is refused.
	Confirm func(question string) error

	Logger   *slog.Logger
	Recorder *telemetry.Recorder
	Progress *telemetry.Progress
}

// Amended is what Request.Amend changes.
type Amended struct {
	Product  *host.Abilities
	Values   map[string]any
	Settings settings.Set
}

// The write modes.
const (
	Direct = "direct"
	Staged = "staged"
)

// Options are the engine's own.
type Options struct {
	Workers     int               `option:"pipeline_workers" help:"Items and chunks worked on at once. The default is the CPUs available."`
	BatchSize   int               `option:"pipeline_batch_size" help:"Items in one commit. By default a commit holds about 1 GB of data."`
	MemoryLimit ingestor.ByteSize `option:"memory_limit" help:"Bound on the data buffers, such as 2GB. The default is 96 MB a worker, and at least 192 MB."`
	Workspace   string            `option:"workspace" help:"Folder for downloads, unpacked archives and staged batches. The default is the system's temporary folder."`
	Resume      bool              `option:"resume_existing" help:"The same as --resume."`
	Force       bool              `option:"force_reingest" help:"The same as --force-reingest."`
	DryRun      bool              `option:"dry_run" help:"The same as --dry-run."`
	OnOverlap   contract.Overlap  `option:"on_overlap" default:"refuse" choices:"refuse|keep|replace" help:"What to do when an item has changed, or brings other values for a stored time."`
	OnError     string            `option:"on_error" default:"stop" choices:"stop|skip" help:"Whether a bad item stops the run, or is recorded as failed while the run goes on and exits 1."`
	MaxMissing  []string          `option:"check_max_missing" help:"An item is bad if more than this share of a variable's values is missing, such as 0.9. NAME=SHARE is for one variable."`
	Ranges      []string          `option:"check_range" help:"An item is bad if a value lies outside its range, such as t2m=180:340. Values are judged after all processing."`
	InputName   string            `option:"input_name" help:"Names the series that the items belong to. A product remembers settings for each name. The default is a recipe's name for the input."`
	Forget      bool              `option:"forget_settings" help:"Take no setting from what the product remembers. What then contradicts it is still refused, unless every item is ingested again."`
	Incremental bool              `option:"incremental" help:"Take only items past the high-water mark, and move it."`
	KeepLast    string            `option:"keep_last" help:"Delete data that is this much older than the newest, such as 30d or 6mo, and do not take it again. The product remembers it, and the value all ends it."`
	Lease       time.Duration     `option:"claim_lease" default:"60s" help:"How long a run that has gone silent keeps its claim against other hosts."`
	series.Options
}

const (
	skipBadItems    = "skip"
	memoryPerWorker = 96e6
	leastMemory     = 16e6
)

// Validate refuses values that no run can work with.
func (o *Options) Validate() error {
	switch {
	case o.Workers < 0 || o.Workers > 4096:
		return errors.New("--pipeline-workers must be from 1 to 4096")
	case o.BatchSize < 0:
		return errors.New("--pipeline-batch-size must be 1 or more")
	case o.MemoryLimit != 0 && o.MemoryLimit < leastMemory:
		return errors.New("--memory-limit must be at least 16MB; give its unit, as in 512MB")
	case o.Lease != 0 && o.Lease < time.Second:
		return errors.New("--claim-lease must be at least 1s")
	}
	_, err := parseKeepLast(o.KeepLast)
	return err
}

// DefaultMemory is the memory limit, in bytes, of a number of workers that were given none.
func DefaultMemory(workers int) int64 { return int64(max(workers, 2)) * memoryPerWorker }

func (r Request) withDefaults() Request {
	o := &r.Options
	o.Workers = cmp.Or(o.Workers, runtime.GOMAXPROCS(0))
	o.MemoryLimit = cmp.Or(o.MemoryLimit, ingestor.ByteSize(DefaultMemory(o.Workers)))
	o.Workspace = cmp.Or(o.Workspace, os.TempDir())
	o.OnOverlap = cmp.Or(o.OnOverlap, contract.OverlapRefuse)
	o.Resume = o.Resume || o.Incremental
	r.Plugin.Name = cmp.Or(r.Plugin.Name, "product")
	r.Name = cmp.Or(r.Name, path.Base(r.Store.URI()))
	r.WriteMode = cmp.Or(r.WriteMode, Direct)
	r.Logger = cmp.Or(r.Logger, slog.New(slog.DiscardHandler))
	r.Recorder = cmp.Or(r.Recorder, &telemetry.Recorder{})
	return r
}

// Labels identify the request's runs in metrics.
func (r Request) Labels() telemetry.Labels {
	r = r.withDefaults()
	return telemetry.Labels{
		Plugin: r.Plugin.Name, Product: r.Name, OutputFormat: r.Template.Format(), WriteMode: r.WriteMode,
	}
}
