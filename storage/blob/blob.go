// Package blob holds the storage drivers for Google Cloud Storage and Azure Blob Storage.
// Importing it makes gs:// and azblob:// work.
package blob

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"

	"github.com/firecube/firecube/storage"
	"github.com/firecube/firecube/storage/drivers"
	"github.com/firecube/firecube/storage/remote"
)

const (
	contentType = "application/octet-stream"
	// partSize is how much of a large object one request carries.
	partSize = 16 << 20
)

func init() {
	drivers.Register("gs", openGoogle)
	drivers.Register("azblob", openAzure)
}

// service has the methods of remote.Bucket for which neither service needs a request.
type service struct{}

// Abort has nothing to do: both services drop an unfinished upload after a week.
func (service) Abort(context.Context, string) error { return nil }

// Check has nothing to try: both services document their preconditions.
func (service) Check(context.Context, string) error { return nil }

// refusal explains an HTTP status that means the same on both services. reason is the service's own word.
func refusal(status int, reason string) error {
	switch {
	case status == http.StatusPreconditionFailed:
		return storage.ErrChanged
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		return fmt.Errorf("%w (%s); check the credentials, and that they may list and read, "+
			"and write and delete in a target", fs.ErrPermission, reason)
	case remote.Passing(status):
		return fmt.Errorf("the service keeps failing (%d %s); run again with --resume", status, reason)
	}
	return fmt.Errorf("the service answered %d %s", status, reason)
}

// withoutURL explains a request that got no answer. It leaves out the URL, whose query may be a credential.
func withoutURL(err error) error {
	failure, ok := errors.AsType[*url.Error](err)
	if !ok {
		return err
	}
	if errors.Is(err, context.Canceled) {
		return context.Canceled
	}
	return fmt.Errorf("cannot reach the service (%w); check the network, and run again with --resume", failure.Err)
}
