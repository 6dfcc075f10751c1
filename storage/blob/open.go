package blob

import (
	"context"
	"fmt"

	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/container"
	"gocloud.dev/blob"
	"gocloud.dev/blob/azureblob"
	"gocloud.dev/blob/gcsblob"
	"gocloud.dev/gcp"

	"github.com/firecube/firecube/storage/drivers"
	"github.com/firecube/firecube/storage/remote"
)

func init() {
	for scheme, open := range map[string]func(context.Context, string, bool) (*blob.Bucket, error){"gs": openGoogle, "azblob": openAzure} {
		drivers.Register(scheme, func(ctx context.Context, name string, config drivers.Config) (remote.Bucket, error) {
			// The clients keep the context for renewing their tokens.
			bucket, err := open(context.WithoutCancel(ctx), name, config.Anonymous)
			return New(scheme+"://"+name, bucket), err
		})
	}
}

// openGoogle avoids gocloud's own opener, which reports missing credentials on stdout and goes on.
func openGoogle(ctx context.Context, name string, anonymous bool) (*blob.Bucket, error) {
	client := gcp.NewAnonymousHTTPClient(gcp.DefaultTransport())
	if !anonymous {
		credentials, err := gcp.DefaultCredentials(ctx)
		if err != nil {
			return nil, fmt.Errorf("set GOOGLE_APPLICATION_CREDENTIALS, or pass --storage-anonymous for a public bucket: %w", err)
		}
		if client, err = gcp.NewHTTPClient(gcp.DefaultTransport(), gcp.CredentialsTokenSource(credentials)); err != nil {
			return nil, err
		}
	}
	return gcsblob.OpenBucket(ctx, client, name, nil)
}

func openAzure(ctx context.Context, name string, anonymous bool) (*blob.Bucket, error) {
	if !anonymous {
		return blob.OpenBucket(ctx, "azblob://"+name)
	}
	service, err := azureblob.NewServiceURL(azureblob.NewDefaultServiceURLOptions())
	if err != nil {
		return nil, err
	}
	client, err := container.NewClientWithNoCredential(string(service)+"/"+name, nil)
	if err != nil {
		return nil, err
	}
	return azureblob.OpenBucket(ctx, client, nil)
}
