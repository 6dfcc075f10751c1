package chunkmanager

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"syscall"
)

func processNamespace() string {
	boot, err := os.ReadFile("/proc/sys/kernel/random/boot_id")
	if err != nil {
		return ""
	}
	namespace, err := os.Readlink("/proc/self/ns/pid")
	if err != nil {
		return ""
	}
	return strings.TrimSpace(string(boot)) + "/" + namespace
}

// processBirth returns when a process started, or "" if that is hidden.
func processBirth(pid int) (birth string, exists bool) {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if err != nil { // hidepid hides other users' processes, but not from kill
		return "", !errors.Is(syscall.Kill(pid, 0), syscall.ESRCH)
	}
	// proc_pid_stat(5): the name may hold anything, and the state and the start
	// time are the 1st and the 20th field after it.
	fields := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:]))
	if len(fields) < 20 {
		return "", true
	}
	// A dead leader's other threads may still be inside a system call.
	return fields[19], fields[0] != "Z" || fields[17] != "1"
}
