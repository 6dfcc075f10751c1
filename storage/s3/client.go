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

	"github.com/firecube/firecube/storage/drivers"
	"github.com/firecube/firecube/storage/remote"
)

// Config says how to reach the service. What it leaves out comes from AWS's own variables and files.
type Config = drivers.Config

// amazon is the endpoint that stands for Amazon's own service.
const amazon = "aws"

// Bucket is a remote.Bucket on S3.
type Bucket struct {
	name   string
	client *s3.Client
	// signIn finds the credentials, once.
	signIn func() error

	// These hold what the service has shown about itself.
	region                                  atomic.Pointer[string]
	exists, rejectsCRC, bareETags           atomic.Bool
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
	extra, err := newExtraHeaders(config)
	if err != nil {
		return nil, err
	}
	b := &Bucket{name: name}
	b.region.Store(new(cmp.Or(shared.Region, "us-east-1")))
	b.client = s3.NewFromConfig(shared, func(options *s3.Options) {
		// The client opens the session of a directory bucket in this region, and not in the request's.
		options.Region = *b.region.Load()
		options.BaseEndpoint = cmp.Or(endpoint, options.BaseEndpoint)
		if config.Endpoint == amazon {
			options.BaseEndpoint = nil
		}
		options.APIOptions = append(options.APIOptions, extra.addTo)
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
			return fmt.Errorf("found no S3 credentials; "+
				"set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY or AWS_PROFILE, "+
				"or pass --storage-anonymous for a public bucket (%w)", err)
		}
		return nil
	})
	return b, nil
}

// isDirectory reports whether the bucket is one of Amazon's directory buckets, or an access point of one.
func (b *Bucket) isDirectory() bool {
	return strings.HasSuffix(b.name, "--x-s3") || strings.HasSuffix(b.name, "--xa-s3")
}

func load(ctx context.Context, config Config) (aws.Config, error) {
	var keys aws.CredentialsProvider
	switch {
	case config.Anonymous:
		keys = aws.AnonymousCredentials{}
	case (config.AccessKey == "") != (config.SecretKey == ""):
		return aws.Config{}, errors.New("only one of the two S3 keys is set; " +
			"set both access_key and secret_key (FIRECUBE_ACCESS_KEY, FIRECUBE_SECRET_KEY)")
	case config.AccessKey != "":
		keys = credentials.NewStaticCredentialsProvider(config.AccessKey, config.SecretKey, "")
	}
	return awsconfig.LoadDefaultConfig(ctx,
		awsconfig.WithRegion(config.Region),
		awsconfig.WithSharedConfigProfile(config.Profile),
		awsconfig.WithCredentialsProvider(keys),
		awsconfig.WithHTTPClient(awshttp.NewBuildableClient().WithTransportOptions(remote.Tune)))
}

func endpointURL(endpoint string) (*string, error) {
	if endpoint == "" || endpoint == amazon {
		return nil, nil
	}
	if !strings.Contains(endpoint, "://") {
		endpoint = "https://" + endpoint
	}
	parsed, err := url.Parse(endpoint)
	if err != nil || parsed.Host == "" || parsed.User != nil || parsed.RawQuery != "" {
		return nil, errors.New("the S3 endpoint must be a URL such as https://s3.example.org, " +
			"with no credentials in it")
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
		options.Retryables = append(options.Retryables, retry.IsErrorRetryableFunc(alsoPassing))
	})
}

// alsoPassing adds to the failures after which the SDK tries again.
func alsoPassing(err error) aws.Ternary {
	response := reply(err)
	// 409 is the answer to a conditional write that overlaps another request. It
	// is final for the POST that completes an upload, which must begin again.
	conflict := response.StatusCode == http.StatusConflict && method(response) != http.MethodPost
	if conflict || isCut(err) || response.StatusCode == http.StatusTooManyRequests {
		return aws.TrueTernary
	}
	return aws.UnknownTernary
}

// confirmed fails an attempt whose reply lacks its result. S3 answers a slow request with 200 before it
// knows the outcome. The SDK finds an error in the body, but takes a body that never came for success.
func confirmed[Out any](hasResult func(*Out) bool) func(*s3.Options) {
	check := func(ctx context.Context, in middleware.DeserializeInput, next middleware.DeserializeHandler) (
		middleware.DeserializeOutput, middleware.Metadata, error,
	) {
		out, metadata, err := next.HandleDeserialize(ctx, in)
		if result, ok := out.Result.(*Out); err == nil && (!ok || !hasResult(result)) {
			err = errNoResult
		}
		return out, metadata, err
	}
	return s3.WithAPIOptions(func(stack *middleware.Stack) error {
		return stack.Deserialize.Add(middleware.DeserializeMiddlewareFunc("Confirm", check), middleware.Before)
	})
}

// request is a method of the SDK's client.
type request[In, Out any] func(context.Context, *In, ...func(*s3.Options)) (*Out, error)

// send makes a request about a key, in the bucket's own region, and explains its failure.
func send[In, Out any](
	ctx context.Context, b *Bucket, key string, call request[In, Out], input func() *In, options ...func(*s3.Options),
) (*Out, error) {
	if err := b.signIn(); err != nil {
		return nil, err
	}
	region := *b.region.Load()
	options = append(options, func(options *s3.Options) { options.Region = region })
	output, err := call(ctx, input(), options...)
	if actual := reply(err).Header.Get("X-Amz-Bucket-Region"); actual != "" && actual != region {
		region = actual
		b.region.Store(&actual)
		output, err = call(ctx, input(), options...)
	}
	if err == nil || errorCode(err) == "NoSuchKey" {
		b.exists.Store(true)
	}
	if err != nil {
		return nil, fmt.Errorf("s3://%s/%s: %w", b.name, key, explain(err))
	}
	return output, nil
}

// asking has each attempt at a request ask, as its last step, whether the run still holds its claim.
func asking(condition remote.Condition) func(*s3.Options) {
	ask := func(ctx context.Context, in middleware.FinalizeInput, next middleware.FinalizeHandler) (
		middleware.FinalizeOutput, middleware.Metadata, error,
	) {
		if err := condition.Ask(); err != nil {
			return middleware.FinalizeOutput{}, middleware.Metadata{}, err
		}
		return next.HandleFinalize(ctx, in)
	}
	return s3.WithAPIOptions(func(stack *middleware.Stack) error {
		return stack.Finalize.Add(middleware.FinalizeMiddlewareFunc("AskHeld", ask), middleware.After)
	})
}
