package zarr

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/firecube/firecube/storage"
)

// Source is where a hierarchy is read from. A storage.Store is one. Both methods
// give storage.ErrNotFound for a missing key.
type Source interface {
	Get(ctx context.Context, key string) ([]byte, error)
	Open(ctx context.Context, key string) (storage.Object, error)
}

// PooledSource is a Source whose Get takes its memory from codec.Buffer, so that a
// Reader gives it back. Memory from elsewhere would only pile up in the pool.
type PooledSource interface {
	Source
	Pooled()
}

// ErrNoMetadata means that a store has no Zarr metadata of the kind asked for at its root.
var ErrNoMetadata = errors.New("no Zarr metadata (zarr.json, .zgroup or .zarray) at its root")

const (
	// maxMetadata is the bytes of all documents of a store.
	maxMetadata = 32 << 20
	// maxValues is their JSON values, each of which takes many times its text in memory.
	maxValues        = 1 << 20
	maxNesting       = 32
	maxDepth         = 64
	metadataRequests = storage.Requests / 4
)

// IsMetadata reports whether a key names a metadata document.
func IsMetadata(key string) bool {
	return slices.Contains([]string{keyV3, keyArray, keyAttrs, keyGroup, keyConsolidated}, path.Base(key))
}

// Load reads each node's own metadata. sizes lists the store by key; objects that are
// not metadata are ignored. Where both versions are present, 3 is read.
func Load(ctx context.Context, source Source, sizes map[string]int64) (*Hierarchy, error) {
	wanted := []string{keyV3}
	if _, found := sizes[keyV3]; !found {
		wanted = []string{keyArray, keyAttrs, keyGroup}
	}
	var keys []string
	room := int64(maxMetadata)
	for key, size := range sizes {
		if slices.Contains(wanted, path.Base(key)) && !strings.HasPrefix(key, ".firecube/") {
			keys = append(keys, key)
			if room -= size; room < 0 {
				return nil, fmt.Errorf("its metadata is over the limit of %d MiB", maxMetadata>>20)
			}
		}
	}
	documents := map[string]json.RawMessage{}
	var mu sync.Mutex
	var reads errgroup.Group
	reads.SetLimit(metadataRequests)
	for _, key := range keys {
		reads.Go(func() error {
			data, err := source.Get(ctx, key)
			mu.Lock()
			defer mu.Unlock()
			documents[key] = data
			return err
		})
	}
	if err := reads.Wait(); err != nil {
		return nil, err
	}
	if err := checkSize(documents); err != nil {
		return nil, err
	}
	return parseDocuments(documents)
}

// LoadConsolidated reads the consolidated metadata alone, as xarray does. It gives
// ErrNoMetadata if there is none.
func LoadConsolidated(ctx context.Context, source Source) (*Hierarchy, error) {
	key := keyV3
	root, err := source.Get(ctx, key)
	if errors.Is(err, storage.ErrNotFound) {
		key = keyConsolidated
		root, err = source.Get(ctx, key)
	}
	if errors.Is(err, storage.ErrNotFound) {
		return nil, ErrNoMetadata
	} else if err != nil {
		return nil, err
	}
	if err := checkSize(map[string]json.RawMessage{key: root}); err != nil {
		return nil, err
	}
	var listed struct {
		V2 map[string]json.RawMessage `json:"metadata"`
		V3 struct {
			Metadata map[string]json.RawMessage `json:"metadata"`
		} `json:"consolidated_metadata"`
	}
	if err := unmarshal(root, &listed); err != nil {
		return nil, fmt.Errorf("%s: %w", key, err)
	}
	if key == keyConsolidated {
		return parseDocuments(listed.V2)
	}
	if listed.V3.Metadata == nil {
		return nil, ErrNoMetadata
	}
	documents := map[string]json.RawMessage{keyV3: root}
	for name, document := range listed.V3.Metadata {
		documents[name+"/"+keyV3] = document
	}
	return parseDocuments(documents)
}

// checkSize refuses documents that would take too much memory to decode or to write again.
func checkSize(documents map[string]json.RawMessage) error {
	values := 0
	for key, document := range documents {
		nesting := 0
		for _, escaped := range "<>&" { // each is six bytes when it is written again
			values += bytes.Count(document, []byte{byte(escaped)})
		}
		for _, c := range unquoted(document) {
			switch c {
			case '[', '{':
				values, nesting = values+1, nesting+1
			case ']', '}':
				nesting--
			case ',':
				values++
			}
			if nesting > maxNesting {
				return fmt.Errorf("%s is nested deeper than the limit of %d", key, maxNesting)
			}
			if values > maxValues {
				return fmt.Errorf("its metadata has more than the limit of %d values", maxValues)
			}
		}
	}
	return nil
}

func parseDocuments(documents map[string]json.RawMessage) (*Hierarchy, error) {
	h := &Hierarchy{Format: 3, Groups: map[string]Attrs{}, Arrays: map[string]*Array{}, Unreadable: map[string]error{}}
	has := func(key string) bool { _, found := documents[key]; return found }
	if !has(keyV3) {
		h.Format = 2
		if !has(keyGroup) && !has(keyArray) {
			return nil, ErrNoMetadata
		}
	}
	for _, key := range slices.Sorted(maps.Keys(documents)) {
		node, base := Split(key)
		var err error
		switch {
		case strings.Count(key, "/") > maxDepth:
			err = fmt.Errorf("groups are nested deeper than the limit of %d", maxDepth)
		case base == keyV3 && h.Format == 3:
			err = h.addV3(node, documents[key])
		case base == keyArray, base == keyGroup && !has(path.Join(node, keyArray)):
			err = h.addV2(node, base == keyArray, documents)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", key, err)
		}
	}
	return h, nil
}

func (h *Hierarchy) addV3(name string, document []byte) error {
	node, err := parseNodeV3(document)
	switch {
	case err != nil && name == "":
		return err
	case err != nil:
		h.Unreadable[name] = fmt.Errorf("%s: %w", keyV3, err)
	case node.NodeType == "group":
		h.Groups[name] = attrsFromJSON(node.Attributes)
	default:
		a, err := node.array()
		h.addArray(name, a, err)
	}
	return nil
}

func (h *Hierarchy) addV2(name string, isArray bool, documents map[string]json.RawMessage) error {
	var attrs object
	if document, found := documents[path.Join(name, keyAttrs)]; found {
		if err := unmarshal(document, &attrs); err != nil {
			return fmt.Errorf("its %s: %w", keyAttrs, err)
		}
	}
	if isArray {
		a, err := parseArrayV2(documents[path.Join(name, keyArray)], attrs)
		h.addArray(name, a, err)
		return nil
	}
	var group arrayV2
	if err := unmarshal(documents[path.Join(name, keyGroup)], &group); err != nil || group.Format != 2 {
		return errors.New(`it is not JSON with "zarr_format": 2`)
	}
	h.Groups[name] = attrsFromJSON(attrs)
	return nil
}

func (h *Hierarchy) addArray(name string, a *Array, err error) {
	if err != nil {
		h.Unreadable[name] = err
	} else {
		h.Arrays[name] = a
	}
}
