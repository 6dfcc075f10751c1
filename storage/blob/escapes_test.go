package blob

import (
	"maps"
	"net/http"
	"sync/atomic"
	"testing"

	"github.com/firecube/firecube/storage/drivers"
	"github.com/firecube/firecube/storage/remote"
)

// putRaw stores objects under exactly these names, and leaves no mark.
func putRaw(t *testing.T, e *emulator, name string, objects map[string]string) remote.Bucket {
	open := map[*emulator]drivers.Opener{azurite: openAzure, fakeGCS: openGoogle}[e]
	bucket, err := open(t.Context(), name, drivers.Config{})
	must(t, err)
	for key, data := range objects {
		_, err := bucket.Put(t.Context(), key, []byte(data), remote.Condition{})
		must(t, err)
	}
	return bucket
}

func TestAProductWithEscapedKeysIsRefusedUntilTheyAreRenamed(t *testing.T) {
	for _, test := range []struct {
		emulator             *emulator
		root, key            string
		storedRoot, storedAs string
	}{
		{azurite, "cube", "RH%/c/0", "cube", "RH__0x25__/c/0"},
		{azurite, "run#1", "t/c/0", "run__0x23__1", "t/c/0"},
		{fakeGCS, "table", "note=etc../part", "table", "note=etc..__0x2f__part"},
	} {
		t.Run(test.root, func(t *testing.T) {
			e, ctx := test.emulator, t.Context()
			name := e.newBucket(t)
			path := name + "/" + test.root
			putRaw(t, e, name, map[string]string{
				test.storedRoot + "/.firecube/log/1": "log", test.storedRoot + "/" + test.storedAs: "values",
			})
			_, getErr := e.open(t, path).Get(ctx, test.key)
			_, listErr := contents(t, e.open(t, path))
			for _, err := range []error{getErr, listErr, e.open(t, path).Put(ctx, test.key, nil)} {
				wantAdvice(t, err, renameVariable+"=true")
			}

			for _, setting := range []string{"true", ""} {
				t.Setenv(renameVariable, setting)
				got, err := contents(t, e.open(t, path))
				if !maps.Equal(got, map[string]string{".firecube/log/1": "log", test.key: "values"}) {
					t.Errorf("got %v and %v", got, err)
				}
			}
		})
	}
}

func TestRenamingGoesOnAfterAKillAndReplacesNothing(t *testing.T) {
	name := azurite.newBucket(t)
	bucket := putRaw(t, azurite, name, map[string]string{
		"cube/.firecube/log/1": "log", "cube/a__0x25__": "copied", "cube/a%": "copied",
		"cube/b__0x25__": "ours", "cube/b%": "another's",
	})
	t.Setenv(renameVariable, "true")
	_, err := contents(t, azurite.open(t, name+"/cube"))
	wantAdvice(t, err, "move that one away")

	must(t, bucket.Delete(t.Context(), "cube/b%", remote.Condition{}))
	got, err := contents(t, azurite.open(t, name+"/cube"))
	if !maps.Equal(got, map[string]string{".firecube/log/1": "log", "a%": "copied", "b%": "ours"}) {
		t.Errorf("got %v and %v", got, err)
	}
}

func TestNamesThatOnlyLookEscapedAreLeftAlone(t *testing.T) {
	name, ctx := azurite.newBucket(t), t.Context()
	putRaw(t, azurite, name, map[string]string{"inputs/a__0x25__": "1", "cube/.firecube/log/1": "log"})
	must(t, azurite.open(t, name+"/cube").Put(ctx, "a__0x25__", []byte("1")))
	for _, folder := range []string{"/inputs", "/cube"} {
		if got, err := contents(t, azurite.open(t, name+folder)); got["a__0x25__"] != "1" {
			t.Errorf("%s: got %v and %v", folder, got, err)
		}
	}
}

func TestAPlainKeyCostsNoSearch(t *testing.T) {
	onEach(t, func(t *testing.T, e *emulator) {
		var requests atomic.Int32
		store := e.newStore(t, func(w http.ResponseWriter, r *http.Request, service http.Handler) {
			requests.Add(1)
			service.ServeHTTP(w, r)
		})
		writer, err := store.Writer(t.Context(), "run", held)
		must(t, err, writer.Put(t.Context(), "t/c/0", nil), writer.Flush(t.Context()))
		if requests.Load() != 1 {
			t.Errorf("a new chunk took %d requests", requests.Load())
		}
	})
}
