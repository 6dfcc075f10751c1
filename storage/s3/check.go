package s3

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/firecube/firecube/storage"
	"github.com/firecube/firecube/storage/remote"
)

// Check tries both conditions, since some services accept the headers and ignore them.
// Each trial has a key of its own, so that they run together and never conflict.
func (b *Bucket) Check(ctx context.Context, scratch string) error {
	var trials errgroup.Group
	for i, trial := range []func(put trialPut, etag string) error{
		func(put trialPut, _ string) error { return b.refuses(put(remote.Condition{Absent: true})) },
		func(put trialPut, _ string) error {
			return b.refuses(put(remote.Condition{Version: strings.Repeat("0", 32)}))
		},
		b.acceptsETag,
	} {
		key, data := fmt.Sprint(scratch, i), []byte("check")
		trials.Go(func() error {
			etag, err := b.Put(ctx, key, data, remote.Condition{})
			if err != nil {
				return err
			}
			err = trial(func(condition remote.Condition) error {
				_, err := b.Put(ctx, key, data, condition)
				return err
			}, etag)
			// A leftover would be harmless: listings leave it out.
			_ = b.Delete(ctx, key, remote.Condition{})
			return err
		})
	}
	return trials.Wait()
}

// trialPut replaces a trial's object on a condition.
type trialPut func(remote.Condition) error

func (b *Bucket) refuses(err error) error {
	if errors.Is(err, storage.ErrChanged) {
		return nil
	}
	return b.unconditional(err)
}

func (b *Bucket) acceptsETag(put trialPut, etag string) error {
	err := put(remote.Condition{Version: etag})
	if errors.Is(err, storage.ErrChanged) {
		// Some releases of Ceph compare the header's quotes too.
		b.bareETags.Store(true)
		err = put(remote.Condition{Version: etag})
	}
	if err != nil {
		return b.unconditional(err)
	}
	return nil
}

func (b *Bucket) unconditional(err error) error {
	status := reply(err).StatusCode
	isUnsupported := status == http.StatusNotImplemented || status == http.StatusBadRequest
	if err != nil && !errors.Is(err, storage.ErrChanged) && !isUnsupported {
		return err
	}
	return fmt.Errorf("s3://%s does not honour conditional writes (If-None-Match and If-Match), "+
		"so two runs could overwrite each other; upgrade the service, or write to a local folder and copy that", b.name)
}
