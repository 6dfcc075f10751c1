package blob

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"strings"

	"golang.org/x/oauth2"
	googleauth "golang.org/x/oauth2/google"
	"google.golang.org/api/googleapi"
	"google.golang.org/api/option"
	gcs "google.golang.org/api/storage/v1"

	"github.com/firecube/firecube/storage"
	"github.com/firecube/firecube/storage/drivers"
	"github.com/firecube/firecube/storage/remote"
)

func openGoogle(ctx context.Context, name string, config drivers.Config) (remote.Bucket, error) {
	emulator := os.Getenv("STORAGE_EMULATOR_HOST")
	if emulator == "" {
		return newGoogle(ctx, name, "https://storage.googleapis.com", config.Anonymous)
	}
	if !strings.Contains(emulator, "://") {
		emulator = "http://" + emulator
	}
	// As with Google's own clients, an emulator is sent no credentials.
	return newGoogle(ctx, name, strings.TrimSuffix(emulator, "/"), true)
}

func newGoogle(ctx context.Context, name, endpoint string, anonymous bool) (remote.Bucket, error) {
	client := remote.NewClient()
	if !anonymous {
		// The credentials keep the context for renewing their token.
		lasting := context.WithValue(context.WithoutCancel(ctx), oauth2.HTTPClient, client)
		credentials, err := googleauth.FindDefaultCredentials(lasting, gcs.CloudPlatformScope)
		if err != nil {
			return nil, fmt.Errorf("set GOOGLE_APPLICATION_CREDENTIALS, "+
				"or pass --storage-anonymous for a public bucket: %w", err)
		}
		client = oauth2.NewClient(lasting, credentials.TokenSource)
	}
	api, err := gcs.NewService(ctx, option.WithHTTPClient(client), option.WithEndpoint(endpoint+"/storage/v1/"))
	if err != nil {
		return nil, err
	}
	return &google{name: name, objects: api.Objects}, nil
}

// statusOf returns the HTTP status of a failure, or zero if it had no answer.
func statusOf(err error) int {
	if failure, answered := errors.AsType[*googleapi.Error](err); answered {
		return failure.Code
	}
	return 0
}

// passesOnGoogle reports whether a failure is worth another attempt, as one with no answer always is.
func passesOnGoogle(err error) bool {
	if status := statusOf(err); status != 0 {
		return remote.Passing(status)
	}
	if failure, answered := errors.AsType[*oauth2.RetrieveError](err); answered {
		return remote.Passing(failure.Response.StatusCode)
	}
	return err != nil
}

// send makes a request about an object. Repeating it is safe, since every change has a condition.
// The waits outlast Google's limit of one write a second to a name.
func (g *google) send(ctx context.Context, key string, condition remote.Condition, request func() error) error {
	err := remote.Retry(ctx, func() (bool, error) {
		if err := condition.Ask(); err != nil {
			return false, err
		}
		err := request()
		return passesOnGoogle(err), err
	})
	failure, answered := errors.AsType[*googleapi.Error](err)
	if answered && failure.Code == http.StatusNotFound {
		return g.explainMissing(ctx, key, failure)
	}
	return g.explain(key, err)
}

// explainMissing finds out what a 404 is about, since its reason is the same for an object and for a bucket.
func (g *google) explainMissing(ctx context.Context, key string, failure *googleapi.Error) error {
	if strings.Contains(failure.Body, "No such object") {
		return g.explain(key, storage.ErrNotFound)
	}
	// Listings are sorted, so the object would come first.
	page, err := g.page(ctx, key, "", "", 1)
	if err != nil {
		return err
	}
	if len(page.Items) > 0 && page.Items[0].Name == key {
		return g.explain(key, errListed)
	}
	return g.explain(key, storage.ErrNotFound)
}

var errListed = errors.New("the answer was 404, but the object is listed; run again with --resume")

func (g *google) explain(key string, err error) error {
	if err == nil {
		return nil
	}
	failure, answered := errors.AsType[*googleapi.Error](err)
	_, rejected := errors.AsType[*oauth2.RetrieveError](err)
	switch {
	case rejected && !passesOnGoogle(err):
		err = fmt.Errorf("%w: the credentials were rejected; renew them, and use --resume", fs.ErrPermission)
	case !answered:
		err = withoutURL(err)
	case failure.Code == http.StatusNotFound:
		err = errors.New("the bucket does not exist; create it, or check its name")
	case failure.Message != "":
		err = refusal(failure.Code, failure.Message)
	default:
		err = refusal(failure.Code, http.StatusText(failure.Code))
	}
	return fmt.Errorf("gs://%s/%s: %w", g.name, key, err)
}
