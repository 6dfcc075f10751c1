package contract

import (
	"errors"
	"time"

	"github.com/firecube/firecube/chunkmanager"
)

// ErrNoVersions is what a Versioner gives for a product in its plain format.
var ErrNoVersions = errors.New("it keeps no versions")

// Version is a state of a product that readers can open.
type Version struct {
	// ID is the name by which the format's own readers open it.
	ID   string    `json:"id"`
	Time time.Time `json:"time"`
	// Commit is the State.Version of the log that it shows. It is 0 if there is none, as
	// when another tool or a slot worker made it, and then no rollback can lead to it.
	Commit  int64    `json:"-"`
	Message string   `json:"message"`
	Tags    []string `json:"tags"`
	// Branches are those of other tools that end with it. They keep it from expiring, as tags do.
	Branches []string `json:"branches,omitempty"`
}

// Freed is the storage that an expiry gives back.
type Freed struct {
	Objects int64 `json:"objects"`
	Bytes   int64 `json:"bytes"`
}

// Versioner is a template whose format keeps earlier versions. The engine chooses
// the versions and checks the user's request. Each run holds the whole product.
type Versioner interface {
	// Versions lists those that can still be read, oldest first. The last is the current one.
	Versions(job *Job) ([]Version, error)
	// Tag gives a version a name that is not in use. With a nil version it removes the name.
	Tag(job *Job, run *chunkmanager.Run, name string, version *Version) error
	// Restore amends the commit that takes the log back to a version, so that publishing
	// it shows readers that version's data. It refuses if the data is no longer there.
	// With a nil run it writes nothing.
	Restore(job *Job, run *chunkmanager.Run, version Version, commit *chunkmanager.Commit) error
	// Expire gives up some versions, which may be none, and deletes what no other version needs. Objects
	// from after the cutoff that another tool may be about to commit stay. With a nil run it only counts.
	Expire(job *Job, run *chunkmanager.Run, expired []Version, cutoff time.Time) (Freed, error)
}
