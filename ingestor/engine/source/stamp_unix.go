//go:build unix

package source

import "golang.org/x/sys/unix"

func stampOf(path string) stamp {
	var info unix.Stat_t
	if unix.Stat(path, &info) != nil {
		return stamp{}
	}
	return stamp{size: info.Size, modified: info.Mtim.Nano(), inode: info.Ino, changed: info.Ctim.Nano()}
}

// descriptorLimit is how many files the process may have open. Go has raised it as far as is allowed.
func descriptorLimit() int {
	var limit unix.Rlimit
	if unix.Getrlimit(unix.RLIMIT_NOFILE, &limit) != nil {
		return ampleDescriptors
	}
	return int(min(limit.Cur, ampleDescriptors))
}
