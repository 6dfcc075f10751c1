package local

import (
	"errors"
	"os"
	"runtime"

	"golang.org/x/sys/unix"
)

// startWriteback has the disk begin on a file's dirty pages, so that the sync finds little to do.
func startWriteback(file *os.File) {
	_ = unix.SyncFileRange(int(file.Fd()), 0, 0, unix.SYNC_FILE_RANGE_WRITE)
}

func syncData(file *os.File) error { return syncBy(unix.SYS_FDATASYNC, file) }

func syncBy(call uintptr, file *os.File) error {
	defer runtime.KeepAlive(file)
	for {
		if _, _, errno := unix.Syscall(call, file.Fd(), 0, 0); errno == 0 {
			return nil
		} else if errno != unix.EINTR {
			return os.NewSyscallError("sync", errno)
		}
	}
}

// renameIfFree also serves file systems that have no hard links. NFS lacks the flag.
func renameIfFree(from, to string) error {
	err := unix.Renameat2(unix.AT_FDCWD, from, unix.AT_FDCWD, to, unix.RENAME_NOREPLACE)
	if err == nil || errors.Is(err, unix.EEXIST) {
		return err
	}
	return linkIfFree(from, to)
}

// dropFromCache frees a synced file's pages, which the next files then reuse instead of pushing out the inputs.
func dropFromCache(path string) {
	if file, err := unix.Open(path, unix.O_RDONLY|unix.O_CLOEXEC, 0); err == nil {
		_ = unix.Fadvise(file, 0, 0, unix.FADV_DONTNEED)
		_ = unix.Close(file)
	}
}
