package hdf5

import (
	"bytes"
	"math"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/products/formats/rawdata"
	"github.com/firecube/firecube/storage/codec"
)

// The samples' generator, make_formats.py, says what they hold.
const (
	samples    = "../../../testdata/samples/formats"
	sampleFill = 111
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func readSample(t *testing.T, name string) []byte {
	content, err := os.ReadFile(filepath.Join(samples, name))
	check(t, err)
	return content
}

// openSample returns a file's root, and its datasets by path.
func openSample(t *testing.T, content []byte) (*Group, map[string]*Dataset) {
	return openFile(t, rawdata.InMemory(content))
}

// openStreamed takes every chunk for a huge one.
func openStreamed(t *testing.T, content []byte) (*Group, map[string]*Dataset) {
	source := rawdata.InMemory(content)
	source.Scratch = &rawdata.Scratch{Folder: t.TempDir(), Threshold: 1}
	t.Cleanup(func() { check(t, source.Scratch.Close()) })
	return openFile(t, source)
}

func openFile(t *testing.T, source rawdata.File) (*Group, map[string]*Dataset) {
	root, err := Open(source)
	check(t, err)
	datasets := map[string]*Dataset{}
	var collect func(at string, group *Group)
	collect = func(at string, group *Group) {
		for _, d := range group.Datasets {
			datasets[path.Join(at, d.Name)] = d
		}
		for _, child := range group.Groups {
			collect(path.Join(at, child.Name), child)
		}
	}
	collect("", root)
	return root, datasets
}

func readRegion(t *testing.T, d *Dataset, region ingestor.Region) []byte {
	raw := bytes.Repeat([]byte{0xaa}, region.Len()*d.Type.Size())
	check(t, d.Read(region, raw))
	return raw
}

func numbersOf(t *testing.T, d *Dataset) []float64 {
	whole := ingestor.Whole(d.Shape)
	if d.Type != ingestor.String {
		return cf.Numbers(ingestor.Attrs{"": rawdata.Numbers(d.Type, readRegion(t, d, whole))}, "")
	}
	texts, numbers := make([]string, whole.Len()), make([]float64, whole.Len())
	check(t, d.ReadText(whole, texts))
	for i, text := range texts {
		var err error
		numbers[i], err = strconv.ParseFloat(text, 64)
		check(t, err)
	}
	return numbers
}

func TestEveryStructureYieldsItsValues(t *testing.T) {
	for name, count := range map[string]int{
		"layouts_earliest.h5": 11, "layouts_latest.h5": 11, "filters_latest.h5": 9, "plugins_latest.h5": 4,
		"types_earliest.h5": 10, "types_latest.h5": 10, "links_earliest.h5": 14, "links_latest.h5": 14, "shared_messages.h5": 25,
	} {
		_, datasets := openSample(t, readSample(t, name))
		if len(datasets) != count {
			t.Errorf("%s has %d datasets, want %d", name, len(datasets), count)
		}
		for at, d := range datasets {
			t.Run(name+"/"+at, func(t *testing.T) {
				checkValues(t, d)
				if whole := ingestor.Whole(d.Shape); d.Type != ingestor.String && whole.Len() > 2 {
					checkPart(t, d, whole)
				}
			})
		}
	}
}

func TestHugeChunksYieldTheSameValues(t *testing.T) {
	streamed := 0
	for _, name := range []string{"layouts_latest.h5", "filters_latest.h5", "plugins_latest.h5"} {
		_, datasets := openStreamed(t, readSample(t, name))
		for at, d := range datasets {
			if d.Streamed && d.isFiltered() {
				streamed++
			}
			t.Run(name+"/"+at, func(t *testing.T) {
				checkValues(t, d)
				if whole := ingestor.Whole(d.Shape); whole.Len() > 2 {
					checkPart(t, d, whole)
				}
			})
		}
	}
	if streamed < 7 {
		t.Errorf("only %d datasets were streamed", streamed)
	}
}

func checkValues(t *testing.T, d *Dataset) {
	values, length := numbersOf(t, d), ingestor.Whole(d.Shape).Len()
	unwritten, _ := cf.Number(d.Attrs, "unwritten")
	for i := range length {
		if value := values[i*len(values)/length]; value == sampleFill { // a complex number has two
			unwritten--
		} else if value != float64(i*7%101) {
			t.Fatalf("element %d is %v", i, value)
		}
	}
	if unwritten != 0 {
		t.Errorf("%v fill values are missing", unwritten)
	}
}

func checkPart(t *testing.T, d *Dataset, whole ingestor.Region) {
	part := ingestor.Whole(d.Shape)
	for dim, size := range d.Shape {
		part.Start[dim], part.Shape[dim] = size/3, (size+1)/2
	}
	want := make([]byte, part.Len()*d.Type.Size())
	ingestor.CopyRegion(want, part, readRegion(t, d, whole), whole, d.Type.Size())
	if !bytes.Equal(readRegion(t, d, part), want) {
		t.Errorf("region %v differs from the whole", part)
	}
}

func TestAttributesKeepTheirTypes(t *testing.T) {
	want := ingestor.Attrs{
		"text": "grüße", "fixed": "abc", "texts": []string{"a", "bc"}, "one": int16(3), "half": float32(-1.5),
		"several": []float32{1.5, 2}, "flag": true, "nothing": "", "record": map[string]any{"n": int8(1), "x": 2.5},
	}
	for _, name := range []string{"types_earliest.h5", "types_latest.h5", "shared_messages.h5"} {
		root, _ := openSample(t, readSample(t, name))
		if diff := cmp.Diff(want, root.Attrs); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestDenseGroupsKeepTheirOrderAndAttributes(t *testing.T) {
	root, _ := openSample(t, readSample(t, "links_latest.h5"))
	dense := root.Groups[1]
	huge, _ := dense.Attrs["huge"].([]int16)
	if dense.Datasets[0].Name != "link_9" || dense.Attrs["attribute_4"] != int64(4) || len(huge) != 2100 || huge[2099] != 2099*7%101 {
		t.Errorf("got %s first, with %d attributes", dense.Datasets[0].Name, len(dense.Attrs))
	}
}

func TestWhatCannotBeReadIsNamed(t *testing.T) {
	_, datasets := openSample(t, readSample(t, "unsupported_latest.h5"))
	for name, want := range map[string]string{
		"elsewhere": "other.h5", "ragged": "variable-length", "external": "other files",
		"filter": "filter 33333", "virtual": "virtual",
	} {
		if err := datasets[name].Unsupported; err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", name, err, want)
		}
	}
	checkValues(t, datasets["fine"])
}

func TestFastPathsAgreeWithRead(t *testing.T) {
	_, datasets := openSample(t, readSample(t, "filters_latest.h5"))
	for _, c := range []struct {
		name             string
		chunk            []int
		planes, deflated bool
	}{
		{"deflate", []int{0, 0}, true, true},
		{"lzf", []int{0, 0}, true, false},
		{"masked", []int{0, 0}, true, true},
		{"masked", []int{1, 0}, false, false},
		{"raw_edges", []int{0, 0}, true, true},
		{"scaleoffset", []int{0, 0}, false, false},
		{"nbit", []int{0, 0}, false, false},
	} {
		d := datasets[c.name]
		values := readRegion(t, d, ingestor.Region{Start: c.chunk, Shape: d.Chunks})
		want, got := make([]byte, len(values)), make([]byte, len(values))
		codec.Shuffle(want, values, d.Type.Size())
		if done, err := d.ReadPlanes(c.chunk, got); err != nil || done != c.planes || done && !bytes.Equal(got, want) {
			t.Errorf("%s: ReadPlanes gave %v, %v", c.name, done, err)
		}
		stream, shuffled, err := d.ReadDeflated(c.chunk, []byte("kept"))
		if err != nil || (stream != nil) != c.deflated || stream != nil && shuffled != (d.Type.Size() > 1) {
			t.Errorf("%s: ReadDeflated gave %d bytes, %v, %v", c.name, len(stream), shuffled, err)
		} else if stream != nil && (codec.Inflate(got, bytes.TrimPrefix(stream, []byte("kept"))) != nil || !bytes.Equal(got, want)) {
			t.Errorf("%s: the stream is wrong", c.name)
		}
	}
}

func TestDamagedChunksAreErrors(t *testing.T) {
	content := readSample(t, "filters_latest.h5")
	_, datasets := openSample(t, content)
	_, streamed := openStreamed(t, content)
	for _, name := range []string{"fletcher32", "deflate", "masked"} {
		chunk, err := datasets[name].findChunk([]int{0, 0})
		check(t, err)
		content[int(chunk.address)+chunk.size/2]++
		for _, d := range []*Dataset{datasets[name], streamed[name]} {
			err = d.Read(ingestor.Whole(d.Chunks), make([]byte, d.layout.size))
			if err == nil || !strings.Contains(err.Error(), "chunk [0 0]: the file is corrupt") {
				t.Errorf("%s: got %v", name, err)
			}
		}
	}
}

func TestDamagedStructuresFailTheirChecksums(t *testing.T) {
	content := readSample(t, "links_latest.h5")
	for _, signature := range []string{"OHDR", "FRHP", "FHDB", "BTHD", "BTLF"} {
		damaged := slices.Clone(content)
		damaged[bytes.Index(damaged, []byte(signature))+14]++
		if _, err := Open(rawdata.InMemory(damaged)); err == nil || !strings.Contains(err.Error(), "checksum") {
			t.Errorf("%s: got %v", signature, err)
		}
	}
}

func TestAHeaderThatContinuesInItselfIsRefused(t *testing.T) {
	content := readSample(t, "links_earliest.h5")
	const firstMessage = 96 + 16 // after the superblock and the prefix of the root's header
	content[firstMessage] = messageContinuation
	putLittleEndian(content[firstMessage+8:][:8], firstMessage)
	putLittleEndian(content[firstMessage+16:][:8], 24)
	if _, err := Open(rawdata.InMemory(content)); err == nil || !strings.Contains(err.Error(), "without end") {
		t.Errorf("got %v", err)
	}
}

func FuzzFilters(f *testing.F) {
	f.Add(uint16(filterLZF), []byte{}, []byte("\x01ab\xe0\x05\x01"))
	f.Add(uint16(filterLZ4), []byte{}, []byte("\x00\x00\x00\x00\x00\x00\x00\x02\x00\x00\x00\x02\x00\x00\x00\x02ab"))
	f.Add(uint16(filterSzip), []byte{169, 8, 16, 12}, []byte("\x40\x00\x00\x00\x10\x00\x0f\xff\xff"))
	f.Add(uint16(filterNbit), []byte{8, 0, 16, 1, 4, 1, 9, 3}, make([]byte, 20))
	f.Add(uint16(filterScaleOffset), []byte{0, 2, 16, 1, 4, 0, 1, 1, 7}, append([]byte{3, 0, 0, 0, 8}, make([]byte, 30)...))
	f.Fuzz(func(t *testing.T, id uint16, parameters, stored []byte) {
		chosen := filter{id: int(id)}
		for _, p := range parameters {
			if chosen.parameters = append(chosen.parameters, int(p)); p > 250 {
				chosen.parameters[len(chosen.parameters)-1] = math.MaxUint32 >> (255 - p)
			}
		}
		const size = 64
		if guarded := make([]byte, 2*size); chosen.whyUnreadable() == nil {
			_ = undoFilters([]filter{chosen}, guarded[:size], stored) // most inputs are not valid
			if !codec.Repeats(guarded[size:], []byte{0}) {
				t.Error("it wrote past the chunk")
			}
		}
	})
}
