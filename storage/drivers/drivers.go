// Package drivers turns a path or URI into the store that serves it.
package drivers

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/firecube/firecube/storage"
	"github.com/firecube/firecube/storage/local"
	"github.com/firecube/firecube/storage/remote"
	"github.com/firecube/firecube/storage/web"
)

// Config says how to reach an object store. Its zero value leaves everything to
// the provider's own environment variables and files.
type Config struct {
	// Endpoint is the URL of an S3 service other than Amazon's, or "aws" for Amazon's whatever the environment says.
	Endpoint  string
	Region    string
	AccessKey string
	SecretKey string
	// PathStyle puts the bucket in the URL's path. When nil, it does so for a custom endpoint.
	PathStyle *bool
	// Anonymous sends requests with no credentials.
	Anonymous bool
	// Profile names one of those in AWS's own files.
	Profile string
	// RequesterPays accepts the cost of requests to an S3 bucket whose owner does not bear it.
	RequesterPays bool
	// Encryption and KMSKeyID say how S3 is to encrypt new objects. CustomerKey is a key of the user's, in base64.
	Encryption, KMSKeyID, CustomerKey string

	// Inputs, if set, holds what differs for the buckets of inputs.
	Inputs *Config
	// Hosts are the settings of web servers, by name.
	Hosts map[string]web.Host
}

// Open returns the store whose root is a path, a file URI, or a URI of a registered scheme.
func Open(ctx context.Context, location string, config Config) (storage.Store, error) {
	root, err := Parse(location)
	if err != nil {
		return nil, err
	}
	if root.Type == Local {
		if err := checkFolder(root.Path); err != nil {
			return nil, err
		}
		return local.New(root.Path), nil
	}
	store, err := OpenRemote(ctx, root, config)
	if err != nil {
		return nil, err
	}
	return store, nil
}

// checkFolder refuses a path that neither is a folder nor can become one.
func checkFolder(path string) error {
	if _, err := os.Lstat(path); err != nil && path != filepath.Dir(path) {
		return checkFolder(filepath.Dir(path))
	}
	switch info, err := os.Stat(path); {
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("%s leads to nothing; if it is a link, create or mount the folder that it names", path)
	case err == nil && !info.IsDir():
		return fmt.Errorf("%s is a file, but a cube or dataset is a folder; give another path", path)
	}
	return nil
}

// Opener opens a bucket by its name.
type Opener func(ctx context.Context, name string, config Config) (remote.Bucket, error)

var openers = map[string]Opener{}

// Register adds the driver of a scheme, from an init function. It replaces an earlier one.
func Register(scheme string, open Opener) { openers[strings.ToLower(scheme)] = open }

func unsupported(scheme string) error {
	known := []string{"file://"}
	for _, name := range slices.Sorted(maps.Keys(openers)) {
		known = append(known, name+"://")
	}
	if driver := map[string]string{"s3": "s3", "gs": "blob", "azblob": "blob"}[scheme]; driver != "" {
		return fmt.Errorf("this program was built without %s://; import firecube's storage/%s in its main",
			scheme, driver)
	}
	return fmt.Errorf("%s:// is not supported; use a path, or one of %s", scheme, strings.Join(known, ", "))
}

// OpenRemote returns the store at a location in a bucket.
func OpenRemote(ctx context.Context, root Location, config Config) (*remote.Store, error) {
	if root.IsURL() {
		return nil, fmt.Errorf("%s: a URL can only name an input file; "+
			"for an S3 service, use s3://BUCKET/PATH and set FIRECUBE_ENDPOINT_URL", root.URI())
	}
	open, known := openers[root.Type]
	if !known {
		return nil, unsupported(root.Type)
	}
	bucket, err := open(ctx, root.Bucket, config)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", root.URI(), err)
	}
	return remote.New(bucket, root.URI(), root.Path)
}
