package web

import (
	"errors"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

func useNetrc(t *testing.T, text string) {
	path := filepath.Join(t.TempDir(), "netrc")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("NETRC", path)
}

func hostOf(address string) string { return strings.TrimPrefix(address, "http://") }

func sendFile(w http.ResponseWriter, r *http.Request) {
	http.ServeContent(w, r, "a.bin", time.Unix(1e9, 0), strings.NewReader("content"))
}

func statAll(t *testing.T, file *File, times int) {
	var group sync.WaitGroup
	for range times {
		group.Go(func() {
			if _, err := file.Stat(t.Context()); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
}

func TestALoginOnAnotherHostIsMadeOnceAndStaysThere(t *testing.T) {
	var data string
	var logins atomic.Int64
	store := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization")+r.Header.Get("Cookie")+r.Referer() != "" {
			t.Errorf("the store was sent %v", r.Header)
		}
		sendFile(w, r)
	})
	login := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if name, password, _ := r.BasicAuth(); name != "ada" || password != "open-sesame" {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		logins.Add(1)
		http.SetCookie(w, &http.Cookie{Name: "account", Value: "1"})
		http.Redirect(w, r, data+"/welcome", http.StatusFound)
	})
	data = serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "" || strings.Contains(r.Header.Get("Cookie"), "account") {
			t.Errorf("the data's host was sent %v", r.Header)
		}
		next := login
		if r.URL.Path == "/welcome" {
			http.SetCookie(w, &http.Cookie{Name: "session", Value: "2", Path: "/"})
			next = "/a.bin"
		} else if r.Header.Get("Cookie") == "session=2" {
			next = store
		}
		http.Redirect(w, r, next, http.StatusFound)
	})

	useNetrc(t, "default login ada password open-sesame\n")
	_, err := NewClient(nil).File(data + "/a.bin").Stat(t.Context())
	if !errors.Is(err, fs.ErrPermission) || !strings.Contains(err.Error(), ".netrc") {
		t.Errorf("with only a default login: %v", err)
	}
	useNetrc(t, "machine "+hostOf(login)+" login ada password open-sesame\n")
	statAll(t, NewClient(nil).File(data+"/a.bin"), 8)
	if logins.Load() != 1 {
		t.Errorf("it logged in %d times", logins.Load())
	}
}

func TestATokenAndAHeaderDoNotFollowARedirect(t *testing.T) {
	other := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization")+r.Header.Get("X-Page")+r.Header.Get("Cookie")+r.Referer() != "" {
			t.Errorf("the other host was sent %v", r.Header)
		}
		sendFile(w, r)
	})
	for _, status := range []int{301, 302, 303, 307, 308} {
		own := serve(t, func(w http.ResponseWriter, r *http.Request) {
			if r.Header.Get("Authorization") != "Bearer abc" || r.Header.Get("X-Page") != "2" {
				t.Errorf("the host was sent %v", r.Header)
			}
			http.SetCookie(w, &http.Cookie{Name: "session", Value: "1"})
			http.Redirect(w, r, other, status)
		})
		client := NewClient(map[string]Host{hostOf(own): {Token: "abc"}})
		header := map[string]string{"X-Page": "2", "Cookie": "page=2"}
		body, found, err := client.Fetch(t.Context(), own, header, []byte("{}"))
		if err != nil || found != other {
			t.Fatal(status, found, err)
		}
		body.Close()
	}
}

func TestALoginIsNotSentInTheClear(t *testing.T) {
	known := newHosts(map[string]Host{"data.example": {Token: "abc"}})
	for address, want := range map[string]string{
		"https://DATA.example:443/a": "Bearer abc",
		"http://data.example/a":      "",
		"https://data.example:8443":  "",
		"https://sub.data.example":   "",
	} {
		parsed, _ := url.Parse(address)
		if got := known.of(parsed).authorization; got != want {
			t.Errorf("%s gets %q", address, got)
		}
	}
}

func TestADamagedNetrcIsNamedButNotQuoted(t *testing.T) {
	useNetrc(t, "machine a login b password open sesame\n")
	address := serve(t, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusUnauthorized) })
	_, err := NewClient(nil).File(address).Stat(t.Context())
	if err == nil || !strings.Contains(err.Error(), "near line") || strings.Contains(err.Error(), "sesame") {
		t.Error(err)
	}
}

func TestAHostGetsFewRequestsAndItsPause(t *testing.T) {
	var active, requests atomic.Int64
	start := time.Now()
	address := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if active.Add(1) > 2 {
			t.Error("more than two requests are under way")
		}
		time.Sleep(2 * time.Millisecond)
		active.Add(-1)
		if requests.Add(1) == 1 {
			w.Header().Set("Retry-After", "1")
			w.WriteHeader(http.StatusTooManyRequests)
			return
		}
		sendFile(w, r)
	})
	statAll(t, NewClient(map[string]Host{hostOf(address): {Requests: 2}}).File(address), 12)
	if time.Since(start) < time.Second || requests.Load() != 13 {
		t.Errorf("%d requests in %s", requests.Load(), time.Since(start))
	}
}

func TestALongPauseEndsTheRequest(t *testing.T) {
	address := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After", time.Now().Add(time.Hour).UTC().Format(http.TimeFormat))
		w.WriteHeader(http.StatusTooManyRequests)
	})
	_, err := NewClient(nil).File(address).Stat(t.Context())
	if err == nil || !strings.Contains(err.Error(), "--resume") {
		t.Error(err)
	}
}
