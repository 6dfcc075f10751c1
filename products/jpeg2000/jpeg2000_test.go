package jpeg2000

import (
	"bytes"
	"fmt"
	"os"
	"testing"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/products/formats/rawdata"
	"github.com/firecube/firecube/products/raster"
)

const sampleFolder = "../../testdata/samples/jpeg2000/"

func grid(system, axes string) string {
	return `<gml:FeatureCollection><gml:RectifiedGrid>` + axes + `<gml:origin><gml:Point srsName="` + system + `">` +
		`<gml:pos>50 10</gml:pos></gml:Point></gml:origin><gml:offsetVector>0 2</gml:offsetVector>` +
		`<gml:offsetVector>-4 0</gml:offsetVector></gml:RectifiedGrid></gml:FeatureCollection>`
}

func TestGMLFollowsTheOrderOfItsAxes(t *testing.T) {
	const exchanged, asWritten = "[9 2 0 52 0 -4]", "[52 0 -4 9 2 0]"
	const named = "<gml:axisName>Easting</gml:axisName><gml:axisName>Northing</gml:axisName>"
	for _, c := range []struct {
		system, axes, want string
		code               int
	}{
		{"urn:ogc:def:crs:EPSG::4326", "", exchanged, 4326},
		{"urn:ogc:def:crs:EPSG:6.6:4326", named, asWritten, 4326},
		{"http://www.opengis.net/def/crs/EPSG/0/3035", "", exchanged, 3035},
		{"EPSG:4326", "", asWritten, 4326},
		{"urn:ogc:def:crs:OGC:1.3:CRS84", "", asWritten, 4326},
		{"urn:ogc:def:crs:EPSG::32629", "", asWritten, 32629},
	} {
		var image raster.Image
		if err := new(Product).placeByGML(&image, []byte(grid(c.system, c.axes))); err != nil {
			t.Fatal(err)
		}
		system, err := image.System()
		if got := fmt.Sprint(image.Place.Transform); err != nil || got != c.want || system.EPSG != c.code {
			t.Errorf("%s: got %s in %v, %v", c.system, got, system, err)
		}
	}
}

func TestHugeTilesAreReadThroughScratchFiles(t *testing.T) {
	data, err := os.ReadFile(sampleFolder + "RPCL.j2k")
	if err != nil {
		t.Fatal(err)
	}
	region := ingestor.Region{Start: []int{1, 5, 9}, Shape: []int{2, 13, 15}}
	var results [2][]byte
	for threshold := range results {
		file := rawdata.InMemory(data)
		file.Scratch.Folder, file.Scratch.Threshold = t.TempDir(), threshold
		defer file.Scratch.Close()
		image, err := new(Product).open(file)
		if err != nil || image.Streamed != (threshold > 0) {
			t.Fatal(image, err)
		}
		results[threshold] = make([]byte, region.Len())
		if err := image.Data.Read(region, results[threshold]); err != nil {
			t.Fatal(err)
		}
	}
	if !bytes.Equal(results[0], results[1]) {
		t.Errorf("got %v, want %v", results[1], results[0])
	}
}

func FuzzBoxes(f *testing.F) {
	box := func(kind, content string) string {
		length := len(content) + 8
		return string([]byte{0, 0, byte(length >> 8), byte(length)}) + kind + content
	}
	stream, _ := os.ReadFile(sampleFolder + "two_bits.j2k")
	f.Add([]byte(box("jP  ", "\r\n\x87\n") + box("jp2h", box("pclr", "\x00\x01\x03\x07\x07\x07abc")) +
		box("asoc", box("lbl ", "gml.root-instance")+box("xml ", grid("EPSG:4326", ""))) + box("jp2c", string(stream))))
	f.Fuzz(func(_ *testing.T, data []byte) { _, _ = new(Product).open(rawdata.InMemory(data)) })
}
