package blob

import (
	"context"
	"io"
	"net/http"
	"sync"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"

	"github.com/firecube/firecube/storage/remote"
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

// askHeld has each attempt at a change ask whether the run still holds its claim.
type askHeld struct{}

type conditionKey struct{}

// asking returns a context that carries a change's condition to askHeld.
func asking(ctx context.Context, condition remote.Condition) context.Context {
	return context.WithValue(ctx, conditionKey{}, condition)
}

func (askHeld) Do(request *policy.Request) (*http.Response, error) {
	condition, isChange := request.Raw().Context().Value(conditionKey{}).(remote.Condition)
	// A block changes nothing until it is committed.
	if isChange && request.Raw().URL.Query().Get("comp") != "block" {
		if err := condition.Ask(); err != nil {
			return nil, finalError{err}
		}
	}
	return request.Next()
}

// finalError is one after which the client makes no further attempt.
type finalError struct{ error }

func (finalError) NonRetriable() {}

func (e finalError) Unwrap() error { return e.error }
