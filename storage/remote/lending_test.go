package remote

import (
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"
)

// refusing answers a request without reading its body, and keeps the request as Go's own transport does.
type refusing struct {
	failure error
	request *http.Request
}

func (r *refusing) RoundTrip(request *http.Request) (*http.Response, error) {
	r.request = request
	if r.failure != nil {
		return nil, r.failure
	}
	return &http.Response{StatusCode: http.StatusServiceUnavailable, Body: http.NoBody}, nil
}

func TestABodyIsNotReadAfterItsRequestHasEnded(t *testing.T) {
	for _, failure := range []error{nil, io.ErrUnexpectedEOF} {
		request, err := http.NewRequestWithContext(t.Context(), http.MethodPut, "http://127.0.0.1", strings.NewReader("ab"))
		if err != nil {
			t.Fatal(err)
		}
		inner := &refusing{failure: failure}
		if reply, err := (lendingTransport{inner}).RoundTrip(request); err == nil {
			if _, err := inner.request.Body.Read(make([]byte, 1)); err != nil {
				t.Errorf("while the reply is open, a read gives %v", err)
			}
			reply.Body.Close()
		}
		second, _ := inner.request.GetBody()
		for _, body := range []io.Reader{inner.request.Body, second} {
			if n, err := body.Read(make([]byte, 1)); n != 0 || !errors.Is(err, errRequestEnded) {
				t.Errorf("after the failure %v, a read gives %d bytes and %v", failure, n, err)
			}
		}
	}
}
