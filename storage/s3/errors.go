package s3

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"

	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/firecube/firecube/storage"
)

// reply returns the response that caused an error, or an empty one.
func reply(err error) *http.Response {
	failure, ok := errors.AsType[*smithyhttp.ResponseError](err)
	if ok && failure.Response != nil && failure.Response.Response != nil {
		return failure.Response.Response
	}
	return &http.Response{}
}

func method(response *http.Response) string {
	if response.Request == nil {
		return ""
	}
	return response.Request.Method
}

var errNoResult = errors.New("the reply holds no result")

// isCut reports whether a reply began as a success and then broke off.
func isCut(err error) bool {
	return errors.Is(err, errNoResult) || reply(err).StatusCode == http.StatusOK && errorCode(err) == ""
}

func errorCode(err error) string {
	if failure, ok := errors.AsType[smithy.APIError](err); ok {
		return failure.ErrorCode()
	}
	return ""
}

// advice is an error in our words, which keeps the service's own for errors.As.
type advice struct {
	text  string
	cause error
}

func (a advice) Error() string { return a.text }

func (a advice) Unwrap() error { return a.cause }

// Is makes a denial fs.ErrPermission. S3 gives one for a missing object too, to those who may not list.
func (a advice) Is(target error) bool {
	code := errorCode(a.cause)
	return target == fs.ErrPermission && (code == "AccessDenied" || code == "Forbidden")
}

func explain(err error) error {
	var text string
	switch code, status := errorCode(err), reply(err).StatusCode; {
	case code == "NoSuchBucket":
		text = "the bucket does not exist; create it, or check its name and the endpoint"
	case code == "NoSuchKey", status == http.StatusNotFound && method(reply(err)) == http.MethodHead:
		return storage.ErrNotFound
	case status == http.StatusNotFound && code != "NoSuchUpload":
		text = "the answer was 404, but not from an S3 service; check FIRECUBE_ENDPOINT_URL and any proxy"
	case isCut(err) && !errors.Is(err, context.Canceled):
		text = "the service's replies keep breaking off; run again with --resume"
	case status == http.StatusPreconditionFailed:
		return storage.ErrChanged
	case code == "ExpiredToken", code == "TokenRefreshRequired":
		text = "the credentials have expired; renew them, and run again with --resume"
	case code == "BadRequest": // the answer to a HEAD has no body to say more
		text = "the service refused the request (400), " +
			"as it does for expired credentials and a wrong region; check both"
	case code == "SlowDown", status == http.StatusTooManyRequests:
		text = "the service keeps asking for fewer requests; run again with --resume, or raise AWS_MAX_ATTEMPTS"
	case code == "InvalidObjectState":
		text = "the object is archived; restore it first"
	case code == "KeyTooLongError":
		text = "the key is longer than 1,024 bytes; use a shorter path"
	case code == "InvalidAccessKeyId", code == "SignatureDoesNotMatch", code == "InvalidToken":
		text = "the credentials were rejected (" + code + "); check the keys and the endpoint"
	case code == "RequestTimeTooSkewed":
		text = "this machine's clock is too far from the service's; set it"
	case status == http.StatusForbidden:
		text = "access denied (" + code + "); check the credentials, and that they may list and read the bucket, " +
			"and write and delete in a target; where the requester pays, set FIRECUBE_S3_REQUESTER_PAYS=true"
	case status == http.StatusMovedPermanently,
		code == "AuthorizationHeaderMalformed", code == "IllegalLocationConstraintException":
		text = "the bucket is in another region (" + code + "); set FIRECUBE_REGION"
	default:
		failure, ok := errors.AsType[*url.Error](err)
		if !ok || errors.Is(err, context.Canceled) {
			return err
		}
		text = fmt.Sprintf("cannot reach the service (%v); check the network and FIRECUBE_ENDPOINT_URL", failure.Err)
	}
	return advice{text, err}
}
