package icechunk

import (
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
)

// ourSchemes has the schemes that the library spells otherwise than our drivers do.
var ourSchemes = map[string]string{"gcs": "gs", "az": "azblob", "azure": "azblob", "abfs": "azblob"}

var escaper = strings.NewReplacer("%", "%25", "?", "%3F", "#", "%23")

func isWeb(scheme string) bool { return scheme == "http" || scheme == "https" }

// LocationOf returns how a reference names the file at one of our URIs. Those escape nothing, unless they are URLs.
func LocationOf(uri string) string {
	scheme, rest, _ := strings.Cut(uri, "://")
	if isWeb(scheme) {
		return uri
	}
	if scheme == "azblob" {
		scheme = "az"
	}
	return scheme + "://" + escaper.Replace(rest)
}

// AddressOf returns the file at a location as our drivers take it: a local path, or a URI. It refuses a location
// that could lead out of a folder with which it begins.
func AddressOf(location string) (string, error) {
	scheme, rest, isURL := strings.Cut(location, "://")
	plain, err := url.PathUnescape(rest)
	elements := strings.FieldsFunc(plain, func(r rune) bool { return r == '/' || r == '\\' })
	scheme = strings.ToLower(scheme)
	isFile := scheme == "file"
	if !isURL || err != nil || slices.Contains(elements, "..") || isFile && !strings.HasPrefix(plain, "/") {
		return "", fmt.Errorf("%q is not a plain URL of a file", location)
	}
	switch {
	case isFile && filepath.VolumeName(plain[1:]) != "":
		return plain[1:], nil
	case isFile:
		return plain, nil
	case isWeb(scheme):
		return scheme + "://" + rest, nil
	case ourSchemes[scheme] != "":
		scheme = ourSchemes[scheme]
	}
	return scheme + "://" + plain, nil
}
