package chunkwriter

import (
	"encoding/binary"
	"sync"
)

const handleSize = 4

// Texts gives strings handles of a fixed size, so that they are copied and
// compared as numbers are. The empty string's is zero. Texts is safe for
// concurrent use, and its zero value is ready.
type Texts struct {
	mu      sync.Mutex
	handles map[string]uint32
	values  []string
}

// Pack fills dst with the handles of values.
func (t *Texts) Pack(dst []byte, values []string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.handles == nil {
		t.handles = map[string]uint32{"": 0}
	}
	for i, value := range values {
		handle, known := t.handles[value]
		if !known {
			t.values = append(t.values, value)
			handle = uint32(len(t.values))
			t.handles[value] = handle
		}
		binary.LittleEndian.PutUint32(dst[i*handleSize:], handle)
	}
}

// Unpack is the reverse of Pack.
func (t *Texts) Unpack(handles []byte) []string {
	t.mu.Lock()
	defer t.mu.Unlock()
	values := make([]string, len(handles)/handleSize)
	for i := range values {
		if handle := binary.LittleEndian.Uint32(handles[i*handleSize:]); handle != 0 {
			values[i] = t.values[handle-1]
		}
	}
	return values
}
