package local

import (
	"bytes"
	"cmp"
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

// One syncfs takes a third of the CPU time of a sync for each of many files, but it
// also waits for other programs' data. Ours is already being written by then, so what
// is still dirty is theirs.
const (
	minSyncfsPaths = 24
	maxDirtyKiB    = 64 << 10
)

// volume is the file system of a store. It is nil unless syncfs can be trusted there.
type volume struct {
	// root is open from before the first write, so syncfs reports every failure since.
	root *os.File
}

func openVolume(dir string) *volume {
	var stat unix.Statfs_t
	if unix.Statfs(dir, &stat) != nil || stat.Type != unix.EXT4_SUPER_MAGIC && stat.Type != unix.XFS_SUPER_MAGIC || !syncfsReportsErrors() {
		return nil
	}
	root, err := os.Open(dir)
	if err != nil {
		return nil
	}
	return &volume{root}
}

// syncfsReportsErrors is true from Linux 5.17, before which it lost those of the file system's own sync.
func syncfsReportsErrors() bool {
	var system unix.Utsname
	var major, minor int
	_ = unix.Uname(&system)
	_, _ = fmt.Sscanf(unix.ByteSliceToString(system.Release[:]), "%d.%d", &major, &minor)
	return major > 5 || major == 5 && minor >= 17
}

func littleIsDirty() bool {
	memory, _ := os.ReadFile("/proc/meminfo")
	_, rest, _ := bytes.Cut(memory, []byte("\nDirty:"))
	var dirty int64
	_, err := fmt.Sscan(string(rest), &dirty)
	return err == nil && dirty < maxDirtyKiB
}

// reserve finds a file its space at once, so that writes to it need not take turns.
func (v *volume) reserve(file *os.File, size int) {
	if v != nil {
		_ = unix.Fallocate(int(file.Fd()), 0, 0, int64(size))
	}
}

// sync makes paths durable, together or each by the function one.
func (v *volume) sync(paths []string, one func(string) error) error {
	if v == nil || len(paths) < minSyncfsPaths || !littleIsDirty() {
		return syncEach(paths, one)
	}
	// With no journal, syncfs writes its last blocks after it has flushed the disk's cache.
	return cmp.Or(syncBy(unix.SYS_SYNCFS, v.root), syncBy(unix.SYS_FSYNC, v.root))
}

func (v *volume) close() {
	if v != nil {
		v.root.Close()
	}
}
