package monitors

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/ingestortest"
)

func notifier(t *testing.T, monitor ingestor.Monitor, options map[string]any) func(ingestor.Stage) error {
	ctx, err := ingestortest.Start(monitor, options)
	if err != nil {
		t.Fatal(err)
	}
	return func(stage ingestor.Stage) error {
		return monitor.Notify(ctx, ingestor.Event{Stage: stage, Items: []ingestor.Item{{Name: "a.nc"}}})
	}
}

func TestFileGetsALineForEachChosenStage(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "events.jsonl")
	notify := notifier(t, new(jsonLines), map[string]any{"path": path, "stages": "after_discovery,after_run"})
	for _, stage := range []ingestor.Stage{ingestor.BeforeRun, ingestor.AfterDiscovery, ingestor.AfterRun} {
		if err := notify(stage); err != nil {
			t.Fatal(err)
		}
	}
	text, _ := os.ReadFile(path)
	if strings.Count(string(text), `"item_count":1}`+"\n") != 2 || strings.Contains(string(text), "before_run") {
		t.Errorf("the file holds:\n%s", text)
	}
}

func TestWebhookPostsWithItsToken(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if r.Header.Get("Authorization") != "Bearer sesame" || !strings.Contains(string(body), `"stage":"before_run"`) {
			w.WriteHeader(http.StatusForbidden)
		}
	}))
	defer server.Close()
	notify := notifier(t, new(webhook), map[string]any{"url": server.URL, "token": "sesame"})
	if err := notify(ingestor.BeforeRun); err != nil {
		t.Error(err)
	}
	if err := notify(ingestor.AfterRun); err == nil || !strings.Contains(err.Error(), "403") {
		t.Errorf("a refusal gave %v", err)
	}
}

func TestSilentWebhookIsLeftAloneAndItsAddressIsNotShown(t *testing.T) {
	var requests atomic.Int64
	release := make(chan struct{})
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { requests.Add(1); <-release }))
	defer server.Close()
	defer close(release)
	notify := notifier(t, new(webhook), map[string]any{"url": server.URL + "/sesame", "timeout": "20ms"})
	if err := notify(ingestor.BeforeRun); err == nil || strings.Contains(err.Error(), "sesame") {
		t.Errorf("got %v", err)
	}
	if err := notify(ingestor.BeforeBatch); err != nil || requests.Load() > 1 {
		t.Errorf("got %v after %d requests", err, requests.Load())
	}
}
