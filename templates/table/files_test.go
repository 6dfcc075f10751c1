package table_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/engine"
	"github.com/firecube/firecube/ingestor/host"
	"github.com/firecube/firecube/products/csv"
	"github.com/firecube/firecube/storage"
	"github.com/firecube/firecube/storage/faulty"
	"github.com/firecube/firecube/storage/memory"
)

// folder is real CSV files, and the table that they go into.
type folder struct {
	*testing.T
	dir   string
	store storage.Store
	// clock gives each write a time of its own, long ago.
	clock int64
	hooks []*host.Abilities
}

func newFolder(t *testing.T) *folder { return &folder{T: t, dir: t.TempDir(), store: memory.New()} }

// numbered returns a file whose rows have these numbers.
func numbered(numbers ...int) string {
	text := "station,n\n"
	for _, n := range numbers {
		text += fmt.Sprintf("x,%d\n", n)
	}
	return text
}

func (f *folder) path(name string) string { return filepath.Join(f.dir, name) }

// write compresses the text if the name says so.
func (f *folder) write(name, text string) {
	f.Helper()
	if strings.HasSuffix(name, ".gz") {
		var packed bytes.Buffer
		compressor := gzip.NewWriter(&packed)
		_, _ = compressor.Write([]byte(text))
		must(f, compressor.Close())
		text = packed.String()
	}
	must(f, os.MkdirAll(filepath.Dir(f.path(name)), 0o777))
	must(f, os.WriteFile(f.path(name), []byte(text), 0o666))
	f.clock++
	must(f, os.Chtimes(f.path(name), time.Unix(f.clock, 0), time.Unix(f.clock, 0)))
}

func (f *folder) move(from, to string) {
	f.Helper()
	must(f, os.MkdirAll(filepath.Dir(f.path(to)), 0o777))
	must(f, os.Rename(f.path(from), f.path(to)))
}

func (f *folder) remove(name string) { must(f, os.Remove(f.path(name))) }

// resume ingests the inputs, or else the whole folder.
func (f *folder) resume(values options, inputs ...string) error {
	product := new(csv.Product)
	must(f, host.DecodeOptions("csv", nil, product))
	r := request(f, f.store, product, values)
	r.Plugin, _ = ingestor.Lookup("csv")
	r.Options.Resume, r.Inputs, r.Hooks = true, inputs, f.hooks
	if len(inputs) == 0 {
		r.Inputs = []string{f.dir}
	}
	_, err := engine.Ingest(f.Context(), r)
	return err
}

func (f *folder) wantNumbers(want ...int) {
	f.Helper()
	var got []int
	for _, row := range look(f, f.store).rows {
		n, _ := strconv.Atoi(row["n"])
		got = append(got, n)
	}
	if slices.Sort(got); !slices.Equal(got, want) {
		f.Fatalf("the table holds %v, want %v", got, want)
	}
}

// resumeTo resumes twice, since the second must find nothing new.
func (f *folder) resumeTo(want ...int) {
	f.Helper()
	for range 2 {
		must(f, f.resume(nil))
		f.wantNumbers(want...)
	}
}

// What may become of obs.csv, which holds the rows 1 and 2.
var fates = map[string]struct {
	happen func(*folder)
	want   []int
}{
	"grown": {func(f *folder) { f.write("obs.csv", numbered(1, 2, 3)) }, []int{1, 2, 3}},
	"grown and gzipped": {func(f *folder) {
		f.write("obs.csv.gz", numbered(1, 2, 3))
		f.remove("obs.csv")
	}, []int{1, 2, 3}},
	"grown beside its old archive": {func(f *folder) {
		f.write("obs.csv.gz", numbered(1, 2))
		f.write("obs.csv", numbered(1, 2, 3))
	}, []int{1, 2, 3}},
	"grown and moved": {func(f *folder) {
		f.write("obs.csv", numbered(1, 2, 3))
		f.move("obs.csv", "done/january.csv")
	}, []int{1, 2, 3}},
	"grown and rotated": {func(f *folder) {
		f.write("obs.1.csv", numbered(1, 2, 3))
		f.write("obs.csv", numbered(4))
	}, []int{1, 2, 3, 4}},
	"rotated and gzipped": {func(f *folder) {
		f.write("obs.csv.1.gz", numbered(1, 2))
		f.write("obs.csv", numbered())
	}, []int{1, 2}},
	"renamed":            {func(f *folder) { f.move("obs.csv", "january.csv") }, []int{1, 2}},
	"gzipped and kept":   {func(f *folder) { f.write("obs.csv.gz", numbered(1, 2)) }, []int{1, 2}},
	"equal to another":   {func(f *folder) { f.write("next/obs.csv", numbered(1, 2)) }, []int{1, 1, 2, 2}},
	"begun by another":   {func(f *folder) { f.write("next.csv", numbered(1, 2, 3)) }, []int{1, 1, 2, 2, 3}},
	"cleared away":       {func(f *folder) { f.remove("obs.csv") }, []int{1, 2}},
	"followed by others": {func(f *folder) { f.remove("obs.csv"); f.write("next.csv", numbered(3)) }, []int{1, 2, 3}},
}

func TestEveryRowOfAFileIsStoredOnceWhateverBecomesOfIt(t *testing.T) {
	for name, fate := range fates {
		t.Run(name, func(t *testing.T) {
			f := newFolder(t)
			f.write("obs.csv", numbered(1, 2))
			f.resumeTo(1, 2)
			fate.happen(f)
			f.resumeTo(fate.want...)
		})
	}
}

func TestNoFaultLosesTrackOfARotatedFile(t *testing.T) {
	f, base := newFolder(t), memory.New()
	f.store = base
	f.write("obs.csv", numbered(1, 2))
	f.resumeTo(1, 2)
	fate := fates["grown and rotated"]
	fate.happen(f)
	undisturbed := faulty.Wrap(base.Clone(), faulty.Plan{})
	f.store = undisturbed
	must(t, f.resume(nil))
	for plan := range undisturbed.Sweep(faulty.Faults...) {
		store := base.Clone()
		f.store = faulty.Wrap(store, plan)
		_ = f.resume(nil)
		f.store = store
		f.resumeTo(fate.want...)
	}
}

// A logger appends to obs.csv. Now and then it rotates three files,
// compresses the older ones and overwrites the oldest.
func TestAnyHistoryOfALogGivesEachRowOnce(t *testing.T) {
	for seed := range uint64(25) {
		random, f := rand.New(rand.NewPCG(seed, 2)), newFolder(t)
		names := []string{"obs.csv", "obs.1.csv", []string{"obs.2.csv", "obs.2.csv.gz"}[seed%2]}
		logs, all := [][]int{nil}, []int(nil)
		for range 12 {
			for range random.IntN(3) {
				all = append(all, len(all))
				logs[0] = append(logs[0], len(all)-1)
			}
			if random.IntN(3) == 0 && len(logs[0]) > 0 {
				logs = append([][]int{nil}, logs[:min(len(logs), 2)]...)
			}
			for i, rows := range logs {
				f.write(names[i], numbered(rows...))
			}
			f.resumeTo(all...)
		}
	}
}

func TestAFileWithNoRowsIsContinuedByNoOther(t *testing.T) {
	f := newFolder(t)
	f.write("quiet.csv", numbered())
	f.resumeTo()
	f.move("quiet.csv", ".away")
	f.write("busy.csv", numbered(1))
	f.resumeTo(1)
	f.move(".away", "quiet.csv")
	f.write("quiet.csv", numbered(2))
	f.resumeTo(1, 2)
}

func TestEqualFilesInTwoFoldersAreTwoItems(t *testing.T) {
	for _, values := range []options{nil, {"identical_files": "skip"}} {
		together, apart := newFolder(t), newFolder(t)
		for _, day := range []string{"2024-01-01", "2024-01-03"} {
			together.write(day+"/counts.csv", numbered(0))
			apart.write(day+"/counts.csv", numbered(0))
			must(t, apart.resume(values, apart.path(day)))
		}
		must(t, together.resume(values))
		want := []int{0, 0}
		if values != nil {
			want = want[:1]
		}
		together.resumeTo(want...)
		apart.resumeTo(want...)

		must(t, os.Symlink(apart.dir, apart.dir+"-link"))
		must(t, apart.resume(nil, apart.dir+"-link"))
		apart.wantNumbers(want...)
	}
}

func TestTheAdviceForAnOverwrittenFileLosesNothingElse(t *testing.T) {
	f := newFolder(t)
	f.write("latest.csv", numbered(1, 2))
	f.write("other.csv", numbered(9))
	f.resumeTo(1, 2, 9)

	f.write("latest.csv", numbered(1, 3))
	wantError(t, f.resume(nil), "if it is a correction, --resume --on-overlap replace")
	must(t, f.resume(options{"on_overlap": "replace"}))
	f.resumeTo(1, 3, 9)

	f.write("latest.csv", numbered(4))
	wantError(t, f.resume(nil), "give it another name")
	f.move("latest.csv", "tuesday.csv")
	f.resumeTo(1, 3, 4, 9)
}

func TestAFileThatWasCutAnywhereIsMendedWhenItGrows(t *testing.T) {
	const first = "at,n,v\n2024-01-01 00:00:00,1,1.5\n"
	for _, second := range []string{"at,n,v\n2024-01-02 00:00:00,2,-1024.25e-3\n", "v,n,at\n2.5,2,2024-01-02 06:30:00\n"} {
		clean := newFolder(t)
		clean.write("a.csv", first)
		clean.write("b.csv", second)
		must(t, clean.resume(nil))
		want := look(t, clean.store)
		for cut := range len(second) {
			f := newFolder(t)
			f.write("a.csv", first)
			f.write("b.csv", second[:cut])
			_ = f.resume(nil) // a row with too few fields is a bad item
			f.write("b.csv", second)
			must(t, f.resume(nil))
			if got := wantRows(t, f.store, want.lines()...); got.types() != want.types() {
				t.Errorf("after %q the columns are %s", second[:cut], got.types())
			}
		}
	}
}

func TestAValueThatOnlySeemsCutIsTakenWithALineBreak(t *testing.T) {
	f := newFolder(t)
	f.write("a.csv", numbered(1))
	f.write("b.csv", numbered()+"x,2e")
	f.write("c.csv", numbered(3))
	must(t, f.resume(nil))
	wantRows(t, f.store, "n=1 station=x", "n=3 station=x")
	f.write("b.csv", numbered()+"x,2e\n")
	must(t, f.resume(nil))
	wantRows(t, f.store, "n=1 station=x", "n=3 station=x", "n=2e station=x")
}

func TestAFileThatIsBeingCopiedWaitsAndKeepsNoOtherWaiting(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux tells whether a file is open for writing")
	}
	f := newFolder(t)
	must(t, os.WriteFile(f.path("finished.csv"), []byte(numbered(1)+"x,2"), 0o666))
	copying, err := os.Create(f.path("copying.csv"))
	must(t, err)
	_, err = copying.WriteString(numbered(3) + "x,102")
	must(t, err)
	must(t, f.resume(nil))
	f.wantNumbers(1, 2)

	// A logger never closes its file, but its lines are whole.
	_, err = copying.WriteString("4\n")
	must(t, err)
	must(t, f.resume(nil))
	f.wantNumbers(1, 2, 3, 1024)
	must(t, copying.Close())
}

// beforeBatch is a hook that acts once the files have been discovered.
type beforeBatch func()

func (act beforeBatch) Hook(_ ingestor.Context, event ingestor.Event) ([]ingestor.Item, error) {
	if event.Stage == ingestor.BeforeBatch {
		act()
	}
	return event.Items, nil
}

func TestAFileThatGrowsDuringARunWaits(t *testing.T) {
	f := newFolder(t)
	f.write("a.csv", numbered(1))
	f.write("b.csv", numbered(2))
	f.hooks = []*host.Abilities{host.AbilitiesOf(beforeBatch(func() { f.write("a.csv", numbered(1)+"x,3") }))}
	must(t, f.resume(nil))
	f.wantNumbers(2)
	f.hooks = nil
	f.write("a.csv", numbered(1, 30))
	f.resumeTo(1, 2, 30)
}

func TestURLsAreToldApartByAllButTheirSignatures(t *testing.T) {
	pages := map[string]int{"st=NY": 1, "st=CA": 2, "pageToken=1": 3, "pageToken=2": 3, "token=a": 4, "token=b": 5}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		page, _, _ := strings.Cut(r.URL.RawQuery, "&")
		http.ServeContent(w, r, "", time.Unix(1e9, 0), strings.NewReader(numbered(pages[page])))
	}))
	defer server.Close()
	f, address := newFolder(t), server.URL+"/obs.csv?"
	for _, query := range []string{"st=NY", "st=CA", "pageToken=1", "pageToken=2", "st=NY&api_key=new"} {
		must(t, f.resume(nil, address+query))
	}
	f.wantNumbers(1, 2, 3, 3)
	must(t, f.resume(nil, address+"token=a", address+"token=b"))
	must(t, f.resume(nil, address+"token=b"))
	must(t, f.resume(nil, address+"token=a", address+"token=b"))
	f.wantNumbers(1, 2, 3, 3, 4, 5)
}

func TestTheAdviceForAnArchivePastTheLimitsWorks(t *testing.T) {
	f, name, content := newFolder(t), "obs.csv", []byte(numbered(1))
	for range 4 {
		name += ".gz"
		f.write(name, string(content))
		var err error
		content, err = os.ReadFile(f.path(name))
		must(t, err)
		f.move(name, "."+name)
	}
	f.move("."+name, name)
	wantError(t, f.resume(nil), "unpack it, and move the archive out of the inputs")
	f.move(".obs.csv.gz", "obs.csv.gz")
	f.remove(name)
	f.resumeTo(1)
}
