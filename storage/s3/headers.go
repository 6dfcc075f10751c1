package s3

import (
	"context"
	"encoding/base64"
	"errors"
	"maps"
	"slices"

	"github.com/aws/smithy-go/middleware"
	smithyhttp "github.com/aws/smithy-go/transport/http"
)

// customerKeySize is that of a key for AES-256.
const customerKeySize = 32

// extraHeaders are those that the settings add to requests.
type extraHeaders struct {
	always map[string]string
	// creating go with the requests that begin an object.
	creating map[string]string
	// customer go with every request that touches an object's content, and source with a copy too.
	customer, source map[string]string
}

func newExtraHeaders(config Config) (extraHeaders, error) {
	var h extraHeaders
	if config.RequesterPays {
		h.always = map[string]string{"X-Amz-Request-Payer": "requester"}
	}
	encryption := config.Encryption
	if encryption == "" && config.KMSKeyID != "" {
		encryption = "aws:kms"
	}
	switch {
	case !slices.Contains([]string{"", "AES256", "aws:kms", "aws:kms:dsse"}, encryption):
		return h, errors.New("encryption (FIRECUBE_S3_ENCRYPTION) must be AES256, aws:kms or aws:kms:dsse")
	case encryption == "AES256" && config.KMSKeyID != "":
		return h, errors.New("kms_key_id needs the encryption aws:kms; leave out one of the two")
	case encryption != "" && config.CustomerKey != "":
		return h, errors.New("customer_key does not go with encryption or kms_key_id; leave out one of them")
	}
	h.creating = map[string]string{
		"X-Amz-Server-Side-Encryption":                encryption,
		"X-Amz-Server-Side-Encryption-Aws-Kms-Key-Id": config.KMSKeyID,
	}
	if config.CustomerKey == "" {
		return h, nil
	}
	key, err := base64.StdEncoding.DecodeString(config.CustomerKey)
	if err != nil || len(key) != customerKeySize {
		return h, errors.New("customer_key must be 32 bytes in base64, as from `openssl rand -base64 32`")
	}
	h.customer, h.source = map[string]string{}, map[string]string{}
	parts := map[string]string{"Algorithm": "AES256", "Key": config.CustomerKey, "Key-Md5": *md5Header(key)}
	for part, value := range parts {
		h.customer["X-Amz-Server-Side-Encryption-Customer-"+part] = value
		h.source["X-Amz-Copy-Source-Server-Side-Encryption-Customer-"+part] = value
	}
	return h, nil
}

// of returns the headers of an operation, by its name in S3's API.
func (h extraHeaders) of(operation string) map[string]string {
	headers := map[string]string{}
	maps.Copy(headers, h.always)
	switch operation {
	case "CopyObject":
		maps.Copy(headers, h.source)
		fallthrough
	case "PutObject", "CreateMultipartUpload":
		maps.Copy(headers, h.creating)
		fallthrough
	case "GetObject", "HeadObject", "UploadPart", "CompleteMultipartUpload":
		maps.Copy(headers, h.customer)
	}
	maps.DeleteFunc(headers, func(_, value string) bool { return value == "" })
	return headers
}

// addTo has a request carry the headers, from before it is signed.
func (h extraHeaders) addTo(stack *middleware.Stack) error {
	headers := h.of(stack.ID())
	if len(headers) == 0 {
		return nil
	}
	add := func(ctx context.Context, in middleware.BuildInput, next middleware.BuildHandler) (
		middleware.BuildOutput, middleware.Metadata, error,
	) {
		for name, value := range headers {
			in.Request.(*smithyhttp.Request).Header.Set(name, value)
		}
		return next.HandleBuild(ctx, in)
	}
	return stack.Build.Add(middleware.BuildMiddlewareFunc("ExtraHeaders", add), middleware.After)
}
