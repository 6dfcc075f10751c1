package blob

import (
	"errors"
	"net/http"
	"testing"

	"gocloud.dev/blob/memblob"
	"google.golang.org/api/googleapi"

	"github.com/firecube/firecube/storage"
	"github.com/firecube/firecube/storage/remote"
	"github.com/firecube/firecube/storage/storagetest"
)

func TestConformance(t *testing.T) {
	storagetest.Run(t, func(t *testing.T) storage.Store {
		store, err := remote.New(New("mem://bucket", memblob.OpenBucket(nil)), "mem://bucket/cube", "cube")
		if err != nil {
			t.Fatal(err)
		}
		return store
	})
}

func TestDeniedAccessIsNotAMissingObject(t *testing.T) {
	err := New("gs://bucket", nil).explain("key", &googleapi.Error{Code: http.StatusForbidden})
	if err == nil || errors.Is(err, storage.ErrNotFound) {
		t.Errorf("got %v", err)
	}
}
