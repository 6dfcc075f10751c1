package drivers

import (
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/firecube/firecube/storage/local"
)

// Local is the Type of a path or a file:// URI.
const Local = "local"

// Location is a path or URI in its one canonical form.
type Location struct {
	// Type is local, http, https or a registered scheme, such as s3.
	Type string
	// Bucket is the bucket, container or host; it is empty for a local path.
	Bucket string
	// Path is an absolute local path, or else has no slash at either end.
	Path string
}

// URI returns the location with no credentials and no query.
func (l Location) URI() string {
	if l.Type == Local {
		return local.URI(l.Path)
	}
	return strings.TrimSuffix(l.Type+"://"+l.Bucket+"/"+l.Path, "/")
}

// IsURL reports whether the location is on a web server.
func (l Location) IsURL() bool { return l.Type == "http" || l.Type == "https" }

// Type returns the driver's name for a path or URI, such as a Store's: local, or the URI's scheme.
func Type(location string) string {
	scheme, _, isURI := strings.Cut(location, "://")
	if scheme = strings.ToLower(scheme); !isURI || scheme == "file" || strings.ContainsAny(scheme, `/\`) {
		return Local
	}
	return scheme
}

// Parse reads a path or URI. As with the providers' own tools, only an http(s) URL has escapes or a query.
func Parse(location string) (Location, error) {
	kind := Type(location)
	_, rest, _ := strings.Cut(location, "://")
	switch kind {
	case Local:
		// Path libraries make this of a URI, and it would quietly become a local folder.
		scheme, _, found := strings.Cut(location, ":/")
		if found && (openers[scheme] != nil || Location{Type: scheme}.IsURL()) {
			return Location{}, fmt.Errorf("a URI needs two slashes, as in %s://", scheme)
		}
		return parseLocal(location)
	case "http", "https":
		address, err := url.Parse(location)
		if err != nil || address.Host == "" {
			return Location{}, errors.New("an http(s) location is not a valid URL")
		}
		return Location{kind, address.Host, strings.Trim(address.EscapedPath(), "/")}, nil
	}
	if openers[kind] == nil {
		return Location{}, unsupported(kind)
	}
	bucket, path, _ := strings.Cut(rest, "/")
	if bucket == "" || strings.ContainsAny(bucket, "@:?") {
		return Location{}, fmt.Errorf("write the location as %s://BUCKET/PATH; "+
			"credentials and endpoints belong in config.toml or the environment", kind)
	}
	return Location{kind, bucket, strings.Trim(path, "/")}, nil
}

func parseLocal(path string) (Location, error) {
	if scheme, rest, isURI := strings.Cut(path, "://"); isURI && strings.EqualFold(scheme, "file") {
		path = filePath(rest)
	} else if rest, inHome := strings.CutPrefix(path, "~/"); inHome {
		// No shell expands the tilde in --target=~/cube.zarr or in a recipe.
		home, err := os.UserHomeDir()
		if err != nil {
			return Location{}, err
		}
		path = filepath.Join(home, rest)
	}
	if path == "" {
		return Location{}, errors.New("the path is empty")
	}
	path, err := filepath.Abs(path)
	return Location{Type: Local, Path: path}, err
}

// filePath returns the path of what follows file://. Python's as_uri and browsers
// write %20 for a space, so escapes are decoded unless the path exists as typed.
func filePath(path string) string {
	if strings.HasPrefix(path, "localhost/") {
		path = strings.TrimPrefix(path, "localhost")
	}
	if len(path) > 1 && filepath.VolumeName(path[1:]) != "" {
		path = path[1:]
	}
	if decoded, err := url.PathUnescape(path); err == nil && decoded != path {
		last := strings.LastIndexByte(path, '%')
		element, _, _ := strings.Cut(path[last:], "/")
		if _, err := os.Lstat(path[:last] + element); err != nil {
			return decoded
		}
	}
	return path
}
