package remote

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"sync"
	"sync/atomic"

	"github.com/firecube/firecube/storage"
)

const (
	// maxConflicts bounds the attempts at a key that others keep changing.
	maxConflicts = 20
	// maxRemembered bounds the keys about which a store remembers something.
	maxRemembered = 1 << 14
)

// versions holds those that a store has lately read or written, which spares a
// request before they are replaced. One that is out of date only fails its condition.
type versions struct {
	mutex sync.Mutex
	byKey map[string]string
}

func (v *versions) swap(key, version string) (old string) {
	v.mutex.Lock()
	defer v.mutex.Unlock()
	old = v.byKey[key]
	if v.byKey == nil || len(v.byKey) >= maxRemembered {
		v.byKey = map[string]string{}
	}
	delete(v.byKey, key)
	if version != "" {
		v.byKey[key] = version
	}
	return old
}

// changer makes every change conditional on the state in which it saw the key.
// An attempt that reaches the service late then finds another state, and is refused.
type changer struct {
	store *Store
	// fence is nil for the store's own changes, which belong to no run.
	fence *fence
	// replacing is set while the keys that are put turn out to be taken.
	replacing atomic.Bool
}

// request asks the bucket for a change of one key.
type request struct {
	key     string
	deletes bool
	call    func(Condition) error
}

// send makes a request, and notes if one of its attempts was left without a clear answer.
func (c *changer) send(request request, condition Condition) error {
	var attempts atomic.Int32
	condition.Held = func() error {
		if c.fence != nil {
			if err := c.fence.held(); err != nil {
				return err
			}
		}
		attempts.Add(1)
		return nil
	}
	err := request.call(condition)
	if err == nil || errors.Is(err, storage.ErrChanged) {
		attempts.Add(-1)
	}
	if attempts.Load() > 0 {
		c.store.doubts.add(request.key, condition, request.deletes)
	}
	return err
}

// expect returns the condition that a key is as it is now, or as version says.
func (c *changer) expect(ctx context.Context, key, version string) (Condition, error) {
	condition := Condition{Version: version}
	if version == "" {
		info, err := c.store.stat(ctx, key)
		if storage.UnlessMissing(err) != nil {
			return condition, err
		}
		condition.Absent, condition.Version = err != nil, info.Version
	}
	if c.fence == nil {
		return condition, nil
	}
	// The order matters: with no mark now, what was seen above is older than any takeover.
	return condition, c.fence.checkMark(ctx)
}

// change repeats a request for as long as it finds the key changed, which the run's
// own request does when its reply is lost, and other runs do to metadata they share.
func (c *changer) change(ctx context.Context, request request, version string) (err error) {
	for range maxConflicts {
		var condition Condition
		if condition, err = c.expect(ctx, request.key, version); err != nil {
			return err
		}
		if err = c.send(request, condition); !errors.Is(err, storage.ErrChanged) {
			return err
		}
		version = ""
	}
	return err
}

func (c *changer) put(ctx context.Context, key string, data []byte) error {
	s := c.store
	// An upload in parts gives the same bytes another ETag, which no earlier attempt expects.
	if len(data) > largePut || s.doubts.expect(key, data) {
		return c.upload(ctx, key, func() (io.Reader, error) { return bytes.NewReader(data), nil })
	}
	if err := s.doubts.waitToPut(ctx, key); err != nil {
		return err
	}
	put := request{key: key, call: func(condition Condition) error {
		version, err := s.bucket.Put(ctx, s.prefix+key, data, condition)
		s.versions.swap(key, version)
		return err
	}}
	if version := s.versions.swap(key, ""); version != "" {
		return c.change(ctx, put, version)
	}
	if !c.replacing.Load() {
		// Most keys are new, and take this one request.
		if err := c.send(put, Condition{Absent: true}); !errors.Is(err, storage.ErrChanged) {
			return err
		}
	}
	replace := request{key: key, call: func(condition Condition) error {
		c.replacing.Store(!condition.Absent)
		return put.call(condition)
	}}
	return c.change(ctx, replace, "")
}

// upload stores an object in parts. Each call of open reads it from its start.
func (c *changer) upload(ctx context.Context, key string, open func() (io.Reader, error)) error {
	s := c.store
	if err := s.doubts.waitToRestore(ctx, key); err != nil {
		return err
	}
	s.versions.swap(key, "")
	upload := request{key: key, call: func(condition Condition) error {
		body, err := open()
		if err != nil {
			return err
		}
		receipt := ""
		if c.fence != nil {
			receipt = s.receipts(c.fence.run) + rand.Text()
		}
		return s.bucket.Upload(ctx, s.prefix+key, body, condition, receipt)
	}}
	return c.change(ctx, upload, "")
}

// move copies the object that source describes, and then deletes it.
func (c *changer) move(ctx context.Context, from string, source Info, to string) error {
	s := c.store
	if err := s.doubts.waitToRestore(ctx, to); err != nil {
		return err
	}
	copying := request{key: to, call: func(condition Condition) error {
		return s.bucket.Copy(ctx, source, s.prefix+to, condition)
	}}
	if err := c.change(ctx, copying, s.versions.swap(to, "")); err != nil {
		return err
	}
	if err := s.doubts.waitToDelete(ctx, from); err != nil {
		return err
	}
	// Now that it has been copied, any later run would remove this version too.
	s.versions.swap(from, "")
	err := c.send(c.deletion(ctx, from), Condition{Version: source.Version})
	if errors.Is(err, storage.ErrChanged) {
		return c.delete(ctx, from)
	}
	return err
}

func (c *changer) delete(ctx context.Context, key string) error {
	if err := c.store.doubts.waitToDelete(ctx, key); err != nil {
		return err
	}
	return c.change(ctx, c.deletion(ctx, key), c.store.versions.swap(key, ""))
}

func (c *changer) deletion(ctx context.Context, key string) request {
	return request{key: key, deletes: true, call: func(condition Condition) error {
		if condition.Absent {
			return nil
		}
		return storage.UnlessMissing(c.store.bucket.Delete(ctx, c.store.prefix+key, condition))
	}}
}
