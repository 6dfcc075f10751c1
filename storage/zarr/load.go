package zarr

import (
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
	maxDepth         = 64
	metadataRequests = 16
)

// IsMetadata reports whether a key names a metadata document.
func IsMetadata(key string) bool {
	return slices.Contains([]string{keyV3, keyArray, keyAttrs, keyGroup, keyConsolidated}, path.Base(key))
}

// Load reads each node's own metadata. keys lists the store; those that are not
// metadata are ignored. Where both versions are present, 3 is read.
func Load(ctx context.Context, source Source, keys []string) (*Hierarchy, error) {
	wanted := []string{keyV3}
	if !slices.Contains(keys, keyV3) {
		wanted = []string{keyArray, keyAttrs, keyGroup}
	}
	documents := map[string]json.RawMessage{}
	var mu sync.Mutex
	var reads errgroup.Group
	reads.SetLimit(metadataRequests)
	for _, key := range keys {
		if !slices.Contains(wanted, path.Base(key)) || strings.HasPrefix(key, ".firecube/") {
			continue
		}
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
