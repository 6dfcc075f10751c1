package tiff

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"
)

// Auxiliary is a .aux.xml file, whose contents GDAL puts before the TIFF's own.
type Auxiliary struct {
	SRS          string
	GeoTransform string
	GCPs         []struct{}    `xml:"GCPList>GCP"`
	Metadata     []auxMetadata `xml:"Metadata"`
	Bands        []auxBand     `xml:"PAMRasterBand"`
	// Older ArcGIS writes a placement as the root, and newer as a child or as metadata.
	esriPlacement
	Placement esriPlacement `xml:"GeodataXform"`
}

type esriPlacement struct {
	WKT  string   `xml:"SpatialReference>WKT"`
	GCPs []string `xml:"SourceGCPs>Double"`
}

type auxMetadata struct {
	Domain string `xml:"domain,attr"`
	Items  []struct {
		Key   string `xml:"key,attr"`
		Value string `xml:",chardata"`
	} `xml:"MDI"`
	Placement esriPlacement `xml:"GeodataXform"`
}

type auxBand struct {
	Number                int `xml:"band,attr"`
	Description, UnitType string
	Scale, Offset         *float64
	NoDataValue           struct {
		Text string `xml:",chardata"`
		// Exact is there if Text is rounded.
		Exact string `xml:"le_hex_equiv,attr"`
	}
	Metadata []auxMetadata
}

// ReadAuxiliary reads a .aux.xml file. One that is none, such as a server's answer to any name, says nothing.
func ReadAuxiliary(r io.ReaderAt, size int64, decode Decoder) (*Auxiliary, error) {
	const maxSize = 256 << 20
	a := new(Auxiliary)
	head, err := io.ReadAll(io.NewSectionReader(r, 0, min(size, 4096)))
	if err != nil || !bytes.Contains(head, []byte("<PAMDataset")) && !bytes.Contains(head, []byte("<GeodataXform")) {
		return a, err
	}
	if size > maxSize {
		return nil, errors.New("it is past the limit of 256 MiB")
	}
	data, err := io.ReadAll(io.NewSectionReader(r, 0, size))
	if err != nil {
		return nil, err
	}
	text, err := decode(string(data))
	if err == nil {
		err = xml.NewDecoder(strings.NewReader(text)).Decode(a)
	}
	if err != nil {
		return nil, err
	}
	points, placements := len(a.GCPs), []esriPlacement{a.esriPlacement, a.Placement}
	for _, metadata := range a.Metadata {
		placements = append(placements, metadata.Placement)
	}
	for _, placement := range placements {
		points += len(placement.GCPs)
		if strings.TrimSpace(a.SRS) == "" {
			a.SRS = strings.TrimSpace(placement.WKT)
		}
	}
	if points > 0 {
		return nil, errors.New("ground control points are not supported there; gdalwarp makes a grid of them")
	}
	return a, nil
}

// Override changes what the file states anew.
func (a *Auxiliary) Override(meta *Metadata, place *Georeference) error {
	copyAuxItems(meta.Items, a.Metadata)
	for _, band := range a.Bands {
		if band.Number >= 1 && band.Number <= len(meta.Bands) {
			band.override(&meta.Bands[band.Number-1])
		}
	}
	if strings.TrimSpace(a.GeoTransform) == "" {
		return nil
	}
	t := make([]float64, 6)
	_, err := fmt.Sscan(strings.ReplaceAll(a.GeoTransform, ",", " "), &t[0], &t[1], &t[2], &t[3], &t[4], &t[5])
	if sum := t[0] + t[1] + t[2] + t[3] + t[4] + t[5]; err != nil || math.IsNaN(sum) || math.IsInf(sum, 0) {
		return errors.New("its GeoTransform is not six numbers")
	}
	place.Transform, place.ControlPoints = t, nil
	return nil
}

func (a auxBand) override(b *Band) {
	copyAuxItems(b.Items, a.Metadata)
	if a.Description != "" {
		b.Description = a.Description
	}
	if a.UnitType != "" {
		b.Units = a.UnitType
	}
	if exact, _ := hex.DecodeString(a.NoDataValue.Exact); len(exact) == 8 {
		b.NoData = strconv.FormatFloat(math.Float64frombits(binary.LittleEndian.Uint64(exact)), 'g', -1, 64)
	} else if text := strings.TrimSpace(a.NoDataValue.Text); text != "" {
		b.NoData = text
	}
	if a.Scale != nil || a.Offset != nil { // GDAL takes the two as a pair
		b.Scale, b.Offset = 1, 0
	}
	if a.Scale != nil {
		b.Scale = *a.Scale
	}
	if a.Offset != nil {
		b.Offset = *a.Offset
	}
}

func copyAuxItems(items map[string]string, all []auxMetadata) {
	for _, metadata := range all {
		for _, item := range metadata.Items {
			if isDescriptive(metadata.Domain) {
				items[item.Key] = item.Value
			}
		}
	}
}
