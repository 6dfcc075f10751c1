package source

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/storage"
	"github.com/firecube/firecube/storage/drivers"
	"github.com/firecube/firecube/storage/local"
	"github.com/firecube/firecube/storage/s3/s3test"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// zipped and tarred take names and contents in turn.
func zipped(pairs ...string) string {
	var buffer bytes.Buffer
	writer := zip.NewWriter(&buffer)
	for pair := range slices.Chunk(pairs, 2) {
		must(io.WriteString(must(writer.Create(pair[0])), pair[1]))
	}
	must(0, writer.Close())
	return buffer.String()
}

func tarred(pairs ...string) string {
	var buffer bytes.Buffer
	writer := tar.NewWriter(&buffer)
	for pair := range slices.Chunk(pairs, 2) {
		must(0, writer.WriteHeader(&tar.Header{Name: pair[0], Size: int64(len(pair[1]))}))
		must(io.WriteString(writer, pair[1]))
	}
	must(0, writer.Close())
	return buffer.String()
}

func gzipped(content string) string {
	var buffer bytes.Buffer
	writer := gzip.NewWriter(&buffer)
	must(io.WriteString(writer, content))
	must(0, writer.Close())
	return buffer.String()
}

func noise(size int) string {
	data := make([]byte, size)
	must(rand.NewChaCha8([32]byte{}).Read(data))
	return string(data)
}

type tree = map[string]string

func onDisk(t testing.TB, files tree) string {
	dir := t.TempDir()
	for name, content := range files {
		must(0, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o777))
		must(0, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o666))
	}
	return dir
}

func inBucket(t *testing.T, config drivers.Config, root string, files tree) {
	store := must(drivers.Open(t.Context(), root, config))
	for name, content := range files {
		must(0, store.Put(t.Context(), name, []byte(content)))
	}
}

func newSource(t testing.TB, config drivers.Config) *Source {
	s := New(config, t.TempDir())
	t.Cleanup(func() { s.Close() })
	return s
}

func (s *Source) find(t testing.TB, inputs ...string) []ingestor.Item {
	return must(s.Discover(t.Context(), Query{Inputs: inputs, Extensions: []string{".nc"}, Folders: []string{".sen3"}}))
}

// read returns an item's content, its members' names and contents, or its error.
func (s *Source) read(t testing.TB, item ingestor.Item) string {
	if len(item.Members) > 0 {
		var members []string
		for _, member := range item.Members {
			members = append(members, member.Name+":"+s.read(t, member))
		}
		return item.Name + "{" + strings.Join(members, " ") + "}"
	}
	file, err := s.Open(t.Context(), item)
	if err != nil {
		return err.Error()
	}
	defer file.Close()
	data, err := io.ReadAll(whole(file))
	if err != nil {
		return err.Error()
	}
	return string(data)
}

func TestDiscoveryIsTheSameOnDiskAndInABucket(t *testing.T) {
	files := tree{
		"plain/a.nc": "a", "plain/B.NC": "B", "plain/2024/c 1%20.nc": "c", "plain/old/d.nc": "d", "plain/e.dat": "e", "plain/README": "r",
		"plain/.f.nc": "f", "plain/.git/g.nc": "g", "plain/cube/h.nc": "h",
		"suffix/a.nc.f000": "f000", "suffix/b.nc.0p25.anl": "anl", "suffix/a.nc.md5": "", "suffix/a.nc.sha256": "", "suffix/a.nc.idx": "", "suffix/a.nc.h5": "",
		"packed/a.zip":    zipped("x/1.nc", "1", "notes.txt", "n", "__MACOSX/x/._1.nc", "", "../../2.nc", "2"),
		"packed/b.TGZ":    gzipped(tarred("./3.nc", "stale", "4.nc.gz", gzipped("4"), "./3.nc", "3")),
		"packed/c.nc.gz":  gzipped("5"),
		"packed/d.tar":    tarred("inner.zip", zipped("6.nc", "6")),
		"packed/e.dat.gz": gzipped("7"),
		"s3/A.SEN3/f.csv": "a", "s3/A.SEN3/sub/g.nc": "g", "s3/A.SEN3/.DS_Store": "", "s3/loose.txt": "",
		"s3/B.SEN3.zip": zipped("B.SEN3/f.csv", "b"),
		"s3/C.SEN3.zip": zipped("f.csv", "c"),
		"s3/order.zip":  zipped("D.SEN3/f.csv", "d", "E.SEN3.zip", zipped("E.SEN3/f.csv", "e")),
		"twins/a.nc":    "a", "twins/a.nc.gz": gzipped("a"), "twins/b.nc": "b", "twins/b.nc.gz": gzipped("other"),
		"twins/c/c.nc": "c", "twins/c.zip": zipped("c.nc", "c"), "twins/D.SEN3/f": "d", "twins/D.SEN3.zip": zipped("D.SEN3/f", "d"),
		"zarr/v2/.zgroup": "g", "zarr/v2/t/.zarray": "t", "zarr/v3.zip": zipped("zarr.json", "j"), "zarr/v2/.firecube/log": "",
	}
	config := s3test.Start(t, nil)
	inBucket(t, config, "s3://bucket/in", files)
	nc, sen3, zarr := Query{Extensions: []string{".nc"}}, Query{Folders: []string{".sen3"}}, Query{Folders: []string{".zarr"}}
	for _, root := range []string{onDisk(t, files), "s3://bucket/in"} {
		for name, test := range map[string]struct {
			query                 Query
			inputs, filters, want string
		}{
			"recursive, any case, no hidden file or target": {nc, "plain", "", "c B a d"},
			"inputs that overlap":                           {nc, "plain/old plain/old/ plain/old/d.nc", "", "d"},
			"files named outright":                          {nc, "plain/README plain/.f.nc packed/e.dat.gz", "", "7 f r"},
			"a product with no extensions":                  {Query{}, "plain", "!*.nc", "r e"},
			"a glob keeps to the extensions":                {nc, "plain/[aeRo]*", "", "a d"},
			"a glob that spells out an ending":              {nc, "plain/*.dat", "", "e"},
			"a deep glob":                                   {nc, "p*n/**/{c*,d}.nc", "", "c d"},
			"a glob with no match":                          {nc, "plain/*.tif", "", ""},
			"filters narrow":                                {nc, "plain", "2024 b*", "c B"},
			"a filter that spells out an ending":            {nc, "plain packed", "*.dat", "7 e"},
			"exclusions win":                                {nc, "plain", `["*.nc","!old/"] !A.*`, "c B"},
			"numbers after the extension":                   {nc, "suffix", "", "f000 anl"},
			"archives":                                      {nc, "packed", "", "2 1 3 4 5 6"},
			"filters on archives and members":               {nc, "packed", "*.zip !x/*", "2 6"},
			"folders, unpacked or zipped":                   {sen3, "s3", "!D*", "A.SEN3{f.csv:a sub/g.nc:g} B.SEN3{f.csv:b} C.SEN3{f.csv:c} E.SEN3{f.csv:e}"},
			"an archive beside its unpacked files":          {nc, "twins", "", "a b other c"},
			"a folder beside its zip":                       {sen3, "twins", "", "D.SEN3{f:d}"},
			"a folder named outright":                       {sen3, "s3/A.SEN3/", "", "A.SEN3{f.csv:a sub/g.nc:g}"},
			"Zarr stores of any name":                       {zarr, "zarr/v2 zarr", "", "v2{.zgroup:g t/.zarray:t} v3{zarr.json:j}"},
		} {
			s, query := newSource(t, config), test.query
			query.Exclude, query.Filters = root+"/plain/cube", strings.Fields(test.filters)
			for input := range strings.FieldsSeq(test.inputs) {
				query.Inputs = append(query.Inputs, root+"/"+input)
			}
			var got []string
			for _, item := range must(s.Discover(t.Context(), query)) {
				got = append(got, s.read(t, item))
				must(0, s.Unchanged(t.Context(), item))
			}
			if diff := cmp.Diff(test.want, strings.Join(got, " ")); diff != "" {
				t.Errorf("%s, in %s: %s", name, root, diff)
			}
		}
		for _, input := range []string{"/absent", "/plain/a.n"} {
			if _, err := newSource(t, config).Discover(t.Context(), Query{Inputs: []string{root + input}}); !errors.Is(err, storage.ErrNotFound) {
				t.Errorf("%s in %s: %v", input, root, err)
			}
		}
	}
}

func TestLinksAreFollowedAndCountOnce(t *testing.T) {
	dir := onDisk(t, tree{"in [1]/z.nc": "z", "elsewhere/y.nc": "y", "cube/x.nc": "x"})
	in := filepath.Join(dir, "in [1]")
	for link, target := range map[string]string{"latest.nc": "z.nc", "loop": ".", "more": "../elsewhere", "out": "../cube", "broken.nc": "absent"} {
		if err := os.Symlink(target, filepath.Join(in, link)); err != nil {
			t.Skip(err)
		}
	}
	var got []string
	for _, item := range must(newSource(t, drivers.Config{}).Discover(t.Context(), Query{Inputs: []string{in}, Exclude: filepath.Join(dir, "cube")})) {
		got = append(got, strings.TrimPrefix(item.URI, local.URI(in)))
	}
	if diff := cmp.Diff([]string{"/broken.nc", "/more/y.nc", "/z.nc"}, got); diff != "" {
		t.Error(diff)
	}
}

func TestAChangeAfterDiscoveryIsNoticed(t *testing.T) {
	dir := onDisk(t, tree{"a.nc": "a", "b.zip": zipped("b.nc", "b"), "c.SEN3/c": "c"})
	s := newSource(t, drivers.Config{})
	for i, item := range s.find(t, dir) {
		must(0, os.Chtimes(filepath.Join(dir, []string{"a.nc", "b.zip", "c.SEN3/c"}[i]), time.Time{}, time.Unix(1, 0)))
		if err := s.Unchanged(t.Context(), item); !errors.Is(err, storage.ErrChanged) {
			t.Errorf("%s: %v", item.Name, err)
		}
	}
}

func TestTheHashFollowsTheContentAlone(t *testing.T) {
	content := noise(hashBlock + 5)
	files := tree{"a.nc": content, "b.nc.gz": gzipped(content), "c.zip": zipped("c.nc", content), "d.nc": content[:len(content)-1] + "x"}
	config := s3test.Start(t, nil)
	inBucket(t, config, "s3://bucket", files)
	s, counts := newSource(t, config), map[string]int{}
	for _, item := range s.find(t, onDisk(t, files), "s3://bucket") {
		counts[must(s.Hash(t.Context(), item))]++
	}
	// The value is recorded in products, so it may never change.
	if len(counts) != 2 || counts["6fdd5e4d6ac51cd5013de2ac3c7e7616"] != 6 {
		t.Errorf("got %v", counts)
	}
}

func TestMaterializeCopiesOnlyWhatItMustAndCleansUp(t *testing.T) {
	dir := onDisk(t, tree{"a.nc": "a", "b.zip": zipped("../../b.nc", "b"), "c.SEN3.zip": zipped("/sub/../../c", "c")})
	s := newSource(t, drivers.Config{})
	var paths []string
	for _, item := range s.find(t, dir) {
		paths = append(paths, must(s.Materialize(t.Context(), item)))
	}
	paths[2] = filepath.Join(paths[2], "c")
	for i, path := range paths {
		if string(must(os.ReadFile(path))) != "abc"[i:i+1] || strings.HasPrefix(path, s.workspace) != (i > 0) {
			t.Errorf("item %d is at %s", i, path)
		}
	}
	s.Release()
	for i, path := range paths {
		if _, err := os.Stat(path); (err == nil) != (i == 0) {
			t.Errorf("after Release, %s: %v", path, err)
		}
	}
	if must(0, s.Close()); len(must(os.ReadDir(s.workspace))) != 0 {
		t.Error("Close left files in the workspace")
	}
}
