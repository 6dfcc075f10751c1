package blob

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/firecube/firecube/storage"
	"github.com/firecube/firecube/storage/remote"
)

// Earlier versions stored some characters of a key as escapes, such as __0x25__ for %, where no other
// reader finds them. These match what was escaped; of "../" only the slash was.
var (
	escapedOnAzure  = regexp.MustCompile(`[\x00-\x1f"#%?\\\x7f]|\.\./`)
	escapedOnGoogle = regexp.MustCompile(`[\n\r]|\.\./`)
	escapeSequence  = regexp.MustCompile(`__0x[0-7]?[0-9a-f]__`)
)

const (
	renameVariable = "FIRECUBE_RENAME_ESCAPED_KEYS"
	// ownFolder is what makes a folder a product.
	ownFolder = ".firecube/"
	// plainMark says that a product's keys are as they were given, however they look.
	plainMark = storage.RunsFolder + "/plain-keys"
)

// escapeGuard refuses a product that has escaped keys, or renames them if it is asked to.
// It looks only once it meets a key that could be affected, so other products cost no request.
type escapeGuard struct {
	remote.Bucket
	uri, prefix string
	escaped     *regexp.Regexp
	renaming    bool

	mutex sync.Mutex
	// plain says that no key is escaped, and marked that the product holds plainMark.
	plain, marked bool
}

func guardEscapes(bucket remote.Bucket, uri, prefix string, escaped *regexp.Regexp) *escapeGuard {
	return &escapeGuard{Bucket: bucket, uri: uri, prefix: prefix, escaped: escaped, renaming: enabled(renameVariable)}
}

func (g *escapeGuard) escape(key string) string {
	return g.escaped.ReplaceAllStringFunc(key, func(match string) string {
		last := len(match) - 1
		return fmt.Sprintf("%s__%#x__", match[:last], match[last])
	})
}

func unescape(key string) string {
	return escapeSequence.ReplaceAllStringFunc(key, func(match string) string {
		code, _ := strconv.ParseUint(strings.Trim(match, "_"), 0, 8) // the pattern allows only such numbers
		return string(rune(code))
	})
}

func (g *escapeGuard) isAffected(key string) bool {
	return g.escaped.MatchString(key) || escapeSequence.MatchString(key)
}

// beforeRead returns once a key is known to name what it should.
func (g *escapeGuard) beforeRead(ctx context.Context, key string) error {
	if !g.renaming && !g.isAffected(key) {
		return nil
	}
	g.mutex.Lock()
	defer g.mutex.Unlock()
	if g.plain {
		return nil
	}
	keys, err := g.escapedKeys(ctx)
	switch {
	case errors.Is(err, fs.ErrPermission):
		// The right to read single objects is enough for an input, and too little for a product.
		err = nil
	case err == nil && len(keys) > 0:
		err = g.renameOrRefuse(ctx, keys)
	}
	g.plain = err == nil
	return err
}

// beforeWrite also leaves the mark, which spares later runs the search.
func (g *escapeGuard) beforeWrite(ctx context.Context, key string) error {
	if err := g.beforeRead(ctx, key); err != nil || !g.isAffected(key) {
		return err
	}
	g.mutex.Lock()
	defer g.mutex.Unlock()
	return g.mark(ctx)
}

func (g *escapeGuard) mark(ctx context.Context) error {
	if g.marked {
		return nil
	}
	_, err := g.Bucket.Put(ctx, g.prefix+plainMark, nil, remote.Condition{Absent: true})
	if err != nil && !errors.Is(err, storage.ErrChanged) {
		return err
	}
	g.marked = true
	return nil
}

// escapedKeys returns those of the store, if it is a product without the mark.
func (g *escapeGuard) escapedKeys(ctx context.Context) (keys []string, err error) {
	_, err = g.Bucket.Stat(ctx, g.prefix+plainMark)
	g.marked = err == nil
	if !errors.Is(err, storage.ErrNotFound) {
		return nil, err
	}
	root, isProduct := g.escape(g.prefix), false
	for _, err := range g.Bucket.List(ctx, root+ownFolder) {
		if err != nil {
			return nil, err
		}
		isProduct = true
		break
	}
	if !isProduct {
		return nil, nil
	}
	for info, err := range g.Bucket.List(ctx, root) {
		if err != nil {
			return nil, err
		}
		if escapeSequence.MatchString(info.Key) {
			keys = append(keys, info.Key)
		}
	}
	return keys, nil
}

func (g *escapeGuard) renameOrRefuse(ctx context.Context, keys []string) error {
	if !g.renaming {
		return fmt.Errorf("%s/%s: an earlier firecube stored %d of this product's objects under escaped names, which "+
			"other readers miss; while no other run uses it, run this command again with %s=true to rename them",
			g.uri, keys[0], len(keys), renameVariable)
	}
	// The product's own folder goes last, so that one that is renamed in part is still found and refused.
	for _, own := range []bool{false, true} {
		group, ctx := storage.RequestGroup(ctx)
		for _, key := range keys {
			if strings.HasPrefix(key, g.escape(g.prefix)+ownFolder) == own {
				group.Go(func() error { return g.rename(ctx, key) })
			}
		}
		if err := group.Wait(); err != nil {
			return err
		}
	}
	return g.mark(ctx)
}

// rename gives an object its plain name. It never replaces another object.
func (g *escapeGuard) rename(ctx context.Context, key string) error {
	source, err := g.Bucket.Stat(ctx, key)
	if err != nil {
		return err
	}
	plain := unescape(key)
	if err = g.Bucket.Copy(ctx, source, plain, remote.Condition{Absent: true}); errors.Is(err, storage.ErrChanged) {
		// An interrupted rename leaves its copy.
		var taken remote.Info
		taken, err = g.Bucket.Stat(ctx, plain)
		if err == nil && (taken.Size != source.Size || taken.ETag != source.ETag) {
			err = fmt.Errorf("%s/%s: another object has taken the name %s; move that one away", g.uri, key, plain)
		}
	}
	if err != nil {
		return err
	}
	return storage.UnlessMissing(g.Delete(ctx, key, remote.Condition{Version: source.Version}))
}

func (g *escapeGuard) Read(ctx context.Context, key string, offset, length int64) (io.ReadCloser, remote.Info, error) {
	if err := g.beforeRead(ctx, key); err != nil {
		return nil, remote.Info{}, err
	}
	return g.Bucket.Read(ctx, key, offset, length)
}

func (g *escapeGuard) Stat(ctx context.Context, key string) (remote.Info, error) {
	if err := g.beforeRead(ctx, key); err != nil {
		return remote.Info{}, err
	}
	return g.Bucket.Stat(ctx, key)
}

func (g *escapeGuard) List(ctx context.Context, prefix string) iter.Seq2[storage.Info, error] {
	return func(yield func(storage.Info, error) bool) {
		if err := g.beforeRead(ctx, prefix); err != nil {
			yield(storage.Info{}, err)
			return
		}
		for info, err := range g.Bucket.List(ctx, prefix) {
			if err == nil && strings.Contains(info.Key, "__0x") {
				err = g.beforeRead(ctx, info.Key)
			}
			if !yield(info, err) || err != nil {
				return
			}
		}
	}
}

func (g *escapeGuard) Put(ctx context.Context, key string, data []byte, when remote.Condition) (string, error) {
	if err := g.beforeWrite(ctx, key); err != nil {
		return "", err
	}
	return g.Bucket.Put(ctx, key, data, when)
}

func (g *escapeGuard) Upload(
	ctx context.Context, key string, body io.Reader, when remote.Condition, receipt string,
) error {
	if err := g.beforeWrite(ctx, key); err != nil {
		return err
	}
	return g.Bucket.Upload(ctx, key, body, when, receipt)
}

func (g *escapeGuard) Copy(ctx context.Context, from remote.Info, to string, when remote.Condition) error {
	if err := g.beforeWrite(ctx, to); err != nil {
		return err
	}
	return g.Bucket.Copy(ctx, from, to, when)
}
