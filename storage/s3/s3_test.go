package s3_test

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/firecube/firecube/storage"
	"github.com/firecube/firecube/storage/drivers"
	"github.com/firecube/firecube/storage/s3/s3test"
	"github.com/firecube/firecube/storage/storagetest"
)

type around = storagetest.Around

func open(t *testing.T, uri string, config drivers.Config) storage.Store {
	t.Helper()
	store, err := drivers.Open(t.Context(), uri, config)
	if err != nil {
		t.Fatal(err)
	}
	return store
}

func fake(t *testing.T, around around) storage.Store {
	return open(t, "s3://bucket/cube", s3test.Start(t, around))
}

func held() error { return nil }

func refuse(w http.ResponseWriter, status int, code string) {
	w.WriteHeader(status)
	fmt.Fprintf(w, "<Error><Code>%s</Code></Error>", code)
}

func wantContent(t *testing.T, store storage.Store, key, want string) {
	t.Helper()
	if got, err := store.Get(t.Context(), key); string(got) != want || err != nil {
		t.Errorf("%s holds %q (%v), want %q", key, got, err, want)
	}
}

func TestConformance(t *testing.T) {
	storagetest.Run(t, func(t *testing.T) storage.Store { return fake(t, nil) })
}

// The service needs a bucket named firecube, and AWS's variables hold the keys.
func TestConformanceOfARealService(t *testing.T) {
	endpoint := os.Getenv("FIRECUBE_TEST_S3_ENDPOINT")
	if endpoint == "" {
		t.Skip("FIRECUBE_TEST_S3_ENDPOINT is not set")
	}
	storagetest.Run(t, func(t *testing.T) storage.Store {
		return open(t, "s3://firecube/conformance/"+rand.Text(), drivers.Config{Endpoint: endpoint})
	})
}

// once has the first request about the object a go wrong.
func once(fault around) around {
	var struck atomic.Bool
	return func(w http.ResponseWriter, r *http.Request, service http.Handler) {
		if strings.HasSuffix(r.URL.Path, "/a") && !struck.Swap(true) {
			fault(w, r, service)
		} else {
			service.ServeHTTP(w, r)
		}
	}
}

func refusing(status int, code string, when func(*http.Request) bool) around {
	return func(w http.ResponseWriter, r *http.Request, service http.Handler) {
		if when == nil || when(r) {
			refuse(w, status, code)
		} else {
			service.ServeHTTP(w, r)
		}
	}
}

func TestWritesGetPastTheWaysOfServices(t *testing.T) {
	for name, behaviour := range map[string]around{
		"a conflict": once(refusing(409, "ConditionalRequestConflict", nil)),
		"throttling": once(refusing(503, "SlowDown", nil)),
		"a lost reply": once(func(_ http.ResponseWriter, r *http.Request, service http.Handler) {
			service.ServeHTTP(httptest.NewRecorder(), r)
			panic(http.ErrAbortHandler)
		}),
		"no newer checksums": refusing(400, "InvalidArgument", func(r *http.Request) bool {
			return strings.Contains(strings.ToLower(fmt.Sprint(r.Header)), "checksum") ||
				r.ContentLength > 0 && r.Header.Get("Content-Md5") == ""
		}),
		"no quotes in If-Match": refusing(412, "PreconditionFailed", func(r *http.Request) bool {
			return strings.Contains(r.Header.Get("If-Match"), `"`)
		}),
		"no conditional copy or delete": refusing(501, "NotImplemented", func(r *http.Request) bool {
			return r.ContentLength == 0 && r.Header.Get("If-Match")+r.Header.Get("If-None-Match") != ""
		}),
		"another region": func(w http.ResponseWriter, r *http.Request, service http.Handler) {
			w.Header().Set("X-Amz-Bucket-Region", "eu-north-1")
			refusing(301, "PermanentRedirect", func(r *http.Request) bool {
				return !strings.Contains(r.Header.Get("Authorization"), "eu-north-1")
			})(w, r, service)
		},
	} {
		t.Run(name, func(t *testing.T) {
			store, ctx := fake(t, behaviour), t.Context()
			writer, err := store.Writer(ctx, "run", held)
			if err != nil {
				t.Fatal(err)
			}
			err = errors.Join(writer.Put(ctx, "a", []byte("1")), writer.Flush(ctx), writer.Put(ctx, "a", []byte("2")), writer.Flush(ctx),
				writer.Move(ctx, "a", "b"), writer.Flush(ctx))
			if _, moved := store.Stat(ctx, "a"); err != nil || !errors.Is(moved, storage.ErrNotFound) {
				t.Fatal(err, moved)
			}
			wantContent(t, store, "b", "2")
		})
	}
}

func large(out io.Writer) error {
	_, err := out.Write(make([]byte, 16<<20+1))
	return err
}

func completes(r *http.Request) bool {
	return r.Method == http.MethodPost && r.URL.Query().Has("uploadId")
}

func TestAnUploadInPartsOutlivesALostReply(t *testing.T) {
	var lost atomic.Bool
	store, ctx := fake(t, func(w http.ResponseWriter, r *http.Request, service http.Handler) {
		if completes(r) && !lost.Swap(true) {
			service.ServeHTTP(httptest.NewRecorder(), r)
			panic(http.ErrAbortHandler)
		}
		service.ServeHTTP(w, r)
	}), t.Context()
	writer, err := store.Writer(ctx, "run", held)
	if err := cmp.Or(err, writer.Stream(ctx, "a", large), writer.Flush(ctx)); err != nil || !lost.Load() {
		t.Fatal(err)
	}
}

func TestATakeoverAbortsUploadsInParts(t *testing.T) {
	var store storage.Store
	ctx := t.Context()
	store = fake(t, func(w http.ResponseWriter, r *http.Request, service http.Handler) {
		if completes(r) {
			if err := store.Revoke(ctx, "run"); err != nil {
				t.Error(err)
			}
		}
		service.ServeHTTP(w, r)
	})
	writer, err := store.Writer(ctx, "run", held)
	if err := cmp.Or(err, writer.Stream(ctx, "a", large)); err == nil || !strings.Contains(err.Error(), "NoSuchUpload") {
		t.Errorf("got %v", err)
	}
}

func TestACopyThatFailsAfterA200KeepsItsSource(t *testing.T) {
	t.Setenv("AWS_MAX_ATTEMPTS", "1")
	for _, body := range []string{"", "  <Error><Code>InternalError</Code></Error>"} {
		store, ctx := fake(t, func(w http.ResponseWriter, r *http.Request, service http.Handler) {
			if r.Header.Get("X-Amz-Copy-Source") == "" {
				service.ServeHTTP(w, r)
			} else {
				_, _ = io.WriteString(w, body)
			}
		}), t.Context()
		writer, err := store.Writer(ctx, "run", held)
		if err := cmp.Or(err, store.Put(ctx, "a", []byte("1")), writer.Move(ctx, "a", "b")); err != nil {
			t.Fatal(err)
		}
		if writer.Flush(ctx) == nil {
			t.Errorf("the answer %q passed for a copy", body)
		}
		wantContent(t, store, "a", "1")
	}
}

func TestAPassingRefusalDoesNotEndConditions(t *testing.T) {
	var expired atomic.Bool
	store := fake(t, func(w http.ResponseWriter, r *http.Request, service http.Handler) {
		deletesA := r.Method == http.MethodDelete && strings.HasSuffix(r.URL.Path, "/a")
		if deletesA && r.Header.Get("If-Match") == "" {
			t.Error("a delete was sent with no condition")
		}
		refusing(400, "TokenRefreshRequired", func(*http.Request) bool { return deletesA && !expired.Swap(true) })(w, r, service)
	})
	writer, err := store.Writer(t.Context(), "run", held)
	if err := cmp.Or(err, store.Put(t.Context(), "a", []byte("1"))); err != nil {
		t.Fatal(err)
	}
	if err := cmp.Or(writer.Delete(t.Context(), "a"), writer.Flush(t.Context())); err == nil {
		t.Error("the refusal was not reported")
	}
}

func TestAServiceThatIgnoresAConditionIsRefused(t *testing.T) {
	for _, header := range []string{"If-None-Match", "If-Match"} {
		store := fake(t, func(w http.ResponseWriter, r *http.Request, service http.Handler) {
			r.Header.Del(header)
			service.ServeHTTP(w, r)
		})
		if err := store.Create(t.Context(), "a", nil); err == nil || !strings.Contains(err.Error(), "conditional writes") {
			t.Errorf("without %s: %v", header, err)
		}
	}
}

func TestARequestDelayedPastATakeoverChangesNothing(t *testing.T) {
	for name, before := range map[string][]byte{"a new object": nil, "a replaced object": []byte("old")} {
		t.Run(name, func(t *testing.T) {
			var store storage.Store
			var armed atomic.Bool
			ctx := t.Context()
			store = fake(t, func(w http.ResponseWriter, r *http.Request, service http.Handler) {
				wouldSucceed := before == nil || r.Header.Get("If-Match") != ""
				if r.Method == http.MethodPut && wouldSucceed && armed.Swap(false) {
					if err := errors.Join(store.Revoke(ctx, "run"), store.Put(ctx, "a", []byte("successor"))); err != nil {
						t.Error(err)
					}
				}
				service.ServeHTTP(w, r)
			})
			writer, err := store.Writer(ctx, "run", held)
			if err == nil && before != nil {
				err = store.Put(ctx, "a", before)
			}
			if armed.Store(true); err != nil {
				t.Fatal(err)
			}
			if err := cmp.Or(writer.Put(ctx, "a", []byte("stale")), writer.Flush(ctx)); !errors.Is(err, storage.ErrFenced) {
				t.Errorf("got %v", err)
			}
			wantContent(t, store, "a", "successor")
		})
	}
}

func TestARetryAsksForTheClaimAgain(t *testing.T) {
	var lost atomic.Bool
	store, ctx := fake(t, once(func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		lost.Store(true)
		refuse(w, 503, "SlowDown")
	})), t.Context()
	writer, err := store.Writer(ctx, "run", func() error { return map[bool]error{true: storage.ErrFenced}[lost.Load()] })
	if err != nil {
		t.Fatal(err)
	}
	if err := cmp.Or(writer.Put(ctx, "a", nil), writer.Flush(ctx)); !errors.Is(err, storage.ErrFenced) {
		t.Errorf("got %v", err)
	}
}

func TestManyWritesAreInFlightAndListedByPages(t *testing.T) {
	const objects = 50
	var arrived sync.WaitGroup
	arrived.Add(objects)
	store, ctx := fake(t, func(w http.ResponseWriter, r *http.Request, service http.Handler) {
		if strings.Contains(r.URL.Path, "/c/") {
			arrived.Done()
			arrived.Wait()
		} else if r.Method == http.MethodGet {
			r.URL.RawQuery += "&max-keys=7"
		}
		service.ServeHTTP(w, r)
	}), t.Context()
	writer, err := store.Writer(ctx, "run", held)
	for i := 0; i < objects && err == nil; i++ {
		err = writer.Put(ctx, fmt.Sprint("c/", i), []byte("chunk"))
	}
	if err != nil || writer.Flush(ctx) != nil {
		t.Fatal(err, writer.Flush(ctx))
	}
	keys := map[string]error{}
	for info, err := range store.List(ctx, "c") {
		keys[info.Key] = err
	}
	if len(keys) != objects || keys[""] != nil {
		t.Errorf("listed %v", keys)
	}
}

func TestErrorsSayWhatToDo(t *testing.T) {
	good := s3test.Start(t, nil)
	t.Setenv("AWS_MAX_ATTEMPTS", "1")
	for _, variable := range []string{"ACCESS_KEY_ID", "SECRET_ACCESS_KEY", "WEB_IDENTITY_TOKEN_FILE", "CONTAINER_CREDENTIALS_RELATIVE_URI", "CONTAINER_CREDENTIALS_FULL_URI"} {
		t.Setenv("AWS_"+variable, "")
	}
	for _, test := range []struct {
		uri    string
		config drivers.Config
		want   string
	}{
		{"s3://absent/cube", good, "bucket does not exist"},
		{"s3://bucket", drivers.Config{Endpoint: good.Endpoint}, "--storage-anonymous"},
		{"s3://bucket", drivers.Config{Endpoint: good.Endpoint, SecretKey: "test-secret"}, "set both"},
		{"s3://bucket", drivers.Config{Endpoint: "http://me:test-secret@127.0.0.1", Anonymous: true}, "no credentials in it"},
		{"s3://me:test-secret@bucket", good, "s3://BUCKET/PATH"},
		{"s3://bucket", s3test.Start(t, refusing(403, "SignatureDoesNotMatch", nil)), "credentials were rejected"},
		{"s3://bucket", s3test.Start(t, refusing(403, "AccessDenied", nil)), "access denied"},
		{"s3://bucket", s3test.Start(t, refusing(400, "ExpiredToken", nil)), "renew them"},
		{"s3://bucket", s3test.Start(t, refusing(403, "InvalidObjectState", nil)), "restore it"},
		{"s3://bucket", s3test.Start(t, refusing(503, "SlowDown", nil)), "AWS_MAX_ATTEMPTS"},
		{"s3://bucket", s3test.Start(t, refusing(400, "AuthorizationHeaderMalformed", nil)), "FIRECUBE_REGION"},
		{"s3://bucket", s3test.Start(t, func(http.ResponseWriter, *http.Request, http.Handler) { panic(http.ErrAbortHandler) }), "cannot reach"},
	} {
		store, err := drivers.Open(t.Context(), test.uri, test.config)
		if err == nil {
			_, err = store.Get(t.Context(), "a")
		}
		if err == nil || errors.Is(err, storage.ErrNotFound) || !strings.Contains(err.Error(), test.want) || strings.Contains(err.Error(), "test-secret") {
			t.Errorf("got %v, want %q", err, test.want)
		}
		if errors.Is(err, fs.ErrPermission) != (test.want == "access denied") {
			t.Errorf("%v is mistaken as to fs.ErrPermission", err)
		}
	}
}
