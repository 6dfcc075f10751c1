//go:build unix

package jobs

import (
	"os"
	"syscall"
)

// OwnerOf returns the owner of a file or folder.
func OwnerOf(path string) (*User, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	stat := info.Sys().(*syscall.Stat_t)
	return &User{stat.Uid, stat.Gid}, nil
}
