package table_test

import (
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/engine"
	"github.com/firecube/firecube/products/geotiff"
	"github.com/firecube/firecube/storage/local"
)

// storedByFormat1 loads a table of make_identities.sh, as if its inputs were in the folder or on the server.
func storedByFormat1(t *testing.T, name, server string) *folder {
	f, stored := newFolder(t), os.DirFS("../../testdata/stored/format1-identities/"+name)
	places := strings.NewReplacer("file:///srv", local.URI(f.dir), "http://127.0.0.1:8000", server)
	must(t, fs.WalkDir(stored, ".", func(key string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := fs.ReadFile(stored, key)
		if must(t, err); strings.HasSuffix(key, ".json") {
			data = []byte(places.Replace(string(data)))
		}
		return f.store.Put(t.Context(), key, data)
	}))
	return f
}

func TestACopyThatFormat1PassedOverIsLeftToTheUser(t *testing.T) {
	const counts = "lon,lat,n\n8.5,47.5,1\n"
	for choice, want := range map[string][]int{"skip": {1}, "keep": {1, 1}} {
		f := storedByFormat1(t, "copies.parquet", "")
		f.write("monday/counts.csv", counts)
		f.write("tuesday/counts.csv", counts)
		wantError(t, f.resume(nil), "an earlier version passed over such files", "--identical-files "+choice)
		must(t, f.resume(options{"identical_files": choice}))
		f.resumeTo(want...)
	}
}

func TestATableOfFormat1GrowsAndKeepsItsColumns(t *testing.T) {
	f := storedByFormat1(t, "copies.parquet", "")
	before := look(t, f.store).types()
	f.write("done/counts.csv.gz", "lon,lat,n\n8.5,47.5,1\n9.5,48.5,2\n")
	must(t, f.resume(options{"geometry": "lon,lat"}))
	f.resumeTo(1, 2)
	if after := look(t, f.store).types(); after != before || damagesOf(t, f.store) != nil {
		t.Errorf("the columns were %s, and are %s", before, after)
	}
}

func TestAURLOfFormat1IsNotStoredAgainUnderItsNewIdentity(t *testing.T) {
	pages := map[string]int{"NY": 1, "CA": 2}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		http.ServeContent(w, r, "", time.Unix(1e9, 0), strings.NewReader(numbered(pages[r.FormValue("st")])))
	}))
	defer server.Close()
	newYork, california := server.URL+"/obs.csv?st=NY", server.URL+"/obs.csv?st=CA"

	f := storedByFormat1(t, "pages.parquet", server.URL)
	wantError(t, f.resume(nil, california), "also name the URL that was ingested")
	must(t, f.resume(nil, california, newYork))
	must(t, f.resume(nil, newYork))
	f.wantNumbers(1, 2)

	f, pages["NY"] = storedByFormat1(t, "pages.parquet", server.URL), 3
	must(t, f.resume(options{"on_overlap": "replace"}, newYork))
	f.wantNumbers(3)
}

func TestASidecarThatFormat1ReadIsNoChange(t *testing.T) {
	scene, err := os.ReadFile("../../testdata/samples/geotiff/layouts/plain.tif")
	must(t, err)
	f := storedByFormat1(t, "scenes.parquet", "")
	f.write("scenes/20240131.tif", string(scene))
	f.write("scenes/20240131.tif.aux.xml", "<PAMDataset/>\n")
	r := request(t, f.store, new(geotiff.Product), options{"resume_existing": true})
	r.Plugin, _ = ingestor.Lookup("geotiff")
	r.Inputs = []string{f.dir}
	result, err := engine.Ingest(t.Context(), r)
	if must(t, err); result.Skipped != 1 {
		t.Errorf("skipped %d items, want the one", result.Skipped)
	}
	f.write("scenes/20240131.tif.aux.xml", "<PAMDataset><SRS>EPSG:3857</SRS></PAMDataset>\n")
	_, err = engine.Ingest(t.Context(), r)
	wantError(t, err, "it has changed")
}
