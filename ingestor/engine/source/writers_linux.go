package source

import (
	"errors"
	"slices"

	"golang.org/x/sys/unix"
)

// networkVolumes refuse a lease whenever their server has not granted one, so a refusal says nothing there.
var networkVolumes = []uint32{unix.NFS_SUPER_MAGIC, unix.CIFS_SUPER_MAGIC, unix.SMB2_SUPER_MAGIC}

// hasWriter asks for a read lease, which fcntl(2) refuses with EAGAIN while any process has the file open
// for writing. Only the file's owner and root may ask. Closing the file gives the lease back.
func hasWriter(path string) bool {
	file, err := unix.Open(path, unix.O_RDONLY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		return false
	}
	defer unix.Close(file)
	if _, err := unix.FcntlInt(uintptr(file), unix.F_SETLEASE, unix.F_RDLCK); !errors.Is(err, unix.EAGAIN) {
		return false
	}
	var volume unix.Statfs_t
	return unix.Fstatfs(file, &volume) == nil && !slices.Contains(networkVolumes, uint32(volume.Type))
}
