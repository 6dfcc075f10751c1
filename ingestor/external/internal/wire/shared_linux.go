package wire

import (
	"os"
	"runtime"
	"strconv"

	"golang.org/x/sys/unix"
)

// sharedDescriptor is where a plugin inherits the shared memory.
const sharedDescriptor = 3

// OfferMemory returns a file for the plugin to inherit, and the value of MemoryVariable.
// The file is nil if the system refuses, which only costs speed.
func (c *Conn) OfferMemory() (_ *os.File, identity string) {
	descriptor, err := unix.MemfdCreate("firecube-plugin", unix.MFD_CLOEXEC|unix.MFD_ALLOW_SEALING)
	if err != nil {
		return nil, ""
	}
	// Were a plugin to shrink it, the next read would end the host.
	if err = unix.Ftruncate(descriptor, slotCount*slotSize); err == nil {
		_, err = unix.FcntlInt(uintptr(descriptor), unix.F_ADD_SEALS, unix.F_SEAL_SHRINK)
	}
	if err != nil || !c.mapMemory(descriptor, unix.PROT_READ) {
		_ = unix.Close(descriptor)
		return nil, ""
	}
	c.shared.lends = true
	return os.NewFile(uintptr(descriptor), "shared memory"), identify(descriptor)
}

// AcceptMemory takes up the host's offer, unless a program in between has put another file in its place.
func (c *Conn) AcceptMemory() {
	if offered := os.Getenv(MemoryVariable); offered != "" && offered == identify(sharedDescriptor) {
		c.mapMemory(sharedDescriptor, unix.PROT_READ|unix.PROT_WRITE)
		_ = unix.Close(sharedDescriptor)
	}
}

func (c *Conn) mapMemory(descriptor, protection int) bool {
	memory, err := unix.Mmap(descriptor, 0, slotCount*slotSize, protection, unix.MAP_SHARED)
	if err == nil {
		c.shared.bytes = memory
		runtime.AddCleanup(c, func(memory []byte) { _ = unix.Munmap(memory) }, memory)
	}
	return err == nil
}

func identify(descriptor int) string {
	var status unix.Stat_t
	if unix.Fstat(descriptor, &status) != nil {
		return ""
	}
	return strconv.FormatUint(status.Dev, 10) + ":" + strconv.FormatUint(status.Ino, 10)
}
