package stac

import (
	"errors"
	"net/url"
	"path"
	"regexp"
	"strings"
)

var (
	scheme = regexp.MustCompile(`^[a-zA-Z][a-zA-Z0-9+.-]*:`)

	errLocalLink = errors.New("a remote catalogue links to a local file, which is never read; " +
		"if you trust the catalogue, download it first")
	errBadLink = errors.New("a link is not a valid URL")
)

func schemeOf(location string) string { return strings.ToLower(scheme.FindString(location)) }

func isWeb(location string) bool {
	return schemeOf(location) == "http:" || schemeOf(location) == "https:"
}

// isRemote reports whether a location is on another machine. It needs the two slashes, since https:a.tif is a path.
func isRemote(location string) bool {
	kind := schemeOf(location)
	return kind != "" && kind != "file:" && strings.HasPrefix(location[len(kind):], "//")
}

// resolve returns where a link leads from the URI of its document. Every link passes through here.
func resolve(base, href string) (string, error) {
	location, err := join(base, href)
	if err == nil && isRemote(base) && !isRemote(location) {
		return "", errLocalLink
	}
	return location, err
}

func join(base, href string) (string, error) {
	if schemeOf(href) != "" {
		return href, nil
	}
	if isWeb(base) {
		from, baseErr := url.Parse(base)
		link, linkErr := url.Parse(href)
		if baseErr != nil || linkErr != nil {
			return "", errBadLink // the parser's own message quotes the query
		}
		return from.ResolveReference(link).String(), nil
	}
	// The URIs of buckets and files have no escapes and no query.
	kind, rest, _ := strings.Cut(base, "://")
	bucket, key, _ := strings.Cut(rest, "/")
	if !strings.HasPrefix(href, "/") {
		href = path.Join("/", path.Dir(key), href)
	}
	return kind + "://" + bucket + href, nil
}

// withoutQuery leaves out what may be secret, and what changes each time that a URL is signed.
func withoutQuery(location string) string {
	location, _, _ = strings.Cut(location, "?")
	return userInfo.ReplaceAllString(location, "://")
}

var userInfo = regexp.MustCompile(`://[^/]*@`)

// shown returns a location as a message names it.
func shown(location string) string { return strings.TrimPrefix(withoutQuery(location), "file://") }
