package chunkmanager

import (
	"errors"
	"syscall"
)

func processNamespace() string {
	boot, _ := syscall.Sysctl("kern.bootsessionuuid")
	return boot
}

func processBirth(pid int) (birth string, exists bool) {
	return "", !errors.Is(syscall.Kill(pid, 0), syscall.ESRCH)
}
