// Package s3 is the storage driver for Amazon S3 and the services that speak its protocol.
package s3

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/ratelimit"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	awsconfig "github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go/logging"
	"github.com/aws/smithy-go/middleware"

	"github.com/firecube/firecube/storage/remote"
)

// Config says how to reach the service. What it leaves out comes from AWS's own variables and files.
type Config struct {
	Endpoint, Region, AccessKey, SecretKey string
	PathStyle                              *bool
	Anonymous                              bool
}

// Bucket is a remote.Bucket on S3.
type Bucket struct {
	name   string
	client *s3.Client
	// signIn finds the credentials, once.
	signIn func() error

	// These hold what the service has shown about itself.
	region                                  atomic.Pointer[string]
	rejectsCRC, bareETags                   atomic.Bool
	plainCopies, plainDeletes, plainUploads atomic.Bool
}

// Open prepares a client, and sends no request.
func Open(ctx context.Context, name string, config Config) (*Bucket, error) {
	shared, err := load(ctx, config)
	if err != nil {
		return nil, err
	}
	endpoint, err := endpointURL(config.Endpoint)
	if err != nil {
		return nil, err
	}
	b := &Bucket{name: name}
	b.region.Store(new(cmp.Or(shared.Region, "us-east-1")))
	b.client = s3.NewFromConfig(shared, func(options *s3.Options) {
		options.BaseEndpoint = cmp.Or(endpoint, options.BaseEndpoint)
		options.UsePathStyle = *cmp.Or(config.PathStyle, new(options.BaseEndpoint != nil))
		// Many services reject the SDK's trailing checksums, so Put sends one in a header.
		options.RequestChecksumCalculation = aws.RequestChecksumCalculationWhenRequired
		options.ResponseChecksumValidation = aws.ResponseChecksumValidationWhenRequired
		options.ContinueHeaderThresholdBytes = -1
		options.Retryer = newRetryer()
		options.Logger = logging.Nop{}
	})
	b.signIn = sync.OnceValue(func() error {
		if config.Anonymous {
			return nil
		}
		if _, err := shared.Credentials.Retrieve(context.WithoutCancel(ctx)); err != nil {
			return fmt.Errorf("found no S3 credentials; set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY or AWS_PROFILE, or pass --storage-anonymous for a public bucket (%w)", err)
		}
		return nil
	})
	return b, nil
}

func load(ctx context.Context, config Config) (aws.Config, error) {
	var keys aws.CredentialsProvider
	switch {
	case config.Anonymous:
		keys = aws.AnonymousCredentials{}
	case (config.AccessKey == "") != (config.SecretKey == ""):
		return aws.Config{}, errors.New("only one of the two S3 keys is set; set both access_key and secret_key (FIRECUBE_ACCESS_KEY, FIRECUBE_SECRET_KEY)")
	case config.AccessKey != "":
		keys = credentials.NewStaticCredentialsProvider(config.AccessKey, config.SecretKey, "")
	}
	return awsconfig.LoadDefaultConfig(ctx,
		awsconfig.WithRegion(config.Region),
		awsconfig.WithCredentialsProvider(keys),
		awsconfig.WithHTTPClient(awshttp.NewBuildableClient().WithTransportOptions(remote.Tune)))
}

func endpointURL(endpoint string) (*string, error) {
	if endpoint == "" {
		return nil, nil
	}
	if !strings.Contains(endpoint, "://") {
		endpoint = "https://" + endpoint
	}
	if parsed, err := url.Parse(endpoint); err != nil || parsed.Host == "" || parsed.User != nil || parsed.RawQuery != "" {
		return nil, errors.New("the S3 endpoint must be a URL such as https://s3.example.org, with no credentials in it")
	}
	return &endpoint, nil
}

func newRetryer() aws.Retryer {
	return retry.NewStandard(func(options *retry.StandardOptions) {
		options.MaxAttempts = remote.Attempts
		// The default quota would end all retries after one burst of SlowDown.
		options.RateLimiter = ratelimit.None
		options.Backoff = retry.BackoffDelayerFunc(func(attempt int, _ error) (time.Duration, error) {
			return remote.Backoff(attempt), nil
		})
		// 409 is the answer to a conditional write that overlaps another request.
		options.Retryables = append(options.Retryables, retry.RetryableHTTPStatusCode{
			Codes: map[int]struct{}{http.StatusConflict: {}, http.StatusTooManyRequests: {}},
		})
	})
}

// request is a method of the SDK's client.
type request[In, Out any] func(context.Context, *In, ...func(*s3.Options)) (*Out, error)

// send makes a request about a key, in the bucket's own region, and explains its failure.
func send[In, Out any](ctx context.Context, b *Bucket, key string, method request[In, Out], input func() *In, options ...func(*s3.Options)) (*Out, error) {
	if err := b.signIn(); err != nil {
		return nil, err
	}
	region := *b.region.Load()
	options = append(options, func(options *s3.Options) { options.Region = region })
	output, err := method(ctx, input(), options...)
	if actual := reply(err).Header.Get("X-Amz-Bucket-Region"); actual != "" && actual != region {
		region = actual
		b.region.Store(&actual)
		output, err = method(ctx, input(), options...)
	}
	if err != nil {
		return nil, fmt.Errorf("s3://%s/%s: %w", b.name, key, explain(err))
	}
	return output, nil
}

// asking has each attempt at a request ask, as its last step, whether the run still holds its claim.
func asking(condition remote.Condition) func(*s3.Options) {
	ask := func(ctx context.Context, in middleware.FinalizeInput, next middleware.FinalizeHandler) (middleware.FinalizeOutput, middleware.Metadata, error) {
		if err := condition.Ask(); err != nil {
			return middleware.FinalizeOutput{}, middleware.Metadata{}, err
		}
		return next.HandleFinalize(ctx, in)
	}
	return s3.WithAPIOptions(func(stack *middleware.Stack) error {
		return stack.Finalize.Add(middleware.FinalizeMiddlewareFunc("AskHeld", ask), middleware.After)
	})
}
