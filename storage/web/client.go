package web

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/firecube/firecube/storage"
	"github.com/firecube/firecube/storage/remote"
)

// A server may keep one request waiting this long in all, by answering with Retry-After.
const (
	maxPatience = 15 * time.Minute
	maxPauses   = 100
)

// ErrForbidden is the answer 403 to a request without a login. Object stores give it for a missing file too.
var ErrForbidden = fmt.Errorf("%w: the server answered 403 Forbidden", fs.ErrPermission)

var transport = sync.OnceValue(func() http.RoundTripper { return remote.NewClient().Transport })

// Client makes requests with the logins and within the limits of their hosts. It is safe for concurrent use.
type Client struct {
	http  http.Client
	hosts *hosts
}

// NewClient returns a client with no cookies yet. The settings are by host, with its port unless that is the default.
func NewClient(settings map[string]Host) *Client {
	known := newHosts(settings)
	return &Client{http.Client{Transport: known, Jar: known, CheckRedirect: checkRedirect}, known}
}

// send repeats a request that fails for a passing reason, and returns only a successful reply.
func (c *Client) send(request *http.Request) (response *http.Response, err error) {
	request.Header.Set("User-Agent", "firecube")
	err = remote.Retry(request.Context(), func() (again bool, err error) {
		if response, err = c.sendPatiently(request); err != nil {
			return explainFailure(err)
		}
		if again, err = c.explainReply(request, response); err != nil {
			response.Body.Close()
		}
		return again, err
	})
	return response, err
}

// sendPatiently asks again for as long as the server names a time at which to do so.
func (c *Client) sendPatiently(request *http.Request) (*http.Response, error) {
	var waited time.Duration
	for pauses := 0; ; pauses++ {
		response, err := c.sendOnce(request)
		if err != nil {
			return nil, err
		}
		pause, asked := retryAfter(response)
		if !asked {
			return response, nil
		}
		waited += pause
		if waited > maxPatience || pauses == maxPauses {
			response.Body.Close()
			return nil, errBusy(response.Request.URL.Host, pause)
		}
		c.hosts.of(response.Request.URL).pause(pause)
		response.Body.Close() // only now may another request take its slot
	}
}

// sendOnce lets the first request to a host go alone, so that the others find the cookies of its login.
func (c *Client) sendOnce(request *http.Request) (response *http.Response, err error) {
	// The library adds its cookies to the request that it is given.
	request = request.Clone(request.Context())
	if request.GetBody != nil {
		request.Body, _ = request.GetBody() // bytes in memory
	}
	c.hosts.of(request.URL).first.Do(func() { response, err = c.http.Do(request) })
	if response == nil && err == nil {
		return c.http.Do(request)
	}
	return response, err
}

// errBusy is the failure of a request that a server has put off for too long.
func errBusy(host string, pause time.Duration) error {
	return fmt.Errorf("the server asks for fewer requests, and for a pause of %s; run again later with --resume, "+
		"or lower requests under [hosts.%q] in config.toml", pause.Round(time.Second), host)
}

// explainFailure takes the address out of an error, and reports whether another attempt may succeed.
func explainFailure(err error) (again bool, _ error) {
	failure, isNetwork := errors.AsType[*url.Error](err)
	if !isNetwork {
		return false, err
	}
	// The client has no type for this error, which quotes the whole address.
	if strings.HasPrefix(failure.Err.Error(), "failed to parse Location") {
		return false, errors.New("the server redirects to an address that is not valid")
	}
	return !errors.Is(err, errRedirects) && !errors.Is(err, context.Canceled), failure.Err
}

func (c *Client) explainReply(request *http.Request, response *http.Response) (again bool, _ error) {
	last := response.Request.URL
	isPage := strings.HasPrefix(response.Header.Get("Content-Type"), "text/html")
	loggedIn := c.hosts.of(last).authorization != "" || c.hosts.of(request.URL).authorization != ""
	switch status := response.StatusCode; {
	case status == http.StatusNotFound, status == http.StatusGone:
		return false, storage.ErrNotFound
	case status == http.StatusForbidden && !loggedIn:
		return false, ErrForbidden
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		return false, fmt.Errorf("%w: the server answered %s; %s",
			fs.ErrPermission, response.Status, c.hosts.advice(last))
	case status == http.StatusRequestedRangeNotSatisfiable:
		return false, ErrNoRanges
	case status != http.StatusOK && status != http.StatusPartialContent:
		return remote.Passing(status), fmt.Errorf("the server answered %s", response.Status)
	case isPage && request.URL.Host != last.Host:
		return false, fmt.Errorf("%w: the server redirected to a web page on %s, probably to log in; %s",
			fs.ErrPermission, last.Host, c.hosts.advice(last))
	}
	return false, nil
}
