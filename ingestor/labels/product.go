package labels

import (
	"errors"
	"fmt"
	"iter"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/ingestor/host"
	"github.com/firecube/firecube/ingestor/internal/batches"
	"github.com/firecube/firecube/ingestor/internal/seen"
	"github.com/firecube/firecube/ingestor/pieces"
)

// Labeller applies the options to the items of one product.
type Labeller struct {
	Options
	// Rows says that datasets are bound for a table, where labels are columns.
	Rows bool

	product *host.Abilities
	logger  *slog.Logger
	// reselect is nil unless the path names a variable, and the product has a selection.
	reselect ingestor.Reselector

	// seen holds the names of all variables so far, if there are fill values.
	seen seen.Names
	// leftOut is the last count of files that do not match, so that a watch does not repeat its warning.
	leftOut int
}

// Wrap returns the product with its items labelled. It refuses options that the product has no use for.
func (l *Labeller) Wrap(product *host.Abilities) (*host.Abilities, error) {
	l.product = product
	if l.hasField(variableField) && product.SelectAfterNaming != nil {
		l.reselect = product.SelectAfterNaming()
	}
	labelled := *product
	labelled.Start = func(ctx ingestor.Context) error {
		l.logger = ctx.Logger()
		return product.Start(ctx)
	}
	labelled.CheckNames = func() error { return errors.Join(product.CheckNames(), l.checkFills()) }
	labelled.PathLabels = l.pathLabels
	if l.Dates() {
		labelled.PathTime = l.time
	}
	if l.pattern != nil {
		labelled.Admit = l.admit
	}
	// A product that remembers its files has to see them all at once.
	if product.Group != nil && product.Memory == nil && l.pattern != nil {
		labelled.Group = l.group
	}
	if product.Read != nil {
		labelled.Read = l.read
	}
	switch {
	case product.Dataset != nil:
		labelled.Dataset = l.dataset
	case product.Read != nil:
		if product.Pieces != nil {
			labelled.Pieces = l.pieces
		}
		return &labelled, l.checkForTables()
	case product.Time != nil && l.Dates():
		labelled.Time = l.time
		return &labelled, l.checkOnlyFields(timeField)
	default:
		return &labelled, l.checkOnlyFields()
	}
	return &labelled, nil
}

// checkOnlyFields refuses all but some fields, for a product that lays its output out itself.
func (l *Labeller) checkOnlyFields(allowed ...string) error {
	const reason = "this product lays out its output itself"
	switch {
	case len(l.DimsFrom) > 0:
		return fmt.Errorf("%s: %s; leave the option out", dimsKey, reason)
	case len(l.FillValues) > 0:
		return fmt.Errorf("fill_values: %s; declare _FillValue in its code", reason)
	}
	for _, f := range l.pattern.fields {
		if !slices.Contains(allowed, f.name) {
			return fmt.Errorf("%s: %s; write * in the place of the field %s", patternKey, reason, f.name)
		}
	}
	return nil
}

// admit leaves out the files that do not match. One that matches in two ways fails when it is read.
func (l *Labeller) admit(ctx ingestor.Context, files []ingestor.Item) []ingestor.Item {
	var first string
	admitted := slices.DeleteFunc(files, func(file ingestor.Item) bool {
		_, err := l.pattern.matchURI(file.URI)
		if errors.Is(err, errNoMatch) && first == "" {
			first = pathsOf(file.URI)[0]
		}
		return errors.Is(err, errNoMatch)
	})
	count := len(files) - len(admitted)
	if count > 0 && count != l.leftOut {
		ctx.Logger().Warn("files that do not match --path-pattern are left out",
			"count", count, "first", first, patternKey, l.PathPattern)
	}
	l.leftOut = count
	return admitted
}

// pathLabels spells all labels that a file has from its path and its name.
func (l *Labeller) pathLabels(uri, name string) string {
	labels, err := l.ofURI(uri)
	if err != nil { // it is a group, or else reading it reports the fault
		_, ofGroup, _ := strings.Cut(uri, "#")
		return ofGroup
	}
	for _, s := range l.sources {
		if s.kind == fromFilename {
			own, _ := s.ofName(name)
			labels = append(labels, own)
		}
	}
	return keyOf(labels)
}

// group lets the product join only files that have the same labels. It would give the
// groups of two members one URI, so each gains its labels, which ofItem takes off again.
func (l *Labeller) group(ctx ingestor.Context, files []ingestor.Item) (items []ingestor.Item, _ error) {
	alike := map[string][]ingestor.Item{}
	for _, file := range files {
		labels, _ := l.ofURI(file.URI) // reading the item reports a fault
		suffix := suffixOf(labels)
		alike[suffix] = append(alike[suffix], file)
	}
	for _, suffix := range slices.Sorted(maps.Keys(alike)) {
		groups, err := l.product.Group(ctx, alike[suffix])
		if err != nil && !errors.Is(err, ingestor.ErrNothingSelected) {
			return nil, err
		}
		for _, item := range groups {
			if l.isGroup(item) {
				item.URI += suffix
			}
			items = append(items, item)
		}
	}
	return items, nil
}

func suffixOf(labels []label) string {
	if len(labels) == 0 {
		return ""
	}
	return "#" + keyOf(labels)
}

// isGroup tells files that the product has joined from a folder that is one item.
func (l *Labeller) isGroup(item ingestor.Item) bool {
	if l.pattern == nil || l.product.Group == nil || len(item.Members) == 0 {
		return false
	}
	_, err := l.pattern.matchURI(item.Members[0].URI)
	return !errors.Is(err, errNoMatch)
}

// ofItem returns the labels of an item's path, and the item as its product knows it.
func (l *Labeller) ofItem(item ingestor.Item) ([]label, ingestor.Item, error) {
	if !l.isGroup(item) {
		labels, err := l.ofURI(item.URI)
		return labels, item, err
	}
	var labels []label
	for i, member := range item.Members {
		own, err := l.ofURI(member.URI)
		if err != nil {
			return nil, item, err
		}
		if i > 0 && !slices.Equal(own, labels) {
			return nil, item, fmt.Errorf("%s: the product joins files with %s and with %s into one item; "+
				"ingest them in separate runs", patternKey, keyOf(labels), keyOf(own))
		}
		labels = own
	}
	item.URI = strings.TrimSuffix(item.URI, suffixOf(labels))
	return labels, item, nil
}

func (l *Labeller) read(ctx ingestor.Context, item ingestor.Item) (labelled ingestor.Data, _ error) {
	ofPath, item, err := l.ofItem(item)
	if err != nil {
		return labelled, err
	}
	if l.Dates() {
		ctx = datedContext{ctx, l.pattern.timeFormat[1:]}
	}
	data, err := l.product.Read(ctx, item)
	switch {
	case err != nil:
		return labelled, err
	case data.Dataset != nil:
		labelled.Dataset, err = l.labelDataset(data.Dataset, item.Name, ofPath)
	case data.Table != nil:
		var added columns
		if added, err = l.columnsOf(item.Name, ofPath); err == nil {
			labelled.Table, err = batches.MapOwned(data.Table, added.addTo)
		}
	}
	if err != nil {
		return ingestor.Data{}, errors.Join(err, data.Close())
	}
	return labelled, nil
}

func (l *Labeller) dataset(ctx ingestor.Context, item ingestor.Item) (*ingestor.Dataset, error) {
	data, err := l.read(ctx, item)
	return data.Dataset, err
}

func (l *Labeller) pieces(ctx ingestor.Context, item ingestor.Item) iter.Seq2[pieces.Piece, error] {
	return func(yield func(pieces.Piece, error) bool) {
		var added columns
		ofPath, item, err := l.ofItem(item)
		if err == nil {
			added, err = l.columnsOf(item.Name, ofPath)
		}
		if err != nil {
			yield(nil, err)
			return
		}
		for piece, err := range l.product.Pieces(ctx, item) {
			labelled := func() (pieces.Rows, error) {
				rows, err := piece()
				if err != nil {
					return rows, err
				}
				return added.addTo(rows)
			}
			if !yield(labelled, err) {
				return
			}
		}
	}
}

func (l *Labeller) time(_ ingestor.Context, item ingestor.Item) (time.Time, error) {
	labels, _, err := l.ofItem(item)
	if err != nil {
		return time.Time{}, err
	}
	return labels[len(labels)-1].value.(cf.Time).Go(), nil
}

// datedContext tells a product, as time_from does, that it need not find an item's time.
type datedContext struct {
	ingestor.Context
	format string
}

func (c datedContext) Options() map[string]any {
	options := map[string]any{}
	maps.Copy(options, c.Context.Options())
	options["time_from"] = "filename:" + c.format
	return options
}
