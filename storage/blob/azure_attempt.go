package blob

import (
	"context"
	"net/http"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"

	"github.com/firecube/firecube/storage/remote"
)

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
