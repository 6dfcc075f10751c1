package blob

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/container"

	"github.com/firecube/firecube/storage/drivers"
	"github.com/firecube/firecube/storage/remote"
)

func openAzure(_ context.Context, name string, config drivers.Config) (remote.Bucket, error) {
	client, err := azureClient(name, config.Anonymous)
	if err != nil {
		return nil, err
	}
	return &azure{uri: "azblob://" + name, container: client}, nil
}

func connectionString() string {
	return cmp.Or(os.Getenv("AZURE_STORAGE_CONNECTION_STRING"), os.Getenv("AZURE_STORAGEBLOB_CONNECTIONSTRING"))
}

// azureClient signs in with the first that is set of a key, a SAS token and a connection string.
func azureClient(name string, anonymous bool) (*container.Client, error) {
	options := &container.ClientOptions{ClientOptions: policy.ClientOptions{
		Transport:        remote.NewClient(),
		Retry:            policy.RetryOptions{MaxRetries: remote.Attempts - 1, RetryDelay: 40 * time.Millisecond},
		PerRetryPolicies: []policy.Policy{askHeld{}},
	}}
	address, err := containerURL(name)
	if err != nil {
		return nil, err
	}
	account, key := os.Getenv("AZURE_STORAGE_ACCOUNT"), os.Getenv("AZURE_STORAGE_KEY")
	token := os.Getenv("AZURE_STORAGE_SAS_TOKEN")
	switch {
	case anonymous:
		return container.NewClientWithNoCredential(address, options)
	case account != "" && key != "":
		credential, err := container.NewSharedKeyCredential(account, key)
		if err != nil {
			return nil, errors.New("AZURE_STORAGE_KEY is not in Base64; set it to one of the account's access keys")
		}
		return container.NewClientWithSharedKeyCredential(address, credential, options)
	case token != "":
		// The portal shows a token with the question mark, and the command line without.
		return container.NewClientWithNoCredential(address+"?"+strings.TrimPrefix(token, "?"), options)
	case connectionString() != "":
		return connect(name, options)
	}
	credential, err := azidentity.NewDefaultAzureCredential(nil)
	if err != nil {
		return nil, err
	}
	return container.NewClient(address, credential, options)
}

func connect(name string, options *container.ClientOptions) (*container.Client, error) {
	text := strings.Replace(connectionString(), "SharedAccessSignature=?", "SharedAccessSignature=", 1)
	client, err := container.NewClientFromConnectionString(strings.TrimSpace(text), name, options)
	if err != nil {
		return nil, errors.New("AZURE_STORAGE_CONNECTION_STRING needs AccountName and AccountKey, " +
			"or BlobEndpoint and SharedAccessSignature")
	}
	return client, nil
}

// containerURL returns a container's address, with no credential in it.
func containerURL(name string) (string, error) {
	account := os.Getenv("AZURE_STORAGE_ACCOUNT")
	if account == "" && connectionString() == "" {
		return "", errors.New("set AZURE_STORAGE_ACCOUNT or AZURE_STORAGE_CONNECTION_STRING")
	}
	if account == "" {
		client, err := connect(name, nil)
		if err != nil {
			return "", err
		}
		address, _, _ := strings.Cut(client.URL(), "?")
		return address, nil
	}
	protocol := cmp.Or(os.Getenv("AZURE_STORAGE_PROTOCOL"), "https")
	domain := cmp.Or(os.Getenv("AZURE_STORAGE_DOMAIN"), "blob.core.windows.net")
	name = url.PathEscape(name)
	switch {
	case enabled("AZURE_STORAGE_IS_LOCAL_EMULATOR"):
		return fmt.Sprintf("%s://%s/%s/%s", protocol, domain, account, name), nil
	case !strings.EqualFold(protocol, "https"):
		return "", errors.New("only an emulator is reached without https; " +
			"unset AZURE_STORAGE_PROTOCOL, or set AZURE_STORAGE_IS_LOCAL_EMULATOR=true")
	case enabled("AZURE_STORAGE_IS_CDN"):
		return fmt.Sprintf("https://%s/%s", domain, name), nil
	}
	return fmt.Sprintf("https://%s.%s/%s", account, domain, name), nil
}

func enabled(variable string) bool {
	on, _ := strconv.ParseBool(os.Getenv(variable))
	return on
}
