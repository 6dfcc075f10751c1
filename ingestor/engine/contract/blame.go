package contract

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"runtime/debug"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/host"
)

// ErrReopen marks a failed read that is not the item's fault: the plugin's process that held
// the item has ended, and another may open it again.
var ErrReopen = errors.New("the item must be opened again")

// PanicError is a panic, caught. The stack is for debug logs, not for the message.
type PanicError struct {
	Value any
	Stack []byte
}

func (e *PanicError) Error() string {
	return fmt.Sprintf("internal error: %v (FIRECUBE_LOG_LEVEL=DEBUG shows where; please report it)", e.Value)
}

// DetailedError is a bad item's error, with a Detail for the log's record of the failure.
type DetailedError struct {
	Err    error
	Detail json.RawMessage
}

func (e *DetailedError) Error() string { return e.Err.Error() }

func (e *DetailedError) Unwrap() error { return e.Err }

// UnfitError refuses an item for its values. Its header is sound, and Product opens it without judging it.
type UnfitError struct {
	Err     error
	Product *host.Abilities
}

func (e *UnfitError) Error() string { return e.Err.Error() }

func (e *UnfitError) Unwrap() error { return e.Err }

// Recover, when deferred, turns a panic into an error.
func Recover(err *error) {
	if value := recover(); value != nil {
		*err = &PanicError{value, debug.Stack()}
	}
}

// Blame marks an error as an item's fault, which names the item and lets
// on_error=skip go on without it. Failures of the target are never an item's.
func Blame(item ingestor.Item, err error) error {
	if _, blamed := errors.AsType[*ingestor.ItemError](err); err == nil || blamed || errors.Is(err, context.Canceled) {
		return err
	}
	return &ingestor.ItemError{Item: item, Err: err}
}

// Read calls into a product for an item, and blames the item for an error or a panic.
func Read(item ingestor.Item, read func() error) (err error) {
	defer func() { err = Blame(item, err) }()
	defer Recover(&err)
	return read()
}
