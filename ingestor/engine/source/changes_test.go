package source

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/storage"
	"github.com/firecube/firecube/storage/drivers"
	"github.com/firecube/firecube/storage/s3/s3test"
)

// awaitFileTimeAfter returns once new files get a later time, since a file system's clock is coarse.
func awaitFileTimeAfter(t *testing.T, earlier time.Time) {
	probe := filepath.Join(t.TempDir(), "probe")
	for now := earlier; !now.After(earlier); now = must(os.Stat(probe)).ModTime() {
		must(0, os.WriteFile(probe, []byte("probe"), 0o666))
	}
}

func TestAFileSwappedForOneOfItsSizeAndTimeIsNoticed(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("files have no inode change time")
	}
	for _, written := range []string{"a.nc", ".new"} {
		dir := onDisk(t, tree{"a.nc": "old"})
		s := newSource(t, drivers.Config{})
		item := s.find(t, dir)[0]
		s.read(t, item)
		awaitFileTimeAfter(t, item.ModTime)
		path := filepath.Join(dir, written)
		must(0, os.WriteFile(path, []byte("new"), 0o666))
		must(0, os.Chtimes(path, item.ModTime, item.ModTime))
		if written != "a.nc" {
			must(0, os.Rename(path, filepath.Join(dir, "a.nc")))
		}
		if err := s.Unchanged(t.Context(), item); !errors.Is(err, storage.ErrChanged) {
			t.Errorf("through %s: got %v", written, err)
		}
	}
}

func TestMoreFilesCanBeOpenThanThereAreDescriptors(t *testing.T) {
	files := tree{}
	for i := range 20 {
		files[fmt.Sprintf("%02d.nc", i)] = fmt.Sprintf("%02d", i)
		files[fmt.Sprintf("%02d.nc.gz", i+20)] = gzipped(fmt.Sprintf("%02d", i+20))
	}
	dir, s := onDisk(t, files), newSource(t, drivers.Config{})
	s.descriptors.most, s.expanded.mostIdle = 3, 2
	var opened []ingestor.File
	for _, item := range s.find(t, dir) {
		opened = append(opened, must(s.Open(t.Context(), item)))
	}
	must(0, os.WriteFile(filepath.Join(dir, "00.nc"), []byte("other"), 0o666))
	for i, file := range opened {
		got := make([]byte, 2)
		_, err := file.ReadAt(got, 0)
		if i == 0 && !errors.Is(err, storage.ErrChanged) || i > 0 && string(got) != fmt.Sprintf("%02d", i) {
			t.Errorf("file %d gave %q, %v", i, got, err)
		}
		if s.descriptors.open.Len() > 3 || len(s.expanded.files) > 5 {
			t.Fatalf("%d files and %d unpacked ones are open", s.descriptors.open.Len(), len(s.expanded.files))
		}
	}
	for _, file := range opened {
		must(0, file.Close())
	}
}

func TestAGrownFileShowsTheHashThatItHad(t *testing.T) {
	random, content := rand.New(rand.NewPCG(1, 1)), noise(2*hashBlock+100)
	lengths := []int{1, 2, 3, maxHead - 1, maxHead, hashBlock, hashBlock + 1, 2 * hashBlock, len(content)}
	for range 10 {
		lengths = append(lengths, 1+random.IntN(len(content)))
	}
	slices.Sort(lengths)
	s, earlier := newSource(t, drivers.Config{}), Lengths{}
	var want []string
	for _, length := range lengths {
		then := must(s.Content(t.Context(), s.find(t, onDisk(t, tree{"a.nc.gz": gzipped(content[:length])}))[0]))
		earlier[then.Head], want = append(earlier[then.Head], then.Length), append(want, then.Hash)
	}
	got, whole, err := s.HashStarts(t.Context(), s.find(t, onDisk(t, tree{"a.nc": content}))[0], earlier)
	if !slices.Equal(got, want) || !whole || err != nil {
		t.Errorf("got %v, %v, %v; want %v", got, whole, err, want)
	}
}

func TestOnlyWhatGrantsAccessIsLeftOutOfAnIdentity(t *testing.T) {
	identity := func(query string) string {
		address := "https://example.org/obs.csv?" + query
		return urlIdentity(must(drivers.Parse(address)), must(url.Parse(address)), grantsAccess)
	}
	for query, same := range map[string]bool{
		"X-Amz-Date=%d&X-Amz-Credential=c&X-Amz-Signature=s": true,
		"X-Goog-Expires=%d&X-Goog-Signature=s":               true,
		"Expires=%d&AWSAccessKeyId=k&Signature=s":            true,
		"sv=2022&sp=r&st=%d&skoid=o&sig=s":                   true,
		"access_token=%d":                                    true,
		"st=%d":                                              false,
		"sp=%d&token=t":                                      false,
		"pageToken=%d":                                       false,
		"policy=%d":                                          false,
		"st=%d&X-Amz-Signature=s":                            false,
		"versionId=%d&X-Amz-Signature=s":                     false,
	} {
		if got := identity(fmt.Sprintf(query, 1)) == identity(fmt.Sprintf(query, 2)); got != same {
			t.Errorf("%s: one item is %v, want %v", query, got, same)
		}
	}
}

func namesOf(items []ingestor.Item) string {
	var names []string
	for _, item := range items {
		names = append(names, item.Name)
	}
	return strings.Join(names, " ")
}

func TestWhereNoNameMatchesFilesAreKnownByTheirFirstBytes(t *testing.T) {
	files := tree{
		"wrfout_d01": "CDF", "rain.cog": "CDF", "packed.gz": gzipped("CDF"), "README": "text", "empty": "",
		"half.part": "CDF", "a.nc.ovr": "CDF", ".hidden": "CDF", "excluded": "CDF",
	}
	find := func() string {
		return namesOf(must(newSource(t, drivers.Config{}).Discover(t.Context(), Query{
			Inputs: []string{onDisk(t, files)}, Filters: []string{"!excluded"}, Extensions: []string{".nc"},
			Recognize: func(head []byte) bool { return string(head) == "CDF" },
		})))
	}
	if got := find(); got != "packed rain.cog wrfout_d01" {
		t.Errorf("found %s", got)
	}
	files["named.nc"] = "CDF"
	if got := find(); got != "named.nc" {
		t.Errorf("beside a fitting name, found %s", got)
	}
}

func TestSidecarsAreFoundHoweverTheirFileIs(t *testing.T) {
	files := tree{"a.tif": "a", "a.tif.aux.xml": "aux", "a.tfw": "world", "b.tfw": "another's"}
	dir, config := onDisk(t, files), s3test.Start(t, nil)
	inBucket(t, config, "s3://bucket", files)
	archive := onDisk(t, tree{"all.zip": zipped("a.tif", "a", "a.tif.aux.xml", "aux", "a.tfw", "world")})
	sidecars := func(name string) []string {
		return []string{name + ".aux.xml", strings.TrimSuffix(name, ".tif") + ".tfw"}
	}
	for _, input := range []string{dir, dir + "/*.tif", dir + "/a.tif", archive, "s3://bucket/*.tif", "s3://bucket/a.tif"} {
		query := Query{Inputs: []string{input}, Filters: []string{"!*.xml"}, Extensions: []string{".tif"}, Sidecars: sidecars}
		items := must(newSource(t, config).Discover(t.Context(), query))
		if len(items) != 1 || namesOf(items[0].Sidecars) != "a.tif.aux.xml a.tfw" {
			t.Errorf("%s gave %+v", input, items)
		}
	}
}

func TestWhatWasSeenIsHeldUntilItGoesOrIsOverwritten(t *testing.T) {
	config := s3test.Start(t, nil)
	now := tree{"same": "rows", "grown": "rows and more", "overwritten": "other rows", "folder/member": "rows"}
	inBucket(t, config, "s3://bucket", now)
	s := newSource(t, config)
	hash := must(s.Hash(t.Context(), s.find(t, onDisk(t, tree{"a.nc": "rows"}))[0]))
	for _, root := range []string{"s3://bucket", "file://" + onDisk(t, now)} {
		for name, want := range map[string]bool{"same": true, "grown": true, "folder": true, "overwritten": false, "gone": false} {
			seen := ingestor.Item{URI: root + "/" + name, Size: 4, ModTime: time.Unix(1, 0)}
			if got := must(s.Holds(t.Context(), seen, hash)); got != want {
				t.Errorf("%s: held is %v, want %v", seen.URI, got, want)
			}
		}
	}
}
