// Package delta reads and writes the _delta_log of a Delta Lake table, as PROTOCOL.md of delta-io/delta
// describes it. It knows nothing of items, runs or firecube's own log.
package delta

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"net/url"
)

// Action is a line of a commit or a row of a checkpoint. One field is set, or none if the action is unknown.
type Action struct {
	Info        *Info        `json:"commitInfo,omitempty"`
	Protocol    *Protocol    `json:"protocol,omitempty"`
	Metadata    *Metadata    `json:"metaData,omitempty"`
	Transaction *Transaction `json:"txn,omitempty"`
	Add         *Add         `json:"add,omitempty"`
	Remove      *Remove      `json:"remove,omitempty"`
}

// Info says who made a commit, and why. All times in the log are milliseconds since 1970.
type Info struct {
	Timestamp  int64             `json:"timestamp"`
	Operation  string            `json:"operation"`
	Parameters map[string]string `json:"operationParameters"`
	Engine     string            `json:"engineInfo,omitempty"`
	Message    string            `json:"userMetadata,omitempty"`
}

// UnmarshalJSON takes what fits, since the protocol lets writers put any JSON here.
func (i *Info) UnmarshalJSON(data []byte) error {
	type plain Info
	_ = json.Unmarshal(data, (*plain)(i))
	return nil
}

// Metadata is a table's identity, schema and properties.
type Metadata struct {
	ID               string            `json:"id"`
	Name             string            `json:"name,omitempty"`
	Description      string            `json:"description,omitempty"`
	Format           fileFormat        `json:"format"`
	Schema           string            `json:"schemaString"`
	PartitionColumns []string          `json:"partitionColumns"`
	CreatedTime      int64             `json:"createdTime,omitempty"`
	Configuration    map[string]string `json:"configuration"`
}

type fileFormat struct {
	Provider string   `json:"provider"`
	Options  struct{} `json:"options"`
}

// Transaction is how far an application has come, by its own count.
type Transaction struct {
	Application string `json:"appId"`
	Version     int64  `json:"version"`
}

// Add puts a file into the table. Its path is a URI.
type Add struct {
	Path             string   `json:"path"`
	PartitionValues  struct{} `json:"partitionValues"`
	Size             int64    `json:"size"`
	ModificationTime int64    `json:"modificationTime"`
	DataChange       bool     `json:"dataChange"`
	Stats            string   `json:"stats,omitempty"`
}

// Remove takes a file out of the table. The file stays, for earlier versions.
type Remove struct {
	Path              string `json:"path"`
	DeletionTimestamp int64  `json:"deletionTimestamp,omitempty"`
	DataChange        bool   `json:"dataChange"`
}

func pathOf(key string) string { return (&url.URL{Path: key}).EscapedPath() }

// keyOf leaves a path that is no proper URI as it is.
func keyOf(path string) string {
	if key, err := url.PathUnescape(path); err == nil {
		return key
	}
	return path
}

func parseCommit(data []byte) (actions []Action, _ error) {
	for decoder := json.NewDecoder(bytes.NewReader(data)); ; {
		var action Action
		err := decoder.Decode(&action)
		switch {
		case err == nil:
			actions = append(actions, action)
		case !errors.Is(err, io.EOF):
			return nil, err
		case len(actions) == 0:
			return nil, errors.New("it is empty")
		default:
			return actions, nil
		}
	}
}

func encodeCommit(actions []Action) []byte {
	var data bytes.Buffer
	encoder := json.NewEncoder(&data)
	for _, action := range actions {
		_ = encoder.Encode(action) // It holds only text and numbers.
	}
	return data.Bytes()
}
