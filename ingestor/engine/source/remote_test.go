package source

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/storage/drivers"
	"github.com/firecube/firecube/storage/s3/s3test"
)

func TestARemoteFileIsDownloadedOnceInFewRequests(t *testing.T) {
	var requests, bytes atomic.Int64
	config := s3test.Start(t, func(w http.ResponseWriter, r *http.Request, service http.Handler) {
		var first, last int64
		if _, err := fmt.Sscanf(r.Header.Get("Range"), "bytes=%d-%d", &first, &last); err == nil {
			requests.Add(1)
			bytes.Add(last + 1 - first)
		}
		service.ServeHTTP(w, r)
	})
	content := noise(10 << 20)
	inBucket(t, config, "s3://bucket", tree{"a.nc": content})
	s := newSource(t, config)
	item := s.find(t, "s3://bucket")[0]
	file := must(s.Open(t.Context(), item))
	for offset := range int64(100) {
		must(file.ReadAt(make([]byte, 8), 1000*offset))
	}
	if requests.Load() != 1 || bytes.Load() != hashBlock {
		t.Errorf("reading the header took %d requests for %d bytes", requests.Load(), bytes.Load())
	}
	if s.read(t, item) != content {
		t.Error("the content differs")
	}
	if must(s.Hash(t.Context(), item)); requests.Load() > 6 || bytes.Load() != int64(len(content)) {
		t.Errorf("reading and hashing took %d requests for %d bytes", requests.Load(), bytes.Load())
	}
}

func TestAZipInABucketIsListedOnlyOnce(t *testing.T) {
	var downloads atomic.Int64
	config := s3test.Start(t, func(w http.ResponseWriter, r *http.Request, service http.Handler) {
		if r.Header.Get("Range") != "" {
			downloads.Add(1)
		}
		service.ServeHTTP(w, r)
	})
	inBucket(t, config, "s3://bucket", tree{"a.zip": zipped("a.nc", "content")})
	workspace := t.TempDir()
	for range 2 {
		s := New(config, workspace)
		defer s.Close()
		if items := must(s.Discover(t.Context(), Query{Inputs: []string{"s3://bucket"}})); len(items) != 1 || downloads.Load() != 1 {
			t.Errorf("%d items after %d downloads, want one of each", len(items), downloads.Load())
		}
	}
}

func TestAReplacedObjectIsNeverReadAsAMix(t *testing.T) {
	config := s3test.Start(t, nil)
	inBucket(t, config, "s3://bucket", tree{"a.nc": "old"})
	s := newSource(t, config)
	item := s.find(t, "s3://bucket")[0]
	inBucket(t, config, "s3://bucket", tree{"a.nc": "new"})
	if got := s.read(t, item); !strings.Contains(got, "changed") || s.Unchanged(t.Context(), item) == nil {
		t.Errorf("got %q", got)
	}
}

func TestURLs(t *testing.T) {
	content := noise(3 * hashBlock)
	var flaky atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		password := r.URL.Query().Get("X-Amz-Signature")
		if password == "" {
			_, password, _ = r.BasicAuth()
		}
		switch {
		case password != "s3cret" || r.URL.Path == "/denied":
			w.WriteHeader(http.StatusForbidden)
		case r.URL.Path == "/whole":
			_, _ = io.WriteString(w, content)
		case r.URL.Path == "/flaky" && flaky.Add(1) == 1:
			w.WriteHeader(http.StatusBadGateway)
		case r.URL.Path == "/flaky" && flaky.Load() == 3:
			w.Header().Set("Content-Range", fmt.Sprintf("bytes 0-%d/%d", hashBlock-1, len(content)))
			w.Header().Set("Last-Modified", time.Unix(1e9, 0).UTC().Format(http.TimeFormat))
			w.WriteHeader(http.StatusPartialContent)
			_, _ = io.WriteString(w, content[:100])
		default:
			http.ServeContent(w, r, "", time.Unix(1e9, 0), strings.NewReader(content))
		}
	}))
	defer server.Close()
	const signed = "X-Amz-Date=1&X-Amz-Signature=s3cret"
	s := newSource(t, drivers.Config{})
	items := s.find(t, server.URL+"/a%20b?"+signed, strings.Replace(server.URL, "//", "//me:s3cret@", 1)+"/a%20b",
		server.URL+"/flaky?"+signed, server.URL+"/whole?day=1&"+signed, server.URL+"/whole?day=2&"+signed)
	if len(items) != 4 || items[0].Name != "a b" || items[0].URI != server.URL+"/a%20b" {
		t.Fatalf("got %v", items)
	}
	for _, item := range items {
		if got := s.read(t, item); got != content || item.Size != int64(len(content)) || strings.Contains(item.URI, "s3cret") {
			t.Errorf("%v holds %.60q", item, got)
		}
	}
	if again := s.find(t, server.URL+"/whole?day=2&"+signed)[0]; !slices.ContainsFunc(items, func(item ingestor.Item) bool { return reflect.DeepEqual(item, again) }) {
		t.Errorf("a download that has not changed looks new, so a watch would never take it: %v", again)
	}
	_, err := s.Discover(t.Context(), Query{Inputs: []string{server.URL + "/denied?" + signed}})
	if err == nil || !strings.Contains(err.Error(), "403") || strings.Contains(err.Error(), "s3cret") {
		t.Errorf("got %v", err)
	}
}

func TestAWholeDownloadThatBreaksOffBeginsAgain(t *testing.T) {
	content := noise(100_000)
	var downloads atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Length", fmt.Sprint(len(content)))
		sent := content
		if r.Header.Get("Range") == "" && downloads.Add(1)%2 == 1 {
			sent = content[:100]
		}
		_, _ = io.WriteString(w, sent)
	}))
	defer server.Close()
	s := newSource(t, drivers.Config{})
	if got := s.read(t, s.find(t, server.URL+"/a.csv")[0]); got != content {
		t.Errorf("the file has %d bytes", len(got))
	}
	document := must(s.Fetch(t.Context(), ingestor.Request{Location: server.URL + "/a.json", Limit: 1 << 20}))
	if string(document.Content) != content || downloads.Load() != 4 {
		t.Errorf("the document has %d bytes after %d downloads", len(document.Content), downloads.Load())
	}
}

func TestAStreamThatHTTP2ResetsBeginsAgain(t *testing.T) {
	var downloads atomic.Int64
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, "half")
		if downloads.Add(1) == 1 {
			_ = http.NewResponseController(w).Flush()
			panic(http.ErrAbortHandler)
		}
		_, _ = io.WriteString(w, " and half")
	}))
	server.EnableHTTP2 = true
	server.StartTLS()
	defer server.Close()
	begin := func() (io.ReadCloser, error) {
		request := must(http.NewRequestWithContext(t.Context(), http.MethodGet, server.URL, nil))
		return webBody{must(server.Client().Do(request)).Body}, nil
	}
	if got, err := readWhole(t.Context(), begin, io.ReadAll); err != nil || string(got) != "half and half" {
		t.Errorf("got %q, %v", got, err)
	}
}
