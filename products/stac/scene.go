package stac

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
)

// scene is what a run keeps of a STAC item.
type scene struct {
	item   ingestor.Item
	time   cf.Time
	assets []*asset
	// fault makes it a bad item, which on_error deals with.
	fault error
}

// newScene reads an item, and adds to names all that its assets answer to.
func newScene(feature object, base string, wanted []string, names map[string]bool) *scene {
	properties, assets := feature.object("properties"), feature.object("assets")
	s := &scene{item: ingestor.Item{
		// The same item is the same wherever it is found, and whoever has signed its links.
		URI:  "stac://" + feature.text("collection") + "/" + feature.text("id"),
		Name: feature.text("id"),
		ETag: versionOf(properties, assets),
	}}
	var err error
	if s.time, err = cf.Standard.Parse(layers{properties}.text("datetime", "start_datetime")); err != nil {
		s.fault = errors.New("it has neither a valid datetime nor a start_datetime; mend the item")
	} else if updated, err := cf.Standard.Parse(properties.text("updated")); err == nil {
		s.item.ModTime = updated.Go()
	} else {
		s.item.ModTime = s.time.Go()
	}

	keys := keysByName(assets)
	for name := range keys {
		names[name] = true
	}
	if len(wanted) == 0 {
		wanted = dataAssets(assets)
	}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(wanted))) {
		if key, has := keys[name]; has {
			s.add(name, key, assets.object(key), properties, base)
		}
	}
	return s
}

func (s *scene) add(name, key string, fields, properties object, base string) {
	a := &asset{name: variableName(name), format: formatOf(fields)}
	var err error
	if href := fields.text("href"); href == "" {
		err = errors.New("it has no href; mend the item")
	} else {
		a.location, err = resolve(base, href)
	}
	if a.format.isImage() {
		a.stated = statedImage(key, fields, properties)
	}
	s.fault = cmp.Or(s.fault, a.blame(err), a.blame(a.dropAppliedOffset(properties)))
	const largestFile = 1 << 50 // so that the sum cannot overflow
	size, _ := fields["file:size"].(float64)
	s.item.Size += int64(min(max(size, 0), largestFile))
	s.assets = append(s.assets, a)
}

// versionedProperties are those of an item, other than its time, that can change what is stored of it.
var versionedProperties = []string{
	"updated", "proj:code", "proj:epsg", "proj:wkt2", "proj:shape", "proj:transform", "proj:bbox",
	"bands", "data_type", "nodata", "unit", "scale", "offset", "raster:scale", "raster:offset", appliedOffset,
}

// versionOf changes with an item's time and with what it says of its assets, but not with the signatures of links.
func versionOf(properties, assets object) string {
	version := object{"time": layers{properties}.get("datetime", "start_datetime")}
	for _, key := range versionedProperties {
		if value := properties[key]; value != nil {
			version[key] = value
		}
	}
	for key := range assets {
		fields := object{}
		maps.Copy(fields, assets.object(key))
		fields["href"] = withoutQuery(fields.text("href"))
		delete(fields, "alternate")
		version["asset "+key] = fields
	}
	text, _ := json.Marshal(version) // it came from JSON
	return fmt.Sprintf("%016x", xxh3.Hash(text))
}
