// Package s3test runs an S3 service in the test's own process.
package s3test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"testing"

	"github.com/johannesboyne/gofakes3"
	"github.com/johannesboyne/gofakes3/backend/s3mem"

	"github.com/firecube/firecube/storage/drivers"
)

// Start serves an empty s3://bucket on loopback until the test ends. If around is
// not nil it gets every request, and may pass it on to the service.
func Start(t *testing.T, around func(w http.ResponseWriter, r *http.Request, service http.Handler)) drivers.Config {
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	t.Setenv("AWS_CONFIG_FILE", os.DevNull)
	t.Setenv("AWS_SHARED_CREDENTIALS_FILE", os.DevNull)
	t.Setenv("AWS_PROFILE", "")
	backend := s3mem.New()
	if err := backend.CreateBucket("bucket"); err != nil {
		t.Fatal(err)
	}
	service := gofakes3.New(backend).Server()
	handler := service
	if around != nil {
		handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { around(w, r, service) })
	}
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return drivers.Config{Endpoint: server.URL, AccessKey: "test-access", SecretKey: "test-secret"}
}
