package source

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/firecube/firecube/storage/drivers"
)

func zipWith(header zip.FileHeader) string {
	var buffer bytes.Buffer
	writer := zip.NewWriter(&buffer)
	header.Name, header.CompressedSize64 = "a.nc", 4
	must(io.WriteString(must(writer.CreateRaw(&header)), "data"))
	must(0, writer.Close())
	return buffer.String()
}

func TestABadArchiveIsAnItemThatFailsToOpen(t *testing.T) {
	content := noise(2000)
	for name, test := range map[string]struct{ content, want string }{
		"cut.zip":       {zipped("a.nc", content)[:1000], "damaged"},
		"cut.tar":       {tarred("a.nc", content)[:1000], "damaged"},
		"cut.tar.gz":    {gzipped(tarred("a.nc", content))[:1000], "damaged"},
		"cut.nc.gz":     {gzipped(content)[:1000], "damaged"},
		"empty.nc.gz":   {"", "damaged"},
		"checksum.zip":  {zipWith(zip.FileHeader{UncompressedSize64: 4, CRC32: 1}), "checksum"},
		"encrypted.zip": {zipWith(zip.FileHeader{UncompressedSize64: 4, Flags: 1}), "encrypted"},
		"bomb.zip":      {zipWith(zip.FileHeader{UncompressedSize64: 1 << 63}), "limit of 1.0 GiB"},
		"twice.zip":     {zipped("a.nc", "1", "./a.nc", "2"), "two files named a.nc"},
		"deep.zip":      {zipped("2.zip", zipped("3.zip", zipped("4.zip", zipped("a.nc", "a")))), "nested"},
	} {
		s := newSource(t, drivers.Config{})
		items := s.find(t, onDisk(t, tree{name: test.content, "z.nc": "z"}))
		if got := s.read(t, items[0]); len(items) != 2 || !strings.Contains(got, test.want) {
			t.Errorf("%s: %d items, and the first gives %.80q", name, len(items), got)
		}
	}
}

func TestAStreamStopsAtItsLimit(t *testing.T) {
	_, err := io.Copy(io.Discard, &expansion{ctx: t.Context(), stream: strings.NewReader(noise(2048)), limit: 1024})
	if err == nil || !strings.Contains(err.Error(), "limit of 1.0 KiB") {
		t.Errorf("got %v", err)
	}
}

func TestALaterRunListsAnArchiveWithoutExpandingIt(t *testing.T) {
	content := noise(minCachedSize)
	dir, workspace := onDisk(t, tree{"a.tgz": gzipped(tarred("0.nc", "0", "a.nc", content))}), t.TempDir()
	for run, wantExpanded := range []int{1, 0, 1} {
		if run == 2 {
			content = content[1:] + "changed"
			must(0, os.WriteFile(filepath.Join(dir, "a.tgz"), []byte(gzipped(tarred("b.txt", content[:900], "0.nc", "0", "a.nc", content))), 0o666))
		}
		s := New(drivers.Config{}, workspace)
		items := s.find(t, dir)
		if len(s.expanded.files) != wantExpanded || s.read(t, items[1]) != content {
			t.Errorf("run %d expanded %d archives or read a wrong member", run, len(s.expanded.files))
		}
		s.Close()
	}
}

func TestExpandedFilesAreBounded(t *testing.T) {
	var pairs []string
	for i := range 2 * maxIdle {
		pairs = append(pairs, fmt.Sprintf("%04d.nc", i), fmt.Sprint(i))
	}
	s := newSource(t, drivers.Config{})
	items := s.find(t, onDisk(t, tree{"a.zip": zipped(pairs...)}))
	for i, item := range append(items, items...) {
		if got := s.read(t, item); got != fmt.Sprint(i%len(items)) || len(s.expanded.files) > maxIdle {
			t.Fatalf("%s holds %q, with %d files kept", item.Name, got, len(s.expanded.files))
		}
	}
}

func FuzzArchives(f *testing.F) {
	f.Add(zipped("a.nc", "a", "b.SEN3/c", "c"), uint8(0))
	f.Add(tarred("a.nc.gz", gzipped("a"), "b.zip", zipped("b.nc", "b")), uint8(1))
	f.Add(gzipped(tarred("../a.nc", "a")), uint8(2))
	f.Fuzz(func(t *testing.T, content string, kind uint8) {
		s := newSource(t, drivers.Config{})
		for _, item := range s.find(t, onDisk(t, tree{"a.nc" + packings[int(kind)%len(packings)].ending: content})) {
			if path, err := s.Materialize(t.Context(), item); err == nil && !strings.HasPrefix(path, s.workspace) {
				t.Errorf("%s was written to %s", item.URI, path)
			}
		}
	})
}
