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
	// NotFound says once, wrongly, that an object is missing. It strikes a Get, an Open, a Stat or a Move.
	NotFound Fault = "wrong not found"
	// Late fails one change, which takes effect later all the same: see Plan.Delay and Store.Land.
	Late Fault = "late request"
)

// Faults lists the kinds that give a true error and are then over. A test asks for NotFound and Late by name.
var Faults = []Fault{Fail, LoseReply, DiskFull, Crash}

// targets lists the operations of the faults that cannot strike every one.
var targets = map[Fault][]string{
	NotFound: {"Get", "Open", "Stat", "Writer.Move"},
	Late:     {"Create", "Put", "Replace", "Delete", "Writer.Put", "Writer.Stream", "Writer.Move", "Writer.Delete"},
}

func (f Fault) canStrike(operation string) bool {
	names, limited := targets[f]
	return !limited || slices.Contains(names, operation)
}

// ErrInjected is in the chain of every error that a fault causes.
var ErrInjected = errors.New("injected fault")

// Plan says what goes wrong and when. The zero Plan only counts operations.
type Plan struct {
	Fault Fault
	// At numbers the operation, from 1. A fault that cannot strike it waits for the next that it can.
	At int
	// Delay is how many further operations are made before a Late change lands. If zero, it waits for Store.Land.
	Delay int
	// Unconditional lets a writer's Late change land on whatever the key holds by then. Otherwise it lands
	// only if the key holds the same bytes as when it was sent, which is all that S3's If-Match can tell.
	Unconditional bool
	// Seed varies the order of unflushed changes, and which of them are lost.
	Seed uint64
	// Latency is added to every operation.
	Latency time.Duration
}

// Store is a store that follows a Plan.
type Store struct {
	storage.Store
	inner storage.Store
	plan  Plan

	mutex sync.Mutex
	// operations has the name of each that was attempted.
	operations []string
	struck     string
	writers    []*lazyWriter
	late       *lateChange
}

// Wrap returns inner with the plan's fault. To recover, go on with inner itself.
func Wrap(inner storage.Store, plan Plan) *Store {
	s := &Store{inner: inner, plan: plan}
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

// Sweep yields the plans that put a fault at each operation of this store's job that the fault can strike.
func (s *Store) Sweep(faults ...Fault) iter.Seq[Plan] {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	var plans []Plan
	for plan := range Sweep(len(s.operations), faults...) {
		if plan.Fault.canStrike(s.operations[plan.At-1]) {
			plans = append(plans, plan)
		}
	}
	return slices.Values(plans)
}

// Operations returns how many have been attempted.
func (s *Store) Operations() int {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return len(s.operations)
}

// Struck describes the operation that the plan names, or is empty until that is reached.
func (s *Store) Struck() string {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.struck
}

func (s *Store) crashed() bool { return s.plan.Fault == Crash && s.Struck() != "" }

var needSpace = []string{"Create", "Put", "Replace", "Writer", "Writer.Put", "Writer.Stream"}

func (s *Store) around(operation *intercept.Operation, call func() error) error {
	time.Sleep(s.plan.Latency)
	s.mutex.Lock()
	s.operations = append(s.operations, operation.Name)
	number := len(s.operations)
	reached := s.plan.At > 0 && number >= s.plan.At
	now := reached && s.struck == "" && s.plan.Fault.canStrike(operation.Name)
	if now {
		s.struck = fmt.Sprintf("%s at operation %d, %s %s", s.plan.Fault, number, operation.Name, operation.Key)
	}
	struck, writers, late := s.struck, s.writers, s.late
	s.mutex.Unlock()
	if late != nil && s.plan.Delay > 0 && number > late.sent+s.plan.Delay {
		late.land()
	}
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
	case fault == NotFound && now:
		return fmt.Errorf("%w: %w", storage.ErrNotFound, injected)
	case fault == Late && now:
		return errors.Join(injected, s.postpone(operation, number))
	}
	return call()
}
