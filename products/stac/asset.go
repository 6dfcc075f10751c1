package stac

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
)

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
	media := fields.text("type")
	extension := strings.ToLower(path.Ext(withoutQuery(fields.text("href"))))
	switch {
	case mentions(media, "tiff") || extension == ".tif" || extension == ".tiff":
		return tiffImage
	case mentions(media, "jp2") || extension == ".jp2":
		return jpeg2000Image
	case mentions(media, "netcdf", "hdf", "grib") || slices.Contains(dataExtensions, extension):
		return otherData
	}
	return unknownFormat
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
		own := formatOf(assets.object(key))
		if own < best || isAccessory(key, assets.object(key)) {
			continue
		}
		if own > best {
			best, keys = own, nil
		}
		keys = append(keys, key)
	}
	return keys
}

var accessoryRoles = []string{"thumbnail", "overview", "visual", "preview", "metadata"}

// isAccessory reports whether an asset only shows or describes the data. A key counts as a role.
func isAccessory(key string, fields object) bool {
	roles := listOf[string](fields["roles"])
	// Some catalogues give the role data to their picture in true colour.
	if slices.Contains(roles, "data") && key != "visual" {
		return false
	}
	return slices.ContainsFunc(append(roles, key), func(role string) bool {
		return slices.Contains(accessoryRoles, role)
	})
}
