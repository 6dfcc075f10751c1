package wire

import (
	"bytes"
	"encoding/json"
	"time"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/host"
)

// Params are the arguments of any method; each uses a few.
type Params struct {
	// Context names the host's view of the run that a call, and its calls back, belong to.
	Context int64 `json:"context,omitempty"`

	Options Values                `json:"options,omitempty"`
	Run     *ingestor.RunInfo     `json:"run,omitempty"`
	Storage *ingestor.StorageInfo `json:"storage,omitempty"`
	Inputs  []string              `json:"inputs,omitempty"`
	Item    ingestor.Item         `json:"item,omitzero"`
	Path    string                `json:"path,omitempty"`
	Items   []ingestor.Item       `json:"items,omitempty"`
	Batch   ingestor.Batch        `json:"batch,omitzero"`
	Event   ingestor.Event        `json:"event,omitzero"`
	Data    map[string]Data       `json:"data,omitempty"`
	Mark    string                `json:"mark,omitempty"`

	Handle int64           `json:"handle,omitempty"`
	Index  int             `json:"index,omitempty"`
	Region ingestor.Region `json:"region,omitzero"`
	Chunk  []int           `json:"chunk,omitempty"`
	Offset int64           `json:"offset,omitempty"`
	Size   int             `json:"size,omitempty"`
	Slot   Slot            `json:"slot,omitzero"`
	// room is the slot's memory, at an end that can write to it.
	room []byte

	Name    string  `json:"name,omitempty"`
	Value   float64 `json:"value,omitempty"`
	Level   string  `json:"level,omitempty"`
	Message string  `json:"message,omitempty"`
	Fields  Values  `json:"fields,omitempty"`
}

// Values are settings or a log record's fields. Their numbers arrive as json.Number, which keeps a 64-bit integer.
type Values map[string]any

// UnmarshalJSON reads an object.
func (v *Values) UnmarshalJSON(text []byte) error {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	return decoder.Decode((*map[string]any)(v))
}

// Result is the answer of any method; each uses a few fields.
type Result struct {
	Plugin  Description          `json:"plugin,omitzero"`
	Items   []ingestor.Item      `json:"items,omitempty"`
	Data    map[string]Data      `json:"data,omitempty"`
	Schema  *Schema              `json:"schema,omitempty"`
	Time    time.Time            `json:"time,omitzero"`
	Writes  []Write              `json:"writes,omitempty"`
	Outputs ingestor.OutputPaths `json:"outputs,omitzero"`
	Rows    int64                `json:"rows,omitempty"`
	Mark    string               `json:"mark,omitempty"`

	Path     string   `json:"path,omitempty"`
	Handle   int64    `json:"handle,omitempty"`
	Size     int64    `json:"size,omitempty"`
	Text     []string `json:"text,omitempty"`
	Shuffled bool     `json:"shuffled,omitempty"`
	// InSlot says that the payload fills the request's slot instead.
	InSlot bool `json:"in_slot,omitempty"`

	// Header is the text that the result was read from. It is the smallest form in which to keep one.
	Header []byte `json:"-"`
	// Payload travels after the header, as it is. To send one, use Params.Produce.
	Payload []byte `json:"-"`
	// recycle is called once the payload has been sent.
	recycle func()
}

// Only is the key in Data of the answer to a question about one item.
const Only = "item"

// Description is what a plugin says of itself.
type Description struct {
	Name    string        `json:"name"`
	Kind    ingestor.Kind `json:"kind"`
	Summary string        `json:"summary,omitempty"`
	// Methods are those it has of the methods that depend on the plugin.
	Methods    []string      `json:"methods"`
	Extensions []string      `json:"extensions,omitempty"`
	Folders    []string      `json:"folders,omitempty"`
	Options    []host.Option `json:"options,omitempty"`
	// Sources are the files, beside an executable, whose change may change the description.
	Sources []string `json:"sources,omitempty"`
}
