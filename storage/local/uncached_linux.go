package local

import (
	"cmp"
	"os"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"
)

// blockSize is the most that one write sends to the disk.
const blockSize = 1 << 20

// freeBlocks is the memory that the disk reads from, which all writers share. It is nil if there is none.
var freeBlocks = sync.OnceValue(func() chan []byte {
	memory, err := unix.Mmap(-1, 0, uncachedWrites*blockSize, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err != nil {
		return nil
	}
	// A block in a huge page reaches the disk as one piece and not as hundreds.
	_ = unix.Madvise(memory, unix.MADV_HUGEPAGE)
	blocks := make(chan []byte, uncachedWrites)
	for block := range slices.Chunk(memory, blockSize) {
		blocks <- block
	}
	return blocks
})

// uncached returns an output for an empty file that bypasses the page cache, or nil where none can.
func (v *volume) uncached(file *os.File) output {
	var stat unix.Statx_t
	if v == nil || unix.Statx(int(file.Fd()), "", unix.AT_EMPTY_PATH, unix.STATX_DIOALIGN, &stat) != nil {
		return nil
	}
	// The alignment is zero where the file system or the kernel has no direct writes.
	alignment := int(max(stat.Dio_offset_align, stat.Dio_mem_align))
	if alignment == 0 || alignment > os.Getpagesize() || freeBlocks() == nil {
		return nil
	}
	return &uncachedFile{file: file}
}

// uncachedFile sends whole pages to the disk in the background, and only its end through the cache.
type uncachedFile struct {
	file   *os.File
	writes errgroup.Group
	// sent counts the bytes that have gone to the disk, and unsent holds those after them.
	sent   int64
	unsent []byte
}

func (f *uncachedFile) Write(data []byte) (int, error) {
	if len(f.unsent)+len(data) < smallestUncached {
		f.unsent = append(f.unsent, data...)
		return len(data), nil
	}
	if err := setFlags(f.file, unix.O_DIRECT); err != nil {
		return 0, err
	}
	for rest := data; len(rest) > 0; {
		rest = f.send(rest)
	}
	return len(data), nil
}

// send starts the write of one block, and returns the data for which that had no room.
func (f *uncachedFile) send(data []byte) (rest []byte) {
	block := <-freeBlocks()
	earlier := copy(block, f.unsent)
	taken := copy(block[earlier:], data)
	filled := block[:earlier+taken]
	pages := filled[:len(filled)-len(filled)%os.Getpagesize()]
	offset := f.sent
	f.sent += int64(len(pages))
	f.unsent = append(f.unsent[:0], filled[len(pages):]...)
	f.writes.Go(func() error {
		_, err := f.file.WriteAt(pages, offset)
		freeBlocks() <- block
		return err
	})
	return data[taken:]
}

func (f *uncachedFile) Flush() error {
	if err := cmp.Or(f.writes.Wait(), setFlags(f.file, 0)); err != nil {
		return err
	}
	_, err := f.file.WriteAt(f.unsent, f.sent)
	return err
}

func setFlags(file *os.File, flags int) error {
	_, err := unix.FcntlInt(file.Fd(), unix.F_SETFL, flags)
	return os.NewSyscallError("fcntl", err)
}
