package drivers

import (
	"context"
	"strings"
	"testing"

	"github.com/firecube/firecube/storage/remote"
)

func TestRegisteredSchemeIsOpened(t *testing.T) {
	if _, err := Open(t.Context(), "vault://shelf/cube", Config{}); err == nil || !strings.Contains(err.Error(), "not supported") {
		t.Fatalf("before it is registered: %v", err)
	}
	var opened string
	Register("vault", func(_ context.Context, name string, _ Config) (remote.Bucket, error) {
		opened = name
		return struct{ remote.Bucket }{}, nil
	})
	t.Cleanup(func() { delete(openers, "vault") })
	store, err := Open(t.Context(), "vault://shelf/cube/", Config{})
	if err != nil || opened != "shelf" || store.URI() != "vault://shelf/cube" {
		t.Errorf("opened %q: %v", opened, err)
	}
}
