package web

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"
)

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func packed[Writer io.WriteCloser](newWriter func(io.Writer) Writer, text string) string {
	var buffer bytes.Buffer
	writer := newWriter(&buffer)
	_, _ = io.WriteString(writer, text)
	_ = writer.Close()
	return buffer.String()
}

func readWhole(t *testing.T, url string) (string, error) {
	body, _, err := NewClient(nil).File(url).Read(t.Context(), "", 0, -1)
	if err != nil {
		return "", err
	}
	defer body.Close()
	data, err := io.ReadAll(body)
	return string(data), err
}

func TestACompressedReplyGivesTheFile(t *testing.T) {
	const text = "station,value\n001,2.5\n"
	gzipped := packed(gzip.NewWriter, text)
	for _, test := range []struct {
		name, encoding, sent, want string
		ranges                     bool
	}{
		{"a.csv", "gzip", gzipped, text, false},
		{"a.csv", "X-Gzip", gzipped, text, false},
		{"a.csv", "deflate", packed(zlib.NewWriter, text), text, false},
		{"a.csv", "br", packed(brotli.NewWriter, text), text, false},
		{"a.csv", "zstd", string(zstd.EncodeTo(nil, []byte(text))), text, false},
		{"a.csv", "gzip, br", packed(brotli.NewWriter, gzipped), text, false},
		{"a.csv", "UTF-8", text, text, true},
		{"a.csv.gz", "gzip", gzipped, gzipped, true},
		{"a.csv.gz", "gzip", packed(gzip.NewWriter, gzipped), gzipped, true},
	} {
		url := serve(t, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Encoding", test.encoding)
			http.ServeContent(w, r, "", time.Unix(1e9, 0), strings.NewReader(test.sent))
		}) + "/" + test.name
		_, statErr := NewClient(nil).File(url).Stat(t.Context())
		got, err := readWhole(t, url)
		if err != nil || got != test.want || errors.Is(statErr, ErrNoRanges) == test.ranges {
			t.Errorf("%s as %s: got %q, %v and %v", test.name, test.encoding, got, statErr, err)
		}
	}
}

func TestACompressedReplyThatIsCutIsAnError(t *testing.T) {
	whole := packed(gzip.NewWriter, "station,value\n001,2.5\n")
	_, err := readWhole(t, serve(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Encoding", "gzip")
		_, _ = io.WriteString(w, whole[:len(whole)-9])
	}))
	if err == nil {
		t.Error("part of a file passed for all of it")
	}
}

func TestARedirectLeaksNoSecret(t *testing.T) {
	echo := serve(t, func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, r.URL, r.Header) })
	for _, location := range []string{echo + "/file", "/loop?token=s3cr3t", "/%zz?token=s3cr3t"} {
		url := serve(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Location", location)
			w.WriteHeader(http.StatusFound)
		})
		seen, err := readWhole(t, url+"/file?token=s3cr3t")
		told := cmp.Or(seen, fmt.Sprint(err))
		if strings.Contains(told, "s3cr3t") || (err == nil) != (location == echo+"/file") {
			t.Errorf("%s: %s", location, told)
		}
	}
}

func FuzzDecode(f *testing.F) {
	f.Add("gzip", "a.gz", packed(gzip.NewWriter, "text"))
	f.Add("zstd, br", "a", "text")
	f.Fuzz(func(_ *testing.T, encoding, name, sent string) {
		reply := &http.Response{Header: http.Header{"Content-Encoding": {encoding}}}
		reply.Body = io.NopCloser(strings.NewReader(sent))
		if body, err := decode(reply, name); err == nil {
			_, _ = io.CopyN(io.Discard, body, 1<<20)
		}
	})
}

func TestASearchThatHasMovedKeepsItsBody(t *testing.T) {
	echo := serve(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		fmt.Fprintf(w, "%s,%s,%s", r.Method, r.Header.Get("Content-Type"), body)
	})
	for _, test := range []struct {
		status     int
		path, want string
	}{
		{http.StatusMovedPermanently, "/search", "POST,application/json,{}"},
		{http.StatusFound, "/search/", "POST,application/json,{}"},
		{http.StatusFound, "/login", "GET,,"},
		{http.StatusSeeOther, "/search", "GET,,"},
	} {
		moved := serve(t, http.RedirectHandler(echo+test.path, test.status).ServeHTTP)
		body, _, err := NewClient(nil).Fetch(t.Context(), moved+"/search", nil, []byte("{}"))
		if err != nil {
			t.Fatal(err)
		}
		got, err := io.ReadAll(body)
		body.Close()
		if string(got) != test.want {
			t.Errorf("%d to %s: got %q and %v", test.status, test.path, got, err)
		}
	}
}
