package stac

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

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

// asset is one of those that the run reads.
type asset struct {
	// name is that of its variable.
	name string
	// location may hold a signature.
	location string
	format   format
	// stated is what the catalogue says of an image.
	stated image
}

// format is what kind of file an asset is, as far as its media type and its name tell. The better ones are higher.
type format int

const (
	unknownFormat format = iota
	otherData
	jpeg2000Image
	tiffImage
)

var dataExtensions = []string{".nc", ".nc4", ".h5", ".hdf", ".grib2"}

func (f format) isImage() bool { return f >= jpeg2000Image }

func formatOf(fields object) format {
	media := strings.ToLower(fields.text("type"))
	extension := strings.ToLower(path.Ext(withoutQuery(fields.text("href"))))
	mentions := func(words ...string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(media, word) })
	}
	switch {
	case mentions("tiff") || extension == ".tif" || extension == ".tiff":
		return tiffImage
	case mentions("jp2") || extension == ".jp2":
		return jpeg2000Image
	case mentions("netcdf", "hdf", "grib") || slices.Contains(dataExtensions, extension):
		return otherData
	}
	return unknownFormat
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
			s.add(name, assets.object(key), properties, base)
		}
	}
	return s
}

func (s *scene) add(name string, fields, properties object, base string) {
	a := &asset{name: variableName(name), format: formatOf(fields)}
	var err error
	if a.location, err = resolve(base, fields.text("href")); err == nil && fields.text("href") == "" {
		err = errors.New("it has no href; mend the item")
	}
	if a.format.isImage() {
		a.stated = statedImage(fields, properties)
	}
	s.fault = cmp.Or(s.fault, a.blame(err), a.blame(a.dropAppliedOffset(properties)))
	size, _ := fields["file:size"].(float64)
	s.item.Size += int64(min(max(size, 0), 1<<50))
	s.assets = append(s.assets, a)
}

func (a *asset) blame(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("its asset %s: %w", a.name, err)
}

// variableName makes B4 of a key such as B4.TIF.
func variableName(key string) string {
	if formatOf(object{"href": key}) != unknownFormat {
		key = strings.TrimSuffix(key, path.Ext(key))
	}
	return strings.ReplaceAll(key, "/", "_")
}

// keysByName finds an asset by its key, by its variable's name, or else by the names of its one band.
func keysByName(assets object) map[string]string {
	keys := slices.Sorted(maps.Keys(assets))
	slices.SortStableFunc(keys, func(a, b string) int {
		return cmp.Compare(formatOf(assets.object(b)), formatOf(assets.object(a)))
	})
	byName := map[string]string{}
	offer := func(name, key string) {
		if _, isTaken := byName[name]; !isTaken && name != "" {
			byName[name] = key
		}
	}
	for _, key := range keys {
		offer(key, key)
	}
	for _, key := range keys {
		fields := assets.object(key)
		offer(variableName(key), key)
		offer(fields.text("eo:common_name"), key)
		if len(fields.objects("eo:bands")) > 1 || len(fields.objects("bands")) > 1 {
			continue
		}
		for _, band := range slices.Concat(fields.objects("eo:bands"), fields.objects("bands")) {
			offer(layers{band}.text("common_name", "eo:common_name"), key)
			offer(band.text("name"), key)
		}
	}
	return byName
}

// dataAssets returns the keys of those that are data.
// Catalogues offer the same in several formats, so only the best counts.
func dataAssets(assets object) (keys []string) {
	best := otherData
	for key := range assets {
		fields := assets.object(key)
		roles := listOf[string](fields["roles"])
		isPicture := slices.ContainsFunc(append(roles, key), func(role string) bool {
			return slices.Contains([]string{"thumbnail", "overview", "visual", "preview", "metadata"}, role)
		})
		own := formatOf(fields)
		if isPicture && !slices.Contains(roles, "data") || key == "visual" || own < best {
			continue
		}
		if own > best {
			best, keys = own, nil
		}
		keys = append(keys, key)
	}
	return keys
}

// versionOf changes when an item's time or assets do, but not with the signatures of their links.
func versionOf(properties, assets object) string {
	version := object{"time": layers{properties}.get("datetime", "start_datetime"), "updated": properties["updated"]}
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
