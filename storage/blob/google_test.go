package blob

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/firecube/firecube/storage"
	"github.com/firecube/firecube/storage/storagetest"
)

func TestGoogleCredentialsAreUsedOrExplained(t *testing.T) {
	endpoint := storagetest.Proxy(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		switch {
		case r.URL.Path == "/token" && r.FormValue("refresh_token") == "fresh":
			_, _ = io.WriteString(w, `{"access_token": "granted", "expires_in": 3600}`)
		case r.Header.Get("Authorization") == "Bearer granted":
			http.Error(w, "No such object: bucket/a", http.StatusNotFound)
		default:
			http.Error(w, `{"error": "invalid_grant"}`, http.StatusBadRequest)
		}
	}), nil)
	// The variable is always set, so the client never looks for a metadata server.
	path := filepath.Join(t.TempDir(), "credentials.json")
	t.Setenv("GOOGLE_APPLICATION_CREDENTIALS", path)
	_, err := newGoogle(t.Context(), "bucket", endpoint, false)
	wantAdvice(t, err, "set GOOGLE_APPLICATION_CREDENTIALS")

	for token, want := range map[string]error{"stale": fs.ErrPermission, "fresh": storage.ErrNotFound} {
		const form = `{"type": "authorized_user", "client_id": "a", "refresh_token": %q, "token_uri": %q}`
		must(t, os.WriteFile(path, fmt.Appendf(nil, form, token, endpoint+"/token"), 0o600))
		bucket, err := newGoogle(t.Context(), "bucket", endpoint, false)
		must(t, err)
		if _, err := bucket.Stat(t.Context(), "a"); !errors.Is(err, want) {
			t.Errorf("with a %s token: %v", token, err)
		}
	}
}

func TestA404ForAListedObjectIsNotBelieved(t *testing.T) {
	var lied atomic.Bool
	store := fakeGCS.newStore(t, func(w http.ResponseWriter, r *http.Request, service http.Handler) {
		if strings.HasSuffix(r.URL.Path, "/a") && !lied.Swap(true) {
			http.NotFound(w, r)
			return
		}
		service.ServeHTTP(w, r)
	})
	must(t, store.Put(t.Context(), "a", nil))
	_, err := store.Get(t.Context(), "a")
	wantAdvice(t, err, "run again")
	_, err = store.Get(t.Context(), "a")
	must(t, err)
}
