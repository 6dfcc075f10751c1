package icechunk

import (
	"container/list"
	"context"
	"errors"
	"sync"

	"golang.org/x/sync/singleflight"
)

const (
	maxCachedBytes = 32 << 20
	// leastCached manifests are kept however large, since a reader alternates between a few arrays.
	leastCached = 8
)

// manifestCache keeps the manifests that were last used.
type manifestCache struct {
	loads singleflight.Group

	mutex sync.Mutex
	byID  map[ID]*list.Element
	// byUse has the last used in front.
	byUse list.List
	bytes int
}

func (c *manifestCache) get(id ID) *manifest {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	element := c.byID[id]
	if element == nil {
		return nil
	}
	c.byUse.MoveToFront(element)
	return element.Value.(*manifest)
}

func (c *manifestCache) add(m *manifest) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.byID == nil {
		c.byID = map[ID]*list.Element{}
	}
	c.byID[m.id] = c.byUse.PushFront(m)
	c.bytes += len(m.buffer)
	for c.bytes > maxCachedBytes && c.byUse.Len() > leastCached {
		oldest := c.byUse.Remove(c.byUse.Back()).(*manifest)
		delete(c.byID, oldest.id)
		c.bytes -= len(oldest.buffer)
	}
}

func (r *Repository) manifest(ctx context.Context, id ID) (*manifest, error) {
	loaded, err, _ := r.manifests.loads.Do(string(id[:]), func() (any, error) {
		if cached := r.manifests.get(id); cached != nil {
			return cached, nil
		}
		key := keyOf(manifestsFolder, id)
		// Other callers share the request, so it must not end with this one.
		m, err := load(context.WithoutCancel(ctx), r, key, decodeManifest)
		if err != nil {
			return nil, err
		}
		if m.id != id {
			return nil, r.damaged(key, errors.New("it holds another manifest"))
		}
		r.manifests.add(m)
		return m, nil
	})
	if err != nil {
		return nil, err
	}
	return loaded.(*manifest), ctx.Err()
}
