package remote

import (
	"errors"
	"io"
	"net/http"
	"sync"
)

var errRequestEnded = errors.New("the request has ended")

// lendingTransport takes a request's body back once the reply is closed. Go goes on sending a body after
// an early refusal, while the clouds' clients rewind it for the next attempt or refill it with the next part.
type lendingTransport struct{ http.RoundTripper }

func (t lendingTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.Body == nil || request.Body == http.NoBody {
		return t.RoundTripper.RoundTrip(request)
	}
	loan, lent := new(loan), *request
	lent.Body = lentBody{request.Body, loan}
	if request.GetBody != nil {
		lent.GetBody = func() (io.ReadCloser, error) {
			body, err := request.GetBody()
			return lentBody{body, loan}, err
		}
	}
	reply, err := t.RoundTripper.RoundTrip(&lent)
	if err != nil {
		loan.end()
		return nil, err
	}
	reply.Body = replyBody{reply.Body, loan}
	return reply, nil
}

// loan is the time in which a request's body may be read.
type loan struct {
	mutex sync.Mutex
	ended bool
}

// end waits for a read that is under way.
func (l *loan) end() {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.ended = true
}

type lentBody struct {
	io.ReadCloser
	loan *loan
}

// Read fails after the loan, since io.EOF would pass a part of the body off as the whole.
func (b lentBody) Read(data []byte) (int, error) {
	b.loan.mutex.Lock()
	defer b.loan.mutex.Unlock()
	if b.loan.ended {
		return 0, errRequestEnded
	}
	return b.ReadCloser.Read(data)
}

type replyBody struct {
	io.ReadCloser
	loan *loan
}

func (b replyBody) Close() error {
	defer b.loan.end()
	return b.ReadCloser.Close()
}
