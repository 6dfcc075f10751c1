package blob

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/blockblob"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/container"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/sas"

	"github.com/firecube/firecube/storage"
	"github.com/firecube/firecube/storage/drivers"
)

func TestNoSuchHostIsNotAMissingObject(t *testing.T) {
	// The failure is made up here, and no name is looked up.
	transport := &http.Transport{DialContext: func(context.Context, string, string) (net.Conn, error) {
		return nil, &net.DNSError{Err: "no such host", Name: "127.0.0.1", IsNotFound: true}
	}}
	options := policy.ClientOptions{Transport: &http.Client{Transport: transport}}
	options.Retry.MaxRetries = -1
	client, err := container.NewClientWithNoCredential("http://127.0.0.1/test/c?sig=s3cr3t",
		&container.ClientOptions{ClientOptions: options})
	must(t, err)
	_, err = (&azure{container: client}).Stat(t.Context(), "a")
	if wantAdvice(t, err, "no such host"); strings.Contains(fmt.Sprint(err), "s3cr3t") {
		t.Errorf("%v shows the signature", err)
	}
}

func TestAFolderIsNoObject(t *testing.T) {
	bucket, ctx := azurite.newBucket(t), t.Context()
	client, err := azureClient(bucket, false)
	must(t, err)
	folder := &blockblob.UploadBufferOptions{Metadata: map[string]*string{"hdi_isfolder": new("true")}}
	_, err = client.NewBlockBlobClient("cube/t").UploadBuffer(ctx, nil, folder)
	store := azurite.open(t, bucket+"/cube")
	must(t, err, store.Put(ctx, "t/0", []byte("chunk")))

	_, getErr := store.Get(ctx, "t")
	_, statErr := store.Stat(ctx, "t")
	got, err := contents(t, store)
	missing := errors.Is(getErr, storage.ErrNotFound) && errors.Is(statErr, storage.ErrNotFound)
	if !missing || !maps.Equal(got, map[string]string{"t/0": "chunk"}) {
		t.Errorf("got %v, %v, %v and %v", got, err, getErr, statErr)
	}
}

func TestABackslashIsRefused(t *testing.T) {
	store := azurite.newStore(t, nil)
	wantAdvice(t, store.Put(t.Context(), `a\b`, nil), "rename")
	must(t, store.Put(t.Context(), "a_b", nil))
}

func TestEachCredentialWorks(t *testing.T) {
	bucket := azurite.newBucket(t)
	credential, err := container.NewSharedKeyCredential(account, accountKey)
	must(t, err)
	signed, err := sas.BlobSignatureValues{
		ContainerName: bucket, Permissions: "racwdl", ExpiryTime: time.Now().Add(time.Hour),
	}.SignWithSharedKey(credential)
	must(t, err)
	token, endpoint := signed.Encode(), "BlobEndpoint=http://"+azurite.address+"/"+account
	key := ";AccountName=" + account + ";AccountKey=" + accountKey + ";"
	for name, variables := range map[string]map[string]string{
		"a key":                    {"ACCOUNT": account, "KEY": accountKey},
		"a token":                  {"ACCOUNT": account, "SAS_TOKEN": token},
		"a token from the portal":  {"ACCOUNT": account, "SAS_TOKEN": "?" + token},
		"a connection by a key":    {"CONNECTION_STRING": endpoint + key},
		"a connection by a token":  {"CONNECTION_STRING": endpoint + "/;SharedAccessSignature=" + token},
		"a connection and a token": {"CONNECTION_STRING": endpoint + ";SharedAccessSignature=x", "SAS_TOKEN": token},
	} {
		t.Run(name, func(t *testing.T) {
			for _, name := range []string{"ACCOUNT", "KEY", "SAS_TOKEN", "CONNECTION_STRING"} {
				t.Setenv("AZURE_STORAGE_"+name, variables[name])
			}
			store, ctx := azurite.open(t, bucket+"/"+name), t.Context()
			writer, err := store.Writer(ctx, "run", held)
			must(t, err, store.Create(ctx, "a%", []byte("1")))
			must(t, writer.Move(ctx, "a%", "b"), writer.Flush(ctx))
			if got, err := contents(t, store); !maps.Equal(got, map[string]string{"b": "1"}) {
				t.Errorf("got %v and %v", got, err)
			}
		})
	}
}

func TestAPublicContainerNeedsNoCredential(t *testing.T) {
	bucket, ctx := azurite.newBucket(t), t.Context()
	client, err := azureClient(bucket, false)
	must(t, err, azurite.open(t, bucket).Put(ctx, "100%.csv", []byte("1")))
	_, err = client.SetAccessPolicy(ctx, &container.SetAccessPolicyOptions{Access: new(container.PublicAccessTypeBlob)})
	must(t, err)
	store, err := drivers.Open(ctx, "azblob://"+bucket, drivers.Config{Anonymous: true})
	must(t, err)
	if got, err := store.Get(ctx, "100%.csv"); string(got) != "1" {
		t.Errorf("got %q and %v", got, err)
	}
}

// Each case is the working setting of TestEachCredentialWorks with one mistake, which the error names.
func TestAWrongSettingIsNamed(t *testing.T) {
	for advice, variables := range map[string]map[string]string{
		"set AZURE_STORAGE_ACCOUNT":            {"ACCOUNT": ""},
		"AZURE_STORAGE_KEY is not in Base64":   {"KEY": "s3cr3t!"},
		"AZURE_STORAGE_IS_LOCAL_EMULATOR=true": {"IS_LOCAL_EMULATOR": ""},
		"needs AccountName and AccountKey":     {"ACCOUNT": "", "CONNECTION_STRING": "s3cr3t"},
	} {
		azurite.use(t, "127.0.0.1:1") // opening a store sends no request
		for name, value := range variables {
			t.Setenv("AZURE_STORAGE_"+name, value)
		}
		_, err := drivers.Open(t.Context(), "azblob://container", drivers.Config{})
		if wantAdvice(t, err, advice); strings.Contains(fmt.Sprint(err), "s3cr3t") {
			t.Errorf("%v shows the secret", err)
		}
	}
}
