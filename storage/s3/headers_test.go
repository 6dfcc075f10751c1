package s3_test

import (
	"bytes"
	"encoding/base64"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/firecube/firecube/storage/drivers"
	"github.com/firecube/firecube/storage/remote"
	"github.com/firecube/firecube/storage/s3"
	"github.com/firecube/firecube/storage/s3/s3test"
)

func TestSettingsAddTheirHeadersToTheRightRequests(t *testing.T) {
	key := base64.StdEncoding.EncodeToString(bytes.Repeat([]byte{7}, 32))
	creates := func(r *http.Request) bool {
		return r.Method == http.MethodPut && !r.URL.Query().Has("partNumber") || r.URL.Query().Has("uploads")
	}
	for header, test := range map[string]struct {
		set    func(*drivers.Config)
		needed func(*http.Request) bool
	}{
		"x-amz-request-payer": {
			func(c *drivers.Config) { c.RequesterPays = true }, func(*http.Request) bool { return true },
		},
		"x-amz-server-side-encryption":                {func(c *drivers.Config) { c.Encryption = "AES256" }, creates},
		"x-amz-server-side-encryption-aws-kms-key-id": {func(c *drivers.Config) { c.KMSKeyID = "alias/a" }, creates},
		"x-amz-server-side-encryption-customer-key-md5": {
			func(c *drivers.Config) { c.CustomerKey = key },
			func(r *http.Request) bool { return r.Method != http.MethodDelete },
		},
		"x-amz-copy-source-server-side-encryption-customer-key": {
			func(c *drivers.Config) { c.CustomerKey = key },
			func(r *http.Request) bool { return r.Header.Get("X-Amz-Copy-Source") != "" },
		},
	} {
		var carried atomic.Int64
		config := s3test.Start(t, func(w http.ResponseWriter, r *http.Request, service http.Handler) {
			isSigned := r.Header.Get(header) != "" && strings.Contains(r.Header.Get("Authorization"), header)
			if isSigned != test.needed(r) {
				t.Errorf("%s %s: has %s: %v", r.Method, r.URL, header, isSigned)
			} else if isSigned {
				carried.Add(1)
			}
			service.ServeHTTP(w, r)
		})
		test.set(&config)
		useEveryRequest(t, config)
		if carried.Load() == 0 {
			t.Errorf("no request had %s", header)
		}
	}
}

func useEveryRequest(t *testing.T, config drivers.Config) {
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	ctx, always := t.Context(), remote.Condition{}
	bucket, err := s3.Open(ctx, "bucket", config)
	check(err)
	_, err = bucket.Put(ctx, "a", []byte("a"), always)
	check(err)
	info, err := bucket.Stat(ctx, "a")
	check(err)
	check(bucket.Copy(ctx, info, "b", always))
	check(bucket.Upload(ctx, "c", strings.NewReader("c"), always, ""))
	body, _, err := bucket.Read(ctx, "c", 0, -1)
	check(err)
	check(body.Close())
	check(bucket.Delete(ctx, "c", always))
}
