package table_test

import (
	"bytes"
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
	"github.com/firecube/firecube/storage/storagetest"
	"github.com/firecube/firecube/templates/table"
)

func sorted(lines []string) []string { return slices.Sorted(slices.Values(lines)) }

// poll returns the sorted rows, unless a file that is no Parquet would make a reader fail.
func poll(t testing.TB, store storage.Store) (lines []string, readable bool) {
	for _, key := range storagetest.Keys(t, store, "") {
		if strings.HasSuffix(key, ".parquet") && !bytes.HasSuffix(get(t, store, key), []byte("PAR1")) {
			return nil, false
		}
	}
	return sorted(look(t, store).lines()), true
}

func isPartOf(some, all []string) bool {
	distinct := len(slices.Compact(slices.Clone(some))) == len(some)
	return distinct && !slices.ContainsFunc(some, func(line string) bool { return !slices.Contains(all, line) })
}

func inBothFormats(t *testing.T, test func(t *testing.T, format string)) {
	for _, format := range []string{table.Format, table.DeltaFormat} {
		t.Run(format, func(t *testing.T) { test(t, format) })
	}
}

func TestNoFaultLosesOrDoublesARow(t *testing.T) { inBothFormats(t, sweepFaults) }

func sweepFaults(t *testing.T, format string) {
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
			base, layout := memory.New(), options{"pipeline_batch_size": 2, "format": format}
			if name == "append" || name == "force" {
				layout["parquet_partition_by"] = "day"
			}
			must(t, ingest(t, base, stored, layout))
			undisturbed := faulty.Wrap(base.Clone(), faulty.Plan{})
			must(t, change(undisturbed))
			before, after := sorted(look(t, base).lines()), sorted(look(t, undisturbed.Store).lines())
			for plan := range undisturbed.Sweep(append([]faulty.Fault{faulty.Late, faulty.NotFound}, faulty.Faults...)...) {
				store := base.Clone()
				disturbed := faulty.Wrap(store, plan)
				_ = change(disturbed)
				if plan.At%2 == 0 { // other late requests land after the recovery
					disturbed.Land()
				}
				// An append shows part after part. Any other change shows all of it, or none, or an error.
				if seen, readable := poll(t, store); readable && !slices.Equal(seen, before) && !slices.Equal(seen, after) {
					if name != "append" || !isPartOf(before, seen) || !isPartOf(seen, after) {
						t.Fatalf("%s: a reader sees %v", disturbed.Struck(), seen)
					}
				}
				if err := change(store); err != nil {
					t.Fatalf("%s: %v", disturbed.Struck(), err)
				}
				disturbed.Land()
				must(t, ingest(t, store, files{}, resume))
				if diff := cmp.Diff(after, sorted(look(t, store).lines())); diff != "" || damagesOf(t, store) != nil {
					t.Fatalf("%s: (-want +got)\n%s", disturbed.Struck(), diff)
				}
				if format == table.DeltaFormat && !slices.Equal(rowsByVersion(t, store)[1], before) {
					t.Fatalf("%s: an earlier version has changed", disturbed.Struck())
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

// damage removes a part, or puts one of an older copy among the parts or in the place of one.
// It checks that validation names exactly that file, and reports whether anything changed.
func (h *history) damage(t *testing.T, store, stale storage.Store) bool {
	pick := func(from storage.Store) string {
		keys := look(t, from).keys
		return keys[h.random.IntN(len(keys))]
	}
	key, oldKey := pick(store), pick(stale)
	old := get(t, stale, oldKey)
	kind := h.random.IntN(3)
	if kind == 1 && deltaVersions(t, store) == nil { // Delta's readers never see a stray part.
		key = oldKey
	}
	if now, _ := store.Get(t.Context(), key); kind == 0 {
		must(t, store.Delete(t.Context(), key))
	} else if bytes.Equal(now, old) {
		return false
	} else {
		must(t, store.Put(t.Context(), key, old))
	}
	if damages := damagesOf(t, store); len(damages) != 1 || damages[0].Path != key {
		t.Fatalf("%s is damaged, and validation found %+v", key, damages)
	}
	return true
}

func TestAnyHistoryGivesTheModelsRows(t *testing.T) { inBothFormats(t, drawHistories) }

func drawHistories(t *testing.T, format string) {
	for seed := range map[string]uint64{table.Format: 60, table.DeltaFormat: 24}[format] {
		h := &history{random: rand.New(rand.NewPCG(seed, 1)), items: map[string][]map[string]string{}, widest: map[string]int{}}
		store, partitionBy := memory.New(), []string{"", "", "p"}[seed%3]
		must(t, ingest(t, store, files{{"first", "id,p\n"}}, options{"parquet_partition_by": partitionBy, "format": format}))
		latest := map[string]file{}
		for step := range 4 {
			stale := store.Clone()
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
			maps.Copy(latest, input)
			if h.random.IntN(3) == 0 && h.damage(t, store, stale) {
				must(t, repair(t, store))
				must(t, ingest(t, store, files(slices.Collect(maps.Values(latest))), resume))
			}
			if diff := cmp.Diff(h.lines(), sorted(look(t, store).lines())); diff != "" || damagesOf(t, store) != nil {
				t.Fatalf("seed %d, step %d (-want +got):\n%s", seed, step, diff)
			}
		}
	}
}
