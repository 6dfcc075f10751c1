package engine

import (
	"errors"
	"fmt"

	"github.com/firecube/firecube/ingestor/labels"
	"github.com/firecube/firecube/ingestor/settings"
)

// advisedFailures is how many of a run's failures get advice, for which all of its paths are looked at.
const advisedFailures = 3

// advisedError is a collision with the setting that tells its items apart.
type advisedError struct {
	error
	advice labels.Advice
	stored bool
}

func (e *advisedError) Error() string {
	where := ""
	if e.stored {
		where = "; a cube cannot gain a dimension, so ingest them all into a new target"
	}
	flags := settings.Flags(e.advice.Key, e.advice.Value)
	return fmt.Sprintf("%v. They differ in %s: to keep both, use %s%s", e.error, e.advice.Difference, flags, where)
}

func (e *advisedError) Unwrap() error { return e.error }

// adviseOnCollision adds to the refusal of colliding items what tells them apart.
func (r *run) adviseOnCollision(err error) error {
	collision, collides := errors.AsType[*labels.Collision](err)
	if _, advised := errors.AsType[*advisedError](err); !collides || advised {
		return err
	}
	r.rejections.Lock()
	failures := len(r.rejected)
	r.rejections.Unlock()
	if failures >= advisedFailures {
		return err
	}
	if advice, found := collision.Advise(r.ctx, r.product); found {
		return &advisedError{err, advice, collision.Stored}
	}
	return err
}
