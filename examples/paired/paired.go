// Package paired shows how a product decides what its items are. Importing it registers the product.
//
// An instrument writes two files for each reading: NAME.time holds its time, and NAME.values its numbers.
// It then adds both names to a list. Discover reads that list, and Group joins each pair into one item.
package paired

import (
	"fmt"
	"io"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/firecube/firecube/ingestor"
)

func init() {
	ingestor.Register(ingestor.Plugin{
		Name: "paired", Kind: ingestor.KindProduct, Summary: "Pairs of files that a list names, into a Zarr cube",
		New: func() any { return new(Product) },
	})
}

// Product reads the pairs.
type Product struct{}

// Discover takes the place of the search for files. Each input is a list, with a file's name on each line.
func (Product) Discover(_ ingestor.Context, inputs []string) (files []ingestor.Item, err error) {
	for _, list := range inputs {
		names, err := os.ReadFile(list)
		if err != nil {
			return nil, err
		}
		folder, err := filepath.Abs(filepath.Dir(list))
		if err != nil {
			return nil, err
		}
		for name := range strings.FieldsSeq(string(names)) {
			location := filepath.Join(folder, name)
			info, err := os.Stat(location)
			if err != nil {
				return nil, err
			}
			// The URI is the file's identity. Its size and time tell a later run whether it has changed.
			uri := "file://" + filepath.ToSlash(location)
			files = append(files, ingestor.Item{
				URI: uri, Name: info.Name(), Size: info.Size(), ModTime: info.ModTime(),
			})
		}
	}
	return files, nil
}

// Group joins the files of one name. It leaves out half a pair, which a later run then finds whole.
func (Product) Group(_ ingestor.Context, files []ingestor.Item) (items []ingestor.Item, err error) {
	byStem := map[string]map[string]ingestor.Item{}
	for _, file := range files {
		ending := path.Ext(file.URI)
		stem := strings.TrimSuffix(file.URI, ending)
		if byStem[stem] == nil {
			byStem[stem] = map[string]ingestor.Item{}
		}
		byStem[stem][ending] = file
	}
	for _, stem := range slices.Sorted(maps.Keys(byStem)) {
		when, hasTime := byStem[stem][".time"]
		values, hasValues := byStem[stem][".values"]
		if hasTime && hasValues {
			items = append(items, ingestor.Item{
				URI: stem, Name: path.Base(stem), Members: []ingestor.Item{when, values},
			})
		}
	}
	return items, nil
}

// Dataset opens the members, since the item itself is no file.
func (Product) Dataset(ctx ingestor.Context, item ingestor.Item) (*ingestor.Dataset, error) {
	stamp, err := readText(ctx, item.Members[0])
	if err != nil {
		return nil, err
	}
	when, err := time.Parse(time.RFC3339, strings.TrimSpace(stamp))
	if err != nil {
		return nil, err
	}
	numbers, err := readText(ctx, item.Members[1])
	if err != nil {
		return nil, err
	}
	var values []float64
	for word := range strings.FieldsSeq(numbers) {
		value, err := strconv.ParseFloat(word, 64)
		if err != nil {
			return nil, fmt.Errorf("%q is not a number", word)
		}
		values = append(values, value)
	}
	sinceEpoch := ingestor.Attrs{"units": "seconds since 1970-01-01"}
	return &ingestor.Dataset{Variables: []*ingestor.Variable{
		ingestor.NewVariable("time", []string{"time"}, []int{1}, []int64{when.Unix()}, sinceEpoch),
		ingestor.NewVariable("signal", []string{"time", "channel"}, []int{1, len(values)}, values, nil),
	}}, nil
}

func readText(ctx ingestor.Context, member ingestor.Item) (string, error) {
	file, err := ctx.Open(member)
	if err != nil {
		return "", err
	}
	defer file.Close()
	text, err := io.ReadAll(io.NewSectionReader(file, 0, file.Size()))
	return string(text), err
}
