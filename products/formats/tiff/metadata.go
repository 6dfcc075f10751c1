package tiff

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"html"
	"strconv"
	"strings"
)

// Metadata is an image's descriptive tags and those that GDAL adds.
type Metadata struct {
	// Items are by GDAL's names, such as TIFFTAG_DATETIME.
	Items map[string]string
	Bands []Band
	// Colors is a palette's reds, then its greens, then its blues.
	Colors []int
}

// Band describes one band. A value is stored * Scale + Offset.
type Band struct {
	Description, Units string
	Scale, Offset      float64
	Items              map[string]string
	// NoData is the missing value as it is written, or "".
	NoData string
}

var textTags = map[uint16]string{
	269: "TIFFTAG_DOCUMENTNAME", 270: "TIFFTAG_IMAGEDESCRIPTION", 305: "TIFFTAG_SOFTWARE",
	306: "TIFFTAG_DATETIME", 315: "TIFFTAG_ARTIST", 33432: "TIFFTAG_COPYRIGHT",
}

// Metadata reads the tags.
func (m *Image) Metadata() (Metadata, error) {
	d := m.directory
	meta := Metadata{Items: map[string]string{}, Bands: make([]Band, m.Bands), Colors: d.ints(tagColorMap)}
	noData := strings.TrimSpace(d.text(tagGDALNoData))
	for i := range meta.Bands {
		meta.Bands[i] = Band{Scale: 1, Items: map[string]string{}, NoData: noData}
	}
	if band := &meta.Bands[0]; m.Bands == 1 {
		band.Scale, band.Offset = d.heightScale()
	}
	for tag, name := range textTags {
		if text := d.text(tag); text != "" {
			meta.Items[name] = text
		}
	}
	if text := strings.TrimSpace(d.text(tagGDALMetadata)); text != "" && d.err == nil {
		if err := meta.readGDAL(text); err != nil {
			return meta, fmt.Errorf("its GDAL_METADATA tag: %w", err)
		}
	}
	return meta, d.err
}

func (meta *Metadata) readGDAL(text string) error {
	var document struct {
		Items []struct {
			Name   string `xml:"name,attr"`
			Role   string `xml:"role,attr"`
			Domain string `xml:"domain,attr"`
			Sample *int   `xml:"sample,attr"`
			Value  string `xml:",chardata"`
		} `xml:"Item"`
	}
	decoder := xml.NewDecoder(strings.NewReader(text))
	decoder.Strict = false
	if err := decoder.Decode(&document); err != nil {
		return err
	}
	var err error
	for _, item := range document.Items {
		value := html.UnescapeString(item.Value) // GDAL escapes a value twice
		if !isDescriptive(item.Domain) {
			continue
		}
		if item.Sample == nil {
			meta.Items[item.Name] = value
		} else if uint(*item.Sample) < uint(len(meta.Bands)) {
			err = cmp.Or(err, meta.Bands[*item.Sample].set(item.Role, item.Name, value))
		}
	}
	return err
}

func isDescriptive(domain string) bool { return domain == "" || domain == "IMAGERY" }

func (b *Band) set(role, name, value string) (err error) {
	switch strings.ToLower(role) {
	case "scale":
		b.Scale, err = strconv.ParseFloat(strings.TrimSpace(value), 64)
	case "offset":
		b.Offset, err = strconv.ParseFloat(strings.TrimSpace(value), 64)
	case "description":
		b.Description = value
	case "unittype":
		b.Units = value
	default:
		b.Items[name] = value
	}
	return err
}
