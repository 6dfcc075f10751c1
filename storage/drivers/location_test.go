//go:build unix

package drivers

import (
	"context"
	"os"
	"strings"
	"testing"

	"github.com/firecube/firecube/storage/remote"
)

func TestLocationsHaveOneForm(t *testing.T) {
	for _, scheme := range []string{"s3", "gs"} {
		Register(scheme, func(context.Context, string, Config) (remote.Bucket, error) { return nil, nil })
	}
	t.Chdir(t.TempDir())
	t.Setenv("HOME", "/home/me")
	here, err := os.Getwd()
	if err != nil || os.Mkdir("50%25", 0o777) != nil {
		t.Fatal(err)
	}
	for location, want := range map[string]string{
		"./a/../cube.zarr/":                    "file://" + here + "/cube.zarr",
		"a%20b#1?":                             "file://" + here + "/a%20b#1?",
		"~/cube":                               "file:///home/me/cube",
		"FILE://localhost/data/a%20b":          "file:///data/a b",
		"file://" + here + "/50%25/cube":       "file://" + here + "/50%25/cube",
		"S3://bucket/a%20b/?/":                 "s3://bucket/a%20b/?",
		"gs://bucket/":                         "gs://bucket",
		"https://me:s3cret@host/a.nc?k=s3cret": "https://host/a.nc",
		"s3://me:s3cret/x@bucket/a":            "BUCKET/PATH",
		"ftp://me:s3cret@host/a":               "ftp:// is not supported",
		"s3:/bucket/cube":                      "two slashes",
		"":                                     "empty",
	} {
		got, err := Parse(location)
		if err == nil && got.URI() != want || err != nil && (!strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "s3cret")) {
			t.Errorf("%s: got %s, %v", location, got.URI(), err)
		}
	}
}
