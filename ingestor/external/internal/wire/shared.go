package wire

import "sync"

// A host shares memory with each plugin, in slots. Only the pages in use take room.
const (
	slotSize  = 64 << 20
	slotCount = 16
	// leastShared is the payload from which a slot is quicker than the pipe.
	leastShared = 16 << 10
)

// Slot is a part of the shared memory that the host lends for a payload of just that size.
type Slot struct {
	Offset int `json:"offset"`
	Size   int `json:"size"`
}

// sharedMemory is empty where the system has none.
type sharedMemory struct {
	bytes []byte
	// lends is set at the host's end.
	lends bool
	mutex sync.Mutex
	lent  [slotCount]bool
}

// lend returns the first free slot, whose pages are the warmest, or the zero Slot if the pipe must do.
func (m *sharedMemory) lend(size int) Slot {
	if !m.lends || size < leastShared || size > slotSize {
		return Slot{}
	}
	m.mutex.Lock()
	defer m.mutex.Unlock()
	for i := range m.lent {
		if !m.lent[i] {
			m.lent[i] = true
			return Slot{i * slotSize, size}
		}
	}
	return Slot{}
}

func (m *sharedMemory) takeBack(slot Slot) {
	if slot.Size > 0 {
		m.mutex.Lock()
		defer m.mutex.Unlock()
		m.lent[slot.Offset/slotSize] = false
	}
}

// borrow returns nil for a slot that this end cannot write to.
func (m *sharedMemory) borrow(slot Slot) []byte {
	if m.lends || slot.Size <= 0 || slot.Offset < 0 || slot.Size > len(m.bytes)-slot.Offset {
		return nil
	}
	return m.bytes[slot.Offset:][:slot.Size:slot.Size]
}
