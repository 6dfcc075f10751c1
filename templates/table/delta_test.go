package table_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/firecube/firecube/ingestor/engine"
	"github.com/firecube/firecube/storage"
	"github.com/firecube/firecube/storage/counting"
	"github.com/firecube/firecube/storage/faulty"
	"github.com/firecube/firecube/storage/memory"
	"github.com/firecube/firecube/storage/storagetest"
	"github.com/firecube/firecube/templates/table"
)

var deltaByItem = options{"format": table.DeltaFormat, "pipeline_batch_size": 1}

func commitKey(version int) string { return fmt.Sprintf("_delta_log/%020d.json", version) }

// deltaVersions replays a Delta log with none of the product's code, and returns the keys of each version's files.
func deltaVersions(t testing.TB, store storage.Store) (versions [][]string) {
	live := map[string]bool{}
	for {
		data, err := store.Get(t.Context(), commitKey(len(versions)))
		if err != nil {
			return versions
		}
		for line := range bytes.Lines(data) {
			var action struct{ Add, Remove struct{ Path string } }
			must(t, json.Unmarshal(line, &action))
			key, err := url.PathUnescape(action.Add.Path + action.Remove.Path)
			must(t, err)
			if delete(live, key); action.Add.Path != "" {
				live[key] = true
			}
		}
		versions = append(versions, slices.Collect(maps.Keys(live)))
	}
}

func rowsByVersion(t testing.TB, store storage.Store) (rows [][]string) {
	for _, keys := range deltaVersions(t, store) {
		rows = append(rows, sorted(lookAt(t, store, keys).lines()))
	}
	return rows
}

func versionIDs(t testing.TB, store storage.Store) string {
	t.Helper()
	versions, err := engine.Versions(t.Context(), request(t, store, nil, nil))
	must(t, err)
	var ids []string
	for _, version := range versions {
		ids = append(ids, strings.Join(append([]string{version.ID}, version.Tags...), ":"))
	}
	return strings.Join(ids, " ")
}

func rollBack(t testing.TB, store storage.Store, id string) error {
	_, err := engine.Rollback(t.Context(), request(t, store, nil, nil), id)
	return err
}

func expireAll(t testing.TB, store storage.Store) error {
	_, err := engine.Expire(t.Context(), request(t, store, nil, nil), time.Now())
	return err
}

var threeFiles = files{{"a", "n\n1\n"}, {"b", "n,w\n2,\n"}, {"c", "n,w\nx,3\n"}}

func threeVersions(t *testing.T) *memory.Store {
	store := memory.New()
	must(t, ingest(t, store, threeFiles, deltaByItem))
	return store
}

func TestARollbackSurvivesAnyFaultAndAResumeTakesTheLaterItemsAgain(t *testing.T) {
	base := threeVersions(t)
	undisturbed := faulty.Wrap(base.Clone(), faulty.Plan{})
	must(t, rollBack(t, undisturbed, "0"))
	first, last := []string{"n=1"}, []string{"n=1", "n=2", "n=x w=3"}
	for plan := range undisturbed.Sweep(append([]faulty.Fault{faulty.Late}, faulty.Faults...)...) {
		store := base.Clone()
		disturbed := faulty.Wrap(store, plan)
		_ = rollBack(t, disturbed, "0")
		must(t, rollBack(t, store, "0"))
		disturbed.Land()
		if types := wantRows(t, store, first...).types(); types != "n:int64" {
			t.Fatalf("%s: the columns are %s", disturbed.Struck(), types)
		}
		must(t, ingest(t, store, threeFiles, resume))
		rows := rowsByVersion(t, store)
		if !slices.Equal(rows[2], last) || !slices.Equal(rows[len(rows)-1], last) || damagesOf(t, store) != nil {
			t.Fatalf("%s: the versions hold %q", disturbed.Struck(), rows)
		}
	}
}

func TestExpirySurvivesAnyFaultAndKeepsWhatIsTagged(t *testing.T) {
	base := threeVersions(t)
	_, err := engine.Tag(t.Context(), request(t, base, nil, nil), "kept", "1")
	must(t, err)
	must(t, ingest(t, base, threeFiles, force))
	versions := deltaVersions(t, base)
	undisturbed := faulty.Wrap(base.Clone(), faulty.Plan{})
	must(t, expireAll(t, undisturbed))
	for plan := range undisturbed.Sweep(faulty.Faults...) {
		store := base.Clone()
		disturbed := faulty.Wrap(store, plan)
		_ = expireAll(t, disturbed)
		must(t, expireAll(t, store))
		parts := slices.DeleteFunc(storagetest.Keys(t, store, ""), func(key string) bool { return !strings.HasPrefix(key, "part-") })
		diff := cmp.Diff(sorted(slices.Concat(versions[1], versions[3])), parts)
		if ids := versionIDs(t, store); diff != "" || ids != "1:kept 3" {
			t.Fatalf("%s: the versions are %s, and the parts (-want +got):\n%s", disturbed.Struck(), ids, diff)
		}
	}
	store := undisturbed.Store
	wantError(t, rollBack(t, store, "2"), "no version or tag '2'")
	must(t, rollBack(t, store, "kept"))
	wantRows(t, store, "n=1", "n=2")
	if ids := versionIDs(t, store); ids != "1:kept 3 4" {
		t.Errorf("after the rollback the versions are %s", ids)
	}
}

func TestAVersionWhosePartIsGoneIsNotRestored(t *testing.T) {
	store := threeVersions(t)
	must(t, store.Delete(t.Context(), deltaVersions(t, store)[0][0]))
	wantError(t, rollBack(t, store, "0"), "cannot go back to version 0", "not found")
	wantRows(t, store, "n=1", "n=2", "n=x w=3")
}

func TestARollbackUndoesAnotherWritersRows(t *testing.T) {
	store := threeVersions(t)
	must(t, store.Put(t.Context(), commitKey(3), []byte(`{"add":{"path":"other.parquet","size":5}}`)))
	must(t, rollBack(t, store, "2"))
	must(t, ingest(t, store, threeFiles, resume))
	wantRows(t, store, "n=1", "n=2", "n=x w=3")
}

func TestAPlainTableHasNoVersions(t *testing.T) {
	store := memory.New()
	must(t, ingest(t, store, threeFiles, nil))
	before := storagetest.Keys(t, store, "")
	wantError(t, expireAll(t, store), "keeps no versions", "--output-format")
	wantError(t, ingest(t, store, threeFiles, deltaByItem), "holds parquet output")
	if after := storagetest.Keys(t, store, ""); !slices.Equal(before, after) {
		t.Errorf("the refused runs left %v", after)
	}
}

func TestAChangedDamagedOrNewerDeltaLogIsRefusedUnchanged(t *testing.T) {
	const newer = `{"protocol":{"minReaderVersion":3,"minWriterVersion":7,"readerFeatures":[],"writerFeatures":["x"]}}`
	for name, test := range map[string]struct {
		version int
		// A commit with no text is deleted.
		text, want string
	}{
		"foreign rows":   {3, `{"add":{"path":"other.parquet","size":5}}`, "has 1 others"},
		"newer":          {3, newer, `feature "x"`},
		"newer reader":   {3, `{"protocol":{"minReaderVersion":4,"minWriterVersion":2}}`, "reader version 4"},
		"cut":            {2, `{"add":{"pa`, commitKey(2)},
		"gap":            {1, "", "is missing"},
		"latest is gone": {2, "", "latest commits are missing"},
		"ahead":          {3, `{"txn":{"appId":"firecube","version":99}}`, "is ahead of"},
	} {
		t.Run(name, func(t *testing.T) {
			store := threeVersions(t)
			must(t, store.Delete(t.Context(), commitKey(test.version)))
			if test.text != "" {
				must(t, store.Put(t.Context(), commitKey(test.version), []byte(test.text)))
			}
			before, more := storagetest.Keys(t, store, ""), files{{"d", "n\n4\n"}}
			err := ingest(t, store, more, resume)
			wantError(t, err, test.want, "parquet repair")
			if after := storagetest.Keys(t, store, ""); !slices.Equal(before, after) {
				t.Errorf("the refused run left %v", after)
			}
			for _, key := range before {
				if strings.HasPrefix(key, "_delta_log/") && strings.Contains(err.Error(), "move _delta_log away") {
					must(t, store.Delete(t.Context(), key))
				}
			}
			must(t, repair(t, store))
			must(t, ingest(t, store, more, resume))
			wantRows(t, store, "n=1", "n=2", "n=x w=3", "n=4")
		})
	}
}

// withRival returns a store in which another writer takes the next version just before our commit.
func withRival(t *testing.T, store storage.Store, commit string) storage.Store {
	watched, next := counting.Wrap(store), commitKey(len(deltaVersions(t, store)))
	watched.Observe = func(method, _ string) {
		if method == "Writer.Move" {
			_ = store.Create(t.Context(), next, []byte(commit))
		}
	}
	return watched
}

func TestARivalThatWinsAVersionLosesNothing(t *testing.T) {
	more := files{{"d", "n\n4\n"}}
	harmless := threeVersions(t)
	must(t, ingest(t, withRival(t, harmless, `{"commitInfo":{"operation":"VACUUM END"}}`), more, resume))
	wantRows(t, harmless, "n=1", "n=2", "n=x w=3", "n=4")
	wantError(t, rollBack(t, harmless, "3"), "another tool")

	store := threeVersions(t)
	removal := fmt.Sprintf(`{"remove":{"path":%q}}`, look(t, store).keys[0])
	wantError(t, ingest(t, withRival(t, store, removal), more, resume), "another tool has changed it")
	wantError(t, ingest(t, store, more, resume), "another tool has changed it")
	if versions := len(deltaVersions(t, store)); versions != 4 {
		t.Errorf("there are %d versions, and the rival's is not the last", versions)
	}
	must(t, repair(t, store))
	wantRows(t, store, "n=1", "n=2", "n=x w=3", "n=4")
}

func TestALongHistoryOpensFromItsCheckpointAndExpiresItsLog(t *testing.T) {
	var input files
	for i := range 104 {
		input = append(input, file{fmt.Sprint(i), fmt.Sprintf("n\n%d\n", i)})
	}
	store := memory.New()
	must(t, ingest(t, store, input[:103], deltaByItem))
	watched, reads := counting.Wrap(store), make(chan string, 1000)
	watched.Observe = func(method, key string) {
		if method == "Get" && strings.HasPrefix(key, "_delta_log/") {
			reads <- key
		}
	}
	if must(t, ingest(t, watched, input, resume)); len(reads) != 3 {
		t.Errorf("an append read %d objects of the Delta log, want a checkpoint and two commits", len(reads))
	}
	must(t, expireAll(t, store))
	if _, err := store.Stat(t.Context(), commitKey(99)); err == nil || versionIDs(t, store) != "103" {
		t.Errorf("the expiry left the old log, or the versions %s", versionIDs(t, store))
	}
	if damages := damagesOf(t, store); damages != nil {
		t.Errorf("validation found %+v", damages)
	}
}
