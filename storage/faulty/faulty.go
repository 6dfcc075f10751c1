// Package faulty wraps a store so that a test can move a fault through every
// operation of a job. Its writers are as lazy as the contract allows: changes wait
// for Flush, land in any order, and are partly lost by a crash or by Close.
package faulty

import (
	"errors"
	"fmt"
	"iter"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/firecube/firecube/storage"
	"github.com/firecube/firecube/storage/internal/intercept"
)

// Fault is what goes wrong.
type Fault string

const (
	// Fail gives an error in place of one operation.
	Fail Fault = "fail"
	// LoseReply carries one operation out, and then gives an error.
	LoseReply Fault = "lost reply"
	// DiskFull fails every operation that needs space, from this one on.
	DiskFull Fault = "full disk"
	// Crash fails this operation and all later ones.
	Crash Fault = "crash"
)

// Faults lists every kind.
var Faults = []Fault{Fail, LoseReply, DiskFull, Crash}

// ErrInjected is in the chain of every error that a fault causes.
var ErrInjected = errors.New("injected fault")

// Plan says what goes wrong and when. The zero Plan only counts operations.
type Plan struct {
	Fault Fault
	// At numbers the operation, from 1.
	At int
	// Seed varies the order of unflushed changes, and which of them are lost.
	Seed uint64
	// Latency is added to every operation.
	Latency time.Duration
}

// Store is a store that follows a Plan.
type Store struct {
	storage.Store
	plan Plan

	mutex      sync.Mutex
	operations int
	struck     string
	writers    []*lazyWriter
}

// Wrap returns inner with the plan's fault. To recover, go on with inner itself.
func Wrap(inner storage.Store, plan Plan) *Store {
	s := &Store{plan: plan}
	s.Store = intercept.Store{Inner: lazyStore{inner, s}, Around: s.around}
	return s
}

// Sweep yields the plans that put a fault at each of a job's operations, which
// Operations counts in an undisturbed run.
func Sweep(operations int, faults ...Fault) iter.Seq[Plan] {
	return func(yield func(Plan) bool) {
		for _, fault := range faults {
			for at := 1; at <= operations; at++ {
				if !yield(Plan{Fault: fault, At: at}) {
					return
				}
			}
		}
	}
}

// Operations returns how many have been attempted.
func (s *Store) Operations() int {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.operations
}

// Struck describes the operation that the plan names, or is empty until that is reached.
func (s *Store) Struck() string {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.struck
}

func (s *Store) crashed() bool { return s.plan.Fault == Crash && s.Struck() != "" }

var needSpace = []string{"Create", "Put", "Writer", "Writer.Put", "Writer.Stream"}

func (s *Store) around(operation *intercept.Operation, call func() error) error {
	time.Sleep(s.plan.Latency)
	s.mutex.Lock()
	s.operations++
	now := s.operations == s.plan.At
	if now {
		s.struck = fmt.Sprintf("%s at operation %d, %s %s", s.plan.Fault, s.plan.At, operation.Name, operation.Key)
	}
	struck, writers := s.struck, s.writers
	s.mutex.Unlock()
	if struck == "" {
		return call()
	}

	injected := fmt.Errorf("%w: %s", ErrInjected, struck)
	switch fault := s.plan.Fault; {
	case fault == Crash:
		for _, writer := range writers {
			writer.abandon()
		}
		return injected
	case fault == DiskFull && slices.Contains(needSpace, operation.Name):
		return fmt.Errorf("%w: %w", syscall.ENOSPC, injected)
	case fault == LoseReply && now:
		_ = call()
		return injected
	case fault == Fail && now:
		return injected
	}
	return call()
}
