package blob

import (
	"io"
	"net/http"
	"sync"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
)

// oneAttemptAtATime takes a request's body away from an attempt that has ended. Go goes on sending
// a body after an early refusal, while Azure's client rewinds that same body for the next attempt.
type oneAttemptAtATime struct{}

func (oneAttemptAtATime) Do(request *policy.Request) (*http.Response, error) {
	if raw := request.Raw(); raw.Body != nil && raw.Body != http.NoBody {
		body := &attemptBody{ReadCloser: raw.Body}
		raw.Body = body
		defer body.end()
	}
	return request.Next()
}

// attemptBody has nothing more to give once its attempt has ended.
type attemptBody struct {
	io.ReadCloser
	mutex sync.Mutex
	ended bool
}

func (b *attemptBody) Read(data []byte) (int, error) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if b.ended {
		return 0, io.EOF
	}
	return b.ReadCloser.Read(data)
}

func (b *attemptBody) end() {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	b.ended = true
}
