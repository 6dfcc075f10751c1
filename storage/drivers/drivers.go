// Package drivers turns a path or URI into the store that serves it.
package drivers

import (
	"context"
	"fmt"

	"github.com/firecube/firecube/storage"
	"github.com/firecube/firecube/storage/local"
)

// Config says how to reach an object store. Its zero value leaves everything to
// the provider's own environment variables and files.
type Config struct {
	// Endpoint is the URL of an S3 service other than Amazon's.
	Endpoint  string
	Region    string
	AccessKey string
	SecretKey string
	// PathStyle puts the bucket in the URL's path. When nil, it does so for a custom endpoint.
	PathStyle *bool
	// Anonymous sends requests with no credentials.
	Anonymous bool
}

// Open returns the store whose root is a path, or a file, s3, gs or azblob URI.
func Open(ctx context.Context, location string, config Config) (storage.Store, error) {
	root, err := Parse(location)
	if err != nil {
		return nil, err
	}
	if root.Type == Local {
		return local.New(root.Path), nil
	}
	return nil, fmt.Errorf("%s: no driver", root.URI())
}
