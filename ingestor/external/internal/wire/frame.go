// Package wire is the protocol that docs/internals/plugin-protocol.md describes. Both of
// its ends use it, so it knows nothing of processes or of the engine.
package wire

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"slices"
)

// Version changes when the two ends could misunderstand each other.
const Version = 1

// Greeting starts the line with which a plugin opens its output. The version follows.
const Greeting = "firecube-plugin-protocol "

// The variables through which a process learns that it is to serve, and what.
const (
	VersionVariable = "FIRECUBE_PLUGIN_PROTOCOL"
	NameVariable    = "FIRECUBE_PLUGIN_NAME"
	// MemoryVariable identifies the memory that the host shares, if any.
	MemoryVariable = "FIRECUBE_PLUGIN_MEMORY"
)

const (
	maxHeader  = 1 << 30
	maxPayload = 1 << 36
	prefixSize = 4 + 8
	// A length is believed only this far ahead of the bytes that have arrived.
	trustedSize = 16 << 20
)

// header is a request if it has a Method and an ID, a notice if it has no ID,
// and otherwise the reply to the request of that ID.
type header struct {
	ID     int64   `json:"id,omitempty"`
	Method string  `json:"method,omitempty"`
	Params *Params `json:"params,omitempty"`
	Result *Result `json:"result,omitempty"`
	Error  *Error  `json:"error,omitempty"`
}

// Error is a failure that the other end reported.
type Error struct {
	Message   string `json:"message"`
	Traceback string `json:"traceback,omitempty"`
	// Item is the URI of the item to blame, in a call about several.
	Item string `json:"item,omitempty"`
	// Kind is a key of errorKinds, or empty.
	Kind string `json:"kind,omitempty"`
}

// errorKinds let a plugin tell an absent file from a failed request.
var errorKinds = map[string]error{NotFound: fs.ErrNotExist, "forbidden": fs.ErrPermission}

// NotFound is the Kind of an absent file.
const NotFound = "not_found"

// Is matches the error of its kind.
func (e *Error) Is(target error) bool { return errorKinds[e.Kind] == target }

func (e *Error) Error() string {
	if e.Traceback == "" {
		return e.Message
	}
	return e.Message + "\n" + e.Traceback
}

func encodeHeader(h header, payloadSize int) ([]byte, error) {
	frame := bytes.NewBuffer(make([]byte, prefixSize, 256))
	if err := json.NewEncoder(frame).Encode(h); err != nil {
		return nil, err
	}
	binary.LittleEndian.PutUint32(frame.Bytes(), uint32(frame.Len()-prefixSize))
	binary.LittleEndian.PutUint64(frame.Bytes()[4:], uint64(payloadSize))
	return frame.Bytes(), nil
}

// readHeader reads a frame up to its payload.
func readHeader(r *bufio.Reader) (h header, payloadSize int, err error) {
	var prefix [prefixSize]byte
	if _, err := io.ReadFull(r, prefix[:]); err != nil {
		return h, 0, err
	}
	headerSize, payload := binary.LittleEndian.Uint32(prefix[:]), binary.LittleEndian.Uint64(prefix[4:])
	if headerSize > maxHeader || payload > maxPayload {
		return h, 0, fmt.Errorf("it sent %q, which is no frame "+
			"or is past the limits of 1 GiB of header and 64 GiB of payload", prefix)
	}
	text, err := readInto(nil, r, int(headerSize))
	if err != nil {
		return h, 0, err
	}
	h, err = decodeHeader(text)
	return h, int(payload), err
}

func decodeHeader(text []byte) (h header, err error) {
	if err := json.Unmarshal(text, &h); err != nil {
		return h, fmt.Errorf("it sent a malformed header: %w", err)
	}
	if h.Result != nil {
		h.Result.Header = text
	}
	return h, nil
}

// Reread returns the result that came with a Result's Header.
func Reread(text []byte) Result {
	h, _ := decodeHeader(text) // it has been decoded before
	return *h.Result
}

// readInto appends size bytes to dst, with no copy if dst has room for them.
func readInto(dst []byte, r io.Reader, size int) ([]byte, error) {
	for size > 0 {
		step := min(size, max(cap(dst)-len(dst), len(dst), trustedSize))
		dst = slices.Grow(dst, step)
		if _, err := io.ReadFull(r, dst[len(dst):len(dst)+step]); err != nil {
			return nil, err
		}
		dst, size = dst[:len(dst)+step], size-step
	}
	return dst, nil
}
