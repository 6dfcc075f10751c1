package remote

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"time"

	"github.com/firecube/firecube/storage"
)

// Attempts is how often a request that fails for a passing reason is sent.
const Attempts = 8

// PartsInFlight is an upload's share of the budget of requests. It is small, as each part holds megabytes.
const PartsInFlight = storage.Requests / 16

// stallTimeout is how long a connection may carry no byte before its request fails.
const stallTimeout = 2 * time.Minute

// Backoff returns the wait after a failed attempt, counted from 1: in all, 6 to 13 seconds.
func Backoff(attempt int) time.Duration {
	half := 25 * time.Millisecond << min(attempt, Attempts)
	return half + rand.N(half)
}

// Retry makes a request until it succeeds, fails for a reason that will not pass, or has had its Attempts.
func Retry(ctx context.Context, request func() (again bool, err error)) error {
	for attempt := 1; ; attempt++ {
		again, err := request()
		if err == nil || !again || attempt == Attempts {
			return err
		}
		if err := sleep(ctx, Backoff(attempt)); err != nil {
			return err
		}
	}
}

// sleep does not return the context's cause, which may be another key's storage.ErrNotFound.
func sleep(ctx context.Context, duration time.Duration) error {
	select {
	case <-time.After(duration):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Passing reports whether a request that was answered with an HTTP status is worth another attempt.
func Passing(status int) bool {
	return status >= 500 || status == http.StatusTooManyRequests || status == http.StatusRequestTimeout
}

// NewClient returns an HTTP client with a tuned transport of its own.
func NewClient() *http.Client {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	Tune(transport)
	return &http.Client{Transport: lendingTransport{transport}}
}

// Tune fits a transport to many parallel requests, none of which may hang.
func Tune(transport *http.Transport) {
	transport.MaxIdleConns, transport.MaxIdleConnsPerHost = 0, 2*storage.Requests
	transport.DisableCompression = true
	dialer := net.Dialer{Timeout: 10 * time.Second}
	transport.DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := dialer.DialContext(ctx, network, address)
		if err != nil {
			return nil, err
		}
		return watchedConn{conn}, nil
	}
}

type watchedConn struct{ net.Conn }

func (c watchedConn) Read(data []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(stallTimeout))
	return c.Conn.Read(data)
}

func (c watchedConn) Write(data []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(stallTimeout))
	return c.Conn.Write(data)
}

// Range returns the Range header for a length of bytes at an offset.
func Range(offset, length int64) string { return fmt.Sprintf("bytes=%d-%d", offset, offset+length-1) }

// RangeSize returns the whole object's size from the Content-Range header of a reply that must begin at offset.
func RangeSize(contentRange string, offset int64) (int64, error) {
	var first, last, size int64
	if _, err := fmt.Sscanf(contentRange, "bytes %d-%d/%d", &first, &last, &size); err != nil || first != offset {
		return 0, fmt.Errorf("the server did not send the range at byte %d", offset)
	}
	return size, nil
}
