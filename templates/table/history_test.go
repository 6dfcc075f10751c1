package table_test

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/firecube/firecube/ingestor/engine"
	"github.com/firecube/firecube/ingestor/engine/contract"
	"github.com/firecube/firecube/storage"
	"github.com/firecube/firecube/storage/faulty"
	"github.com/firecube/firecube/storage/memory"
)

func sorted(lines []string) []string { return slices.Sorted(slices.Values(lines)) }

func TestNoFaultLosesOrDoublesARow(t *testing.T) {
	const header = "id,at,v\n"
	stored := files{{"a", header + "1,2024-01-01,1.50\n2,2024-01-02,2\n"}, {"b", header + "3,2024-01-02,3\n"}, {"c", header + "4,2024-01-02,4\n"}}
	run := func(input files, values options) func(storage.Store) error {
		values["resume_existing"] = true
		return func(store storage.Store) error { return ingest(t, store, input, values) }
	}
	for name, change := range map[string]func(storage.Store) error{
		"append":      run(files{{"d", header + "5,2024-01-03,5\n"}, {"e", header + "6,2024-01-01,6\n"}}, options{"pipeline_batch_size": 1}),
		"force":       run(files{{"b", header + "7,2024-01-01,7\n"}}, options{"force_reingest": true}),
		"widen":       run(files{{"d", header + "5,2024-01-03,5\n\fid,v,new\n6,word,1\n"}}, options{"parquet_row_group_size": 1}),
		"merge":       run(files{{"d", header + "3,2024-01-03,5\n"}}, options{"merge_keys": "id"}),
		"consolidate": func(store storage.Store) error { return consolidate(t, store) },
		"delete": func(store storage.Store) error {
			_, err := engine.Delete(context.Background(), request(t, store, nil, nil), contract.Deletion{To: "2024-01-01"})
			if err == nil { // a delete that was logged leaves nothing to do, and any writer finishes it
				err = ingest(t, store, stored[1:], options{"resume_existing": true})
			}
			return err
		},
	} {
		t.Run(name, func(t *testing.T) {
			base, layout := memory.New(), options{"pipeline_batch_size": 2}
			if name == "append" || name == "force" {
				layout["parquet_partition_by"] = "day"
			}
			must(t, ingest(t, base, stored, layout))
			undisturbed := faulty.Wrap(base.Clone(), faulty.Plan{})
			must(t, change(undisturbed))
			before, after := look(t, base).lines(), look(t, undisturbed.Store).lines()
			for plan := range faulty.Sweep(undisturbed.Operations(), faulty.Faults...) {
				store := base.Clone()
				disturbed := faulty.Wrap(store, plan)
				_ = change(disturbed)
				seen, ids := look(t, store), map[string]bool{}
				for _, row := range seen.rows {
					if line := spellRow(row); ids[row["id"]] || !slices.Contains(before, line) && !slices.Contains(after, line) {
						t.Fatalf("%s at %s: a reader sees %v", plan.Fault, disturbed.Struck(), seen.lines())
					}
					ids[row["id"]] = true
				}
				if err := change(store); err != nil {
					t.Fatalf("%s at %s: %v", plan.Fault, disturbed.Struck(), err)
				}
				if diff := cmp.Diff(sorted(after), sorted(look(t, store).lines())); diff != "" || damagesOf(t, store) != nil {
					t.Fatalf("%s at %s: (-want +got)\n%s", plan.Fault, disturbed.Struck(), diff)
				}
			}
		})
	}
}

// spellings are values by the narrowest type that holds them.
var spellings = map[string][]string{
	"null":    {"", "NA", "-"},
	"int64":   {"0", "7", "-12", "+3", "123456789012"},
	"float64": {"1.5", "1.50", "-0.25", "2.0", "1e-3", "2.50E+02", ".5", "0.30000000000000004", "100.000"},
	"utf8":    {"0035", "word", "1.2.3"},
}

// history is the model of a table: each item's cells as they were written.
type history struct {
	random *rand.Rand
	items  map[string][]map[string]string
	// widest is each column's index in widths. It never narrows while an older item remains.
	widest map[string]int
	serial int
}

var widths = []string{"null", "int64", "float64", "utf8"}

func (h *history) draw(name string) file {
	var pieces []string
	h.items[name] = nil
	for range 1 + h.random.IntN(2) {
		columns := []string{"p", "q", "r"}
		h.random.Shuffle(3, func(i, j int) { columns[i], columns[j] = columns[j], columns[i] })
		columns = columns[:1+h.random.IntN(3)]
		text := "id," + strings.Join(columns, ",") + "\n"
		if h.random.IntN(3) == 0 {
			text = strings.ToUpper(text)
		}
		limit := []int{1, 2, 2, 2, 3, 3, 3, 4}[h.random.IntN(8)]
		for range h.random.IntN(12) {
			h.serial++
			row := map[string]string{"id": strconv.Itoa(h.serial)}
			text += row["id"]
			for _, column := range columns {
				width := h.random.IntN(limit)
				row[column], h.widest[column] = spellings[widths[width]][h.random.IntN(len(spellings[widths[width]]))], max(h.widest[column], width)
				text += "," + row[column]
			}
			text += "\n"
			h.items[name] = append(h.items[name], row)
		}
		pieces = append(pieces, text)
	}
	return file{name, strings.Join(pieces, "\f")}
}

func (h *history) lines() (lines []string) {
	for _, rows := range h.items {
		for _, written := range rows {
			row := map[string]string{}
			for column, text := range written {
				switch number, err := strconv.ParseFloat(text, 64); {
				case text == "":
				case column == "id" || widths[h.widest[column]] == "utf8":
					row[column] = text
				case err == nil && widths[h.widest[column]] == "int64":
					row[column] = strconv.Itoa(int(number))
				case err == nil:
					row[column] = strconv.FormatFloat(number, 'g', -1, 64)
				}
			}
			lines = append(lines, spellRow(row))
		}
	}
	return sorted(lines)
}

func TestAnyHistoryGivesTheModelsRows(t *testing.T) {
	for seed := range uint64(60) {
		h := &history{random: rand.New(rand.NewPCG(seed, 1)), items: map[string][]map[string]string{}, widest: map[string]int{}}
		store, partitionBy := memory.New(), []string{"", "", "p"}[seed%3]
		must(t, ingest(t, store, files{{"first", "id,p\n"}}, options{"parquet_partition_by": partitionBy}))
		for step := range 4 {
			input := map[string]file{}
			for _, i := range h.random.Perm(6)[:1+h.random.IntN(4)] {
				input[fmt.Sprint(i)] = h.draw(fmt.Sprint(i))
			}
			arrival := slices.SortedFunc(maps.Values(input), func(a, b file) int { return strings.Compare(a.text, b.text) })
			must(t, ingest(t, store, files(arrival), options{
				"force_reingest": true, "pipeline_batch_size": h.random.IntN(4), "pipeline_workers": 1 + h.random.IntN(3), "parquet_row_group_size": 1 + h.random.IntN(30),
			}))
			if h.random.IntN(3) == 0 {
				must(t, consolidate(t, store))
			}
			if diff := cmp.Diff(h.lines(), sorted(look(t, store).lines())); diff != "" || damagesOf(t, store) != nil {
				t.Fatalf("seed %d, step %d (-want +got):\n%s", seed, step, diff)
			}
		}
	}
}
