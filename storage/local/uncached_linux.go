package local

import (
	"os"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"
)

// Large files go straight to the disk. Finding, clearing and freeing pages of the
// cache for them would cost as much CPU time as compressing them.
const (
	smallestUncached = 128 << 10
	blockSize        = 1 << 20
)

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

// bypassesCache reports whether an empty file should be filled by writeUncached.
func (v *volume) bypassesCache(file *os.File, size int) bool {
	if v == nil || size < smallestUncached {
		return false
	}
	var stat unix.Statx_t
	if unix.Statx(int(file.Fd()), "", unix.AT_EMPTY_PATH, unix.STATX_DIOALIGN, &stat) != nil {
		return false
	}
	// The alignment is zero where the file system or the kernel has no direct writes.
	alignment := int(max(stat.Dio_offset_align, stat.Dio_mem_align))
	return 0 < alignment && alignment <= os.Getpagesize() && freeBlocks() != nil
}

// writeUncached starts to fill an empty file. It is done with data when it returns, and with the file when wait does.
func writeUncached(file *os.File, data []byte) (wait func() error) {
	// Writes into reserved space need not take turns.
	_ = unix.Fallocate(int(file.Fd()), 0, 0, int64(len(data)))

	// Only whole pages can bypass the cache.
	whole := len(data) - len(data)%os.Getpagesize()
	_, err := file.WriteAt(data[whole:], int64(whole))
	if err == nil {
		_, err = unix.FcntlInt(file.Fd(), unix.F_SETFL, unix.O_DIRECT)
	}
	if err != nil {
		return func() error { return err }
	}

	var writes errgroup.Group
	for offset := 0; offset < whole; offset += blockSize {
		block := <-freeBlocks()
		length := copy(block, data[offset:whole])
		writes.Go(func() error {
			_, err := file.WriteAt(block[:length], int64(offset))
			freeBlocks() <- block
			return err
		})
	}
	return writes.Wait
}
