package s3_test

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/firecube/firecube/storage"
	"github.com/firecube/firecube/storage/s3/s3test"
	"github.com/firecube/firecube/storage/storagetest"
)

func TestALateAttemptUndoesNothing(t *testing.T) { storagetest.RunLate(t, fake) }

func newWriter(t *testing.T, store storage.Store) storage.Writer {
	t.Helper()
	writer, err := store.Writer(t.Context(), "run", held)
	if err != nil {
		t.Fatal(err)
	}
	return writer
}

func TestNewObjectsTakeOneRequestEach(t *testing.T) {
	var requests atomic.Int32
	writer := newWriter(t, fake(t, func(w http.ResponseWriter, r *http.Request, service http.Handler) {
		requests.Add(1)
		service.ServeHTTP(w, r)
	}))
	requests.Store(0)
	var err error
	for i := 0; i < 100 && err == nil; i++ {
		err = writer.Put(t.Context(), fmt.Sprint("c/", i), []byte("chunk"))
	}
	if err = cmp.Or(err, writer.Flush(t.Context())); err != nil || requests.Load() != 100 {
		t.Errorf("%d requests, and %v", requests.Load(), err)
	}
}

func TestAReplyThatBreaksOffIsAskedForAgain(t *testing.T) {
	isCopy := func(r *http.Request) bool { return r.Header.Get("X-Amz-Copy-Source") != "" }
	isList := func(r *http.Request) bool { return r.URL.Query().Has("list-type") }
	for _, struck := range []func(*http.Request) bool{isCopy, isList} {
		// The connection drops within the body, or ends as if the body were whole.
		for _, cut := range []struct {
			keep    int
			dropped bool
		}{{0, false}, {0, true}, {70, false}, {70, true}} {
			var done atomic.Bool
			store, ctx := fake(t, func(w http.ResponseWriter, r *http.Request, service http.Handler) {
				if !struck(r) || done.Swap(true) {
					service.ServeHTTP(w, r)
					return
				}
				whole := httptest.NewRecorder()
				service.ServeHTTP(whole, r)
				if cut.dropped {
					w.Header().Set("Content-Length", fmt.Sprint(whole.Body.Len()))
				}
				_, _ = w.Write(whole.Body.Bytes()[:cut.keep])
			}), t.Context()
			writer := newWriter(t, store)
			err := cmp.Or(store.Put(ctx, "a", []byte("1")), writer.Move(ctx, "a", "b"), writer.Flush(ctx))
			var keys []string
			for info, failure := range store.List(ctx, "") {
				keys, err = append(keys, info.Key), cmp.Or(err, failure)
			}
			if err != nil || fmt.Sprint(keys) != "[b]" || !done.Load() {
				t.Errorf("%+v: listed %v, and %v", cut, keys, err)
			}
		}
	}
}

// conflictOnce spoils the first upload that is completed, for good.
func conflictOnce() around {
	var spoiled atomic.Pointer[string]
	return refusing(409, "ConditionalRequestConflict", func(r *http.Request) bool {
		id := r.URL.Query().Get("uploadId")
		return completes(r) && (spoiled.CompareAndSwap(nil, &id) || *spoiled.Load() == id)
	})
}

func TestAConflictAtTheEndOfAnUploadBeginsItAgain(t *testing.T) {
	data, ctx := make([]byte, 19<<20), t.Context()
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	stream := func(writer storage.Writer) error {
		source := struct{ io.Reader }{bytes.NewReader(data)} // it is read once, in small pieces
		return writer.Stream(ctx, "a", func(out io.Writer) error {
			_, err := io.Copy(out, source)
			return err
		})
	}
	put := func(writer storage.Writer) error { return writer.Put(ctx, "a", data) }
	for _, write := range []func(storage.Writer) error{stream, put} {
		store := fake(t, conflictOnce())
		err := write(newWriter(t, store))
		if got, _ := store.Get(ctx, "a"); err != nil || !bytes.Equal(got, data) {
			t.Errorf("%d bytes are stored, and %v", len(got), err)
		}
	}

	// With no room for a copy, only the upload that meets the conflict fails.
	t.Setenv("TMPDIR", os.DevNull)
	store := fake(t, conflictOnce())
	if err := stream(newWriter(t, store)); err == nil || !strings.Contains(err.Error(), "run again") {
		t.Errorf("got %v", err)
	}
	if err := stream(newWriter(t, store)); err != nil {
		t.Error(err)
	}
}

func TestConformanceOfADirectoryBucket(t *testing.T) {
	const name = "data--use1-az4--x-s3"
	const session = `<CreateSessionResult><Credentials><AccessKeyId>a</AccessKeyId><SecretAccessKey>s</SecretAccessKey>
		<SessionToken>t</SessionToken><Expiration>2999-01-01T00:00:00Z</Expiration></Credentials></CreateSessionResult>`
	storagetest.Run(t, func(t *testing.T) storage.Store {
		config := s3test.Start(t, func(w http.ResponseWriter, r *http.Request, s3 http.Handler) {
			query := r.URL.Query()
			partOfAName := query.Has("prefix") && !strings.HasSuffix(query.Get("prefix"), "/")
			switch {
			case query.Has("session"):
				_, _ = io.WriteString(w, session)
			case partOfAName, r.Header.Get("Content-Md5") != "":
				refuse(w, 400, "InvalidRequest")
			default:
				r.URL.Path, r.URL.RawPath = strings.Replace(r.URL.Path, name, "bucket", 1), ""
				if source := r.Header.Get("X-Amz-Copy-Source"); source != "" {
					r.Header.Set("X-Amz-Copy-Source", strings.Replace(source, name, "bucket", 1))
				}
				s3.ServeHTTP(w, r)
			}
		})
		return open(t, "s3://"+name+"/cube", config)
	})
}

func TestOnlyA404ForTheObjectIsNotFound(t *testing.T) {
	webServer := func(w http.ResponseWriter, r *http.Request, _ http.Handler) { http.NotFound(w, r) }
	for advice, store := range map[string]storage.Store{
		"bucket does not exist": open(t, "s3://absent/cube", s3test.Start(t, nil)),
		"FIRECUBE_ENDPOINT_URL": fake(t, webServer),
	} {
		_, statErr := store.Stat(t.Context(), "a")
		_, getErr := store.Get(t.Context(), "a")
		failures := []error{statErr, getErr, store.Delete(t.Context(), "a")}
		for _, err := range store.List(t.Context(), "") {
			failures = append(failures, err)
		}
		for _, err := range failures {
			if err == nil || errors.Is(err, storage.ErrNotFound) || !strings.Contains(err.Error(), advice) {
				t.Errorf("got %v, want %q", err, advice)
			}
		}
	}
}

func TestMoreAttemptsGetPastThrottling(t *testing.T) {
	for attempts, advice := range map[string]string{"2": "raise AWS_MAX_ATTEMPTS", "3": storage.ErrNotFound.Error()} {
		t.Setenv("AWS_MAX_ATTEMPTS", attempts)
		var requests atomic.Int32
		store := fake(t, refusing(503, "SlowDown", func(*http.Request) bool { return requests.Add(1) <= 2 }))
		if _, err := store.Get(t.Context(), "a"); err == nil || !strings.Contains(err.Error(), advice) {
			t.Errorf("with %s attempts: %v", attempts, err)
		}
	}
}

func TestRacingPutsAllSucceed(t *testing.T) {
	config := s3test.Start(t, nil)
	var racers sync.WaitGroup
	for racer := range 16 {
		store := open(t, "s3://bucket/cube", config)
		racers.Go(func() {
			if err := store.Put(t.Context(), "snapshot", fmt.Append(nil, racer)); err != nil {
				t.Error(err)
			}
		})
	}
	racers.Wait()
}
