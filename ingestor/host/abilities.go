package host

import (
	"errors"
	"io"
	"iter"
	"time"

	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/pieces"
)

// Abilities are what a plugin can do. Each function is the SDK's method of the same name,
// and is nil if the plugin lacks it. A wrapper copies the struct and replaces what it changes.
type Abilities struct {
	// These four are never nil. They do nothing for a plugin that lacks them.
	Join       func(Peers)
	Start      func(ingestor.Context) error
	CheckNames func() error
	Close      func() error

	// Gives lists what a product can give for an item, its own content first.
	Gives []Content
	// Read gives a dataset or a table. Behind transforms, only the result tells which.
	Read         func(ingestor.Context, ingestor.Item) (ingestor.Data, error)
	Dataset      func(ingestor.Context, ingestor.Item) (*ingestor.Dataset, error)
	Pieces       func(ingestor.Context, ingestor.Item) iter.Seq2[pieces.Piece, error]
	Schema       func(ingestor.Context) (*ingestor.Schema, error)
	Time         func(ingestor.Context, ingestor.Item) (time.Time, error)
	Writes       func(ingestor.Context, ingestor.Item) ([]ingestor.Write, error)
	ProcessBatch func(ingestor.Context, ingestor.Batch) (ingestor.PipelineResult, error)
	Discover     func(ingestor.Context, []string) ([]ingestor.Item, error)
	Group        func(ingestor.Context, []ingestor.Item) ([]ingestor.Item, error)
	Memory       func() ([]byte, error)
	Recall       func([]byte) error

	// KeepInputs and SelectAfterNaming are those of cf.Selection, for a product that embeds it.
	KeepInputs        func(inputs, results []string) (isDropped func(result string) bool)
	SelectAfterNaming func() ingestor.Reselector
	// Preview says in sentences what a dry run over so many items has learned of their values.
	Preview func(items int) []string
	// Settle is a Settler's. Infer is set for a product behind transforms, and has them settle on a run's items.
	Settle func(Samples) ([]Settled, error)
	Infer  func(ingestor.Context, []ingestor.Item) ([]Settled, error)

	// These three are no methods of the SDK, and are set for a product whose items are labelled.
	// Admit returns those of the discovered files that are to be read. It may reuse their slice.
	Admit func(ingestor.Context, []ingestor.Item) []ingestor.Item
	// PathLabels spells the labels that a file has from its URI and its name.
	PathLabels func(uri, name string) string
	// PathTime returns the time that an item has from its path, without opening it.
	PathTime func(ingestor.Context, ingestor.Item) (time.Time, error)

	Transform     func(ingestor.Context, map[string]ingestor.Data) (map[string]ingestor.Data, error)
	TransformRows func(pieces.Rows) (pieces.Rows, error)
	NeedsRows     bool
	// Computes names the variables that a transform's expressions read, and those that they make.
	Computes func() (inputs, results []string)

	Write    func(ingestor.Context, ingestor.Batch, ReadItem) (ingestor.PipelineResult, error)
	Notify   func(ingestor.Context, ingestor.Event) error
	Hook     func(ingestor.Context, ingestor.Event) ([]ingestor.Item, error)
	Mark     func(ingestor.Context, ingestor.Item) (string, error)
	LoadMark func(ingestor.Context) (string, error)
	SaveMark func(ingestor.Context, string) error
}

// ReadItem is how a writer reads an item of its batch.
type ReadItem = func(ingestor.Item) (ingestor.Data, error)

// Content is what a product gives for an item.
type Content string

// The kinds of content.
const (
	Datasets Content = "datasets"
	Writes   Content = "writes"
	Tables   Content = "tables"
	// OwnOutput stands for a product that writes its batches itself.
	OwnOutput Content = "own output"
)

// Peers are what a plugin may need to know of the rest of its run.
type Peers struct {
	Product *Abilities
	// MarkType is the name of an incremental run's mark type.
	MarkType string
	// Partial tells a remembered transform that the run may read other variables than those it was written for.
	Partial bool
	// RowsOf is set for a transform whose results are bound for a table. It takes over a dataset.
	RowsOf func(ingestor.Context, *ingestor.Dataset) (array.RecordReader, error)
}

// Selector is a product that can keep variables which its options leave out, for expressions to read.
type Selector interface {
	KeepInputs(inputs, results []string) (isDropped func(result string) bool)
	SelectAfterNaming() ingestor.Reselector
}

// Computer is a built-in transform that has expressions.
type Computer interface {
	Computes() (inputs, results []string)
}

// Previewer is a built-in transform that samples values in a dry run.
type Previewer interface {
	Preview(items int) []string
}

// Joiner is a built-in plugin that is told of its peers when the run is put together.
type Joiner interface {
	Join(peers Peers)
}

// Proxy stands for a plugin whose abilities its methods do not show, such as one in another process.
type Proxy interface {
	Abilities() *Abilities
}

// Abilities makes Abilities their own Proxy, so that they can go wherever a plugin can.
func (a *Abilities) Abilities() *Abilities { return a }

// None returns the abilities of a plugin that can do nothing.
func None() *Abilities {
	return &Abilities{
		Join:       func(Peers) {},
		Start:      func(ingestor.Context) error { return nil },
		CheckNames: func() error { return nil },
		Close:      func() error { return nil },
	}
}

// AbilitiesOf finds out what a plugin can do. Nothing else looks at a plugin's methods.
// The plugin may be nil.
func AbilitiesOf(plugin any) *Abilities {
	if proxy, ok := plugin.(Proxy); ok {
		return proxy.Abilities()
	}
	a := None()
	a.findShared(plugin)
	a.findContent(plugin)
	a.findDiscovery(plugin)
	a.findTransform(plugin)
	a.findOtherKinds(plugin)
	return a
}

func (a *Abilities) findShared(plugin any) {
	if p, ok := plugin.(Joiner); ok {
		a.Join = p.Join
	}
	if p, ok := plugin.(ingestor.Starter); ok {
		a.Start = p.Start
	}
	if p, ok := plugin.(ingestor.NameChecker); ok {
		a.CheckNames = p.CheckNames
	}
	if p, ok := plugin.(io.Closer); ok {
		a.Close = p.Close
	}
	if p, ok := plugin.(Selector); ok {
		a.KeepInputs, a.SelectAfterNaming = p.KeepInputs, p.SelectAfterNaming
	}
	if p, ok := plugin.(Settler); ok {
		a.Settle = settleOf(p)
	}
	if p, ok := plugin.(Previewer); ok {
		a.Preview = p.Preview
	}
}

func (a *Abilities) findContent(plugin any) {
	switch p := plugin.(type) {
	case ingestor.DirectProduct:
		a.Gives = []Content{Writes}
		a.Schema, a.Time, a.Writes = p.Schema, p.Time, p.Writes
	case ingestor.DatasetProduct:
		a.GiveDatasets(p.Dataset)
	case ingestor.TableProduct:
		a.GiveTables(p.Table)
		if fast, ok := fastPath[pieces.Product](plugin, "Pieces", "Table"); ok {
			a.Pieces = fast.Pieces
		}
	case ingestor.BatchProduct:
		a.Gives = []Content{OwnOutput}
		a.ProcessBatch = p.ProcessBatch
	}
}

// GiveDatasets makes these the abilities of a product that gives datasets.
func (a *Abilities) GiveDatasets(read func(ingestor.Context, ingestor.Item) (*ingestor.Dataset, error)) {
	a.Gives, a.Dataset = []Content{Datasets}, read
	a.Read = func(ctx ingestor.Context, item ingestor.Item) (ingestor.Data, error) {
		dataset, err := read(ctx, item)
		if err != nil {
			return ingestor.Data{}, err
		}
		return ingestor.Data{Dataset: dataset}, nil
	}
}

// GiveTables makes these the abilities of a product that gives tables.
func (a *Abilities) GiveTables(read func(ingestor.Context, ingestor.Item) (array.RecordReader, error)) {
	a.Gives = []Content{Tables}
	a.Read = func(ctx ingestor.Context, item ingestor.Item) (ingestor.Data, error) {
		table, err := read(ctx, item)
		if err != nil {
			return ingestor.Data{}, err
		}
		return ingestor.Data{Table: table}, nil
	}
}

func (a *Abilities) findDiscovery(plugin any) {
	if p, ok := plugin.(ingestor.Discoverer); ok {
		a.Discover = p.Discover
	}
	if p, ok := plugin.(ingestor.Grouper); ok {
		a.Group = p.Group
	}
	if p, ok := plugin.(ingestor.Rememberer); ok {
		a.Memory, a.Recall = p.Memory, p.Recall
	}
}

func (a *Abilities) findTransform(plugin any) {
	if p, ok := plugin.(ingestor.Transform); ok {
		a.Transform = p.Transform
	}
	if fast, ok := fastPath[pieces.Transform](plugin, "TransformRows", "Transform"); ok {
		a.TransformRows = fast.TransformRows
	}
	_, a.NeedsRows = plugin.(pieces.RowsOnly)
	if p, ok := plugin.(Computer); ok {
		a.Computes = p.Computes
	}
}

func (a *Abilities) findOtherKinds(plugin any) {
	if p, ok := plugin.(ingestor.Writer); ok {
		a.Write = p.Write
	}
	if p, ok := plugin.(ingestor.Monitor); ok {
		a.Notify = p.Notify
	}
	if p, ok := plugin.(ingestor.Hook); ok {
		a.Hook = p.Hook
	}
	if p, ok := plugin.(ingestor.MarkType); ok {
		a.Mark = p.Mark
	}
	if p, ok := plugin.(ingestor.MarkStore); ok {
		a.LoadMark, a.SaveMark = p.LoadMark, p.SaveMark
	}
}

// Is reports whether the plugin has the methods that a kind needs.
func (a *Abilities) Is(kind ingestor.Kind) bool {
	switch kind {
	case ingestor.KindProduct:
		return len(a.Gives) > 0
	case ingestor.KindTransform:
		return a.Transform != nil
	case ingestor.KindWriter:
		return a.Write != nil
	case ingestor.KindMonitor:
		return a.Notify != nil
	case ingestor.KindHook:
		return a.Hook != nil
	case ingestor.KindMarkType:
		return a.Mark != nil
	case ingestor.KindMarkStore:
		return a.LoadMark != nil
	}
	return false
}

// Read asks a product for an item's dataset or table, and refuses a product that gives neither.
// The caller closes the data.
func Read(ctx ingestor.Context, product any, item ingestor.Item) (ingestor.Data, error) {
	read := AbilitiesOf(product).Read
	if read == nil {
		return ingestor.Data{}, errors.New("the product gives neither datasets nor tables")
	}
	return read(ctx, item)
}
