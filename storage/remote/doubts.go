package remote

import (
	"context"
	"crypto/md5"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"
)

// lateness is how long after its request has ended a failed attempt is expected to take effect at most.
const lateness = 5 * time.Second

// doubts holds the attempts that ended with no clear answer, and so may still be applied. Their
// conditions make them harmless until a key returns to the state that they expect. That happens when an
// object is deleted, and on S3 also when it gets earlier bytes back, as metadata does after a rewrite.
type doubts struct {
	mutex sync.Mutex
	byKey map[string]doubt
}

// doubt sums up such attempts at one key.
type doubt struct {
	// versions are those that they expect.
	versions []string
	// Until these times an attempt may land that expects an object, and one that expects none.
	presentUntil, absentUntil time.Time
	// Until this time a deletion may land. Some services ignore its condition, so it can remove any object.
	deletionUntil time.Time
}

// maxDoubtedVersions bounds what is kept for a key that is written again and again, such as a heartbeat.
const maxDoubtedVersions = 64

func (d *doubts) add(key string, condition Condition, deletes bool) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if d.byKey == nil {
		d.byKey = map[string]doubt{}
	}
	now := time.Now()
	if len(d.byKey) >= maxRemembered {
		maps.DeleteFunc(d.byKey, func(_ string, old doubt) bool {
			return now.After(old.presentUntil) && now.After(old.absentUntil)
		})
	}
	entry := d.byKey[key]
	if deletes {
		entry.deletionUntil = now.Add(lateness)
	}
	if condition.Absent {
		entry.absentUntil = now.Add(lateness)
	} else {
		entry.presentUntil = now.Add(lateness)
		latest := entry.versions[max(0, len(entry.versions)-maxDoubtedVersions):]
		entry.versions = append(slices.Clip(latest), condition.Version)
	}
	d.byKey[key] = entry
}

func (d *doubts) about(key string) doubt {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	return d.byKey[key]
}

// expect reports whether an attempt expects the ETag that S3 gives to these bytes, which is their MD5.
func (d *doubts) expect(key string, data []byte) bool {
	versions := d.about(key).versions
	return len(versions) > 0 && slices.Contains(versions, fmt.Sprintf("%x", md5.Sum(data)))
}

// waitToPut returns once a key can safely get an object of a new version.
func (d *doubts) waitToPut(ctx context.Context, key string) error {
	return waitUntil(ctx, d.about(key).deletionUntil)
}

// waitToRestore returns once a key can safely get an object whose version may be an earlier one.
func (d *doubts) waitToRestore(ctx context.Context, key string) error {
	return waitUntil(ctx, d.about(key).presentUntil)
}

// waitToDelete returns once a key can safely lose its object.
func (d *doubts) waitToDelete(ctx context.Context, key string) error {
	return waitUntil(ctx, d.about(key).absentUntil)
}

func waitUntil(ctx context.Context, end time.Time) error {
	if left := time.Until(end); left > 0 {
		return sleep(ctx, left)
	}
	return nil
}
