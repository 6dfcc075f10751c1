// Package s3test runs an S3 service in the test's own process.
package s3test

import (
	"os"
	"testing"

	"github.com/johannesboyne/gofakes3"
	"github.com/johannesboyne/gofakes3/backend/s3mem"

	"github.com/firecube/firecube/storage/drivers"
	_ "github.com/firecube/firecube/storage/s3" // registers s3://
	"github.com/firecube/firecube/storage/storagetest"
)

// Start serves an empty s3://bucket on loopback until the test ends. If around is
// not nil it gets every request, and may pass it on to the service.
func Start(t *testing.T, around storagetest.Around) drivers.Config {
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	t.Setenv("AWS_CONFIG_FILE", os.DevNull)
	t.Setenv("AWS_SHARED_CREDENTIALS_FILE", os.DevNull)
	t.Setenv("AWS_PROFILE", "")
	backend := s3mem.New()
	if err := backend.CreateBucket("bucket"); err != nil {
		t.Fatal(err)
	}
	endpoint := storagetest.Proxy(t, gofakes3.New(backend).Server(), around)
	return drivers.Config{Endpoint: endpoint, AccessKey: "test-access", SecretKey: "test-secret"}
}
