package external

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/ingestor/engine/contract"
	"github.com/firecube/firecube/ingestor/external/internal/wire"
)

const (
	timeoutVariable = "FIRECUBE_PLUGIN_TIMEOUT"
	defaultTimeout  = 10 * time.Minute
	// grace is how long a process gets to end by itself, once it should.
	grace = 2 * time.Second
	// headStart lets the call that ended a process fail its batch before the
	// bystanders do, since the first error decides which item is blamed.
	headStart = 100 * time.Millisecond
)

// process is one running copy of a plugin.
type process struct {
	conn    *wire.Conn
	command *exec.Cmd
	input   *os.File
	output  *transcript
	calls   callbacks
	// exited is closed when the process is gone, ended once its calls have failed too, and blamed after headStart.
	exited, ended, blamed chan struct{}
	broken                atomic.Bool
	// interrupted cuts the patience with silence down to grace.
	interrupted atomic.Bool
	stoppedFor  atomic.Pointer[error]

	// owner is the instance that the process serves, once it has one.
	owner      atomic.Pointer[instance]
	ready      func() error
	configured bool
	started    atomic.Bool
	// load counts the calls under way; open counts the data not yet released.
	load, open atomic.Int64
}

// running has every process as a key.
var running sync.Map

// StopAll ends the processes of plugins that were loaded or configured, and never closed.
func StopAll() {
	for p := range running.Range {
		p.(*process).shutDown()
	}
}

// startProcess returns at once: what is sent waits in the pipe until the plugin is up.
func startProcess(found Found) (*process, error) {
	timeout, err := cf.ParseDuration(cmp.Or(os.Getenv(timeoutVariable), defaultTimeout.String()))
	if err != nil || timeout <= 0 {
		return nil, fmt.Errorf("%s=%s: want a duration such as 90s or 1h", timeoutVariable, os.Getenv(timeoutVariable))
	}
	command, cleanUp, err := found.command()
	if err != nil {
		return nil, err
	}
	command.Env = append(command.Environ(),
		wire.VersionVariable+"="+strconv.Itoa(wire.Version), wire.NameVariable+"="+found.Name)
	p := &process{
		command: command, exited: make(chan struct{}), ended: make(chan struct{}), blamed: make(chan struct{}),
	}
	p.output = &transcript{emit: func(line string) { p.logPrinted(found.Name, line) }}
	command.Stderr, command.WaitDelay = p.output, grace
	answers, err := p.start()
	if err != nil {
		cleanUp()
		return nil, err
	}
	p.conn.Explain = func(err error) error { return p.explain(found.Name, err) }
	running.Store(p, nil)
	go func() {
		_ = command.Wait() // ProcessState has the outcome
		cleanUp()
		close(p.exited)
		// A child of the plugin may have kept the pipe open.
		time.AfterFunc(grace/4, func() { answers.Close() })
	}()
	go func() {
		p.conn.Run(p.finish)
		running.Delete(p)
		close(p.ended)
		time.AfterFunc(headStart, func() { close(p.blamed) })
	}()
	go p.watch(timeout)
	return p, nil
}

func (p *process) start() (answers *os.File, err error) {
	theirInput, input, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer theirInput.Close()
	answers, theirOutput, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, input.Close())
	}
	defer theirOutput.Close()
	enlargePipe(input)
	enlargePipe(answers)
	frames := &afterGreeting{source: bufio.NewReader(answers), skipped: p.output}
	p.conn = wire.NewConn(bufio.NewReader(frames), input, p.answer)
	memory, identity := p.conn.OfferMemory()
	if p.command.Env = append(p.command.Env, wire.MemoryVariable+"="+identity); memory != nil {
		defer memory.Close()
		p.command.ExtraFiles = []*os.File{memory}
	}
	p.input, p.command.Stdin, p.command.Stdout = input, theirInput, theirOutput
	if err := p.command.Start(); err != nil {
		return nil, errors.Join(err, input.Close(), answers.Close())
	}
	return answers, nil
}

// watch stops a process that owes an answer and has been silent too long.
func (p *process) watch(timeout time.Duration) {
	ticker := time.NewTicker(min(timeout, grace)/4 + time.Millisecond)
	defer ticker.Stop()
	for {
		select {
		case <-p.exited:
			return
		case <-ticker.C:
		}
		switch silence := p.conn.Silence(); {
		case silence > timeout:
			p.stop(fmt.Errorf("it gave no answer for %v and was stopped; if it needs longer, set %s",
				timeout, timeoutVariable))
			return
		case silence > grace && p.interrupted.Load():
			p.stop(context.Canceled)
			return
		}
	}
}

// stop ends the process, after a signal on which both SDKs print where they stand.
func (p *process) stop(reason error) {
	p.stoppedFor.Store(&reason)
	p.broken.Store(true)
	p.output.mute()
	if p.command.Process.Signal(syscall.SIGQUIT) != nil {
		_ = p.command.Process.Kill()
	}
	p.await()
}

func (p *process) await() {
	select {
	case <-p.exited:
	case <-time.After(grace):
		_ = p.command.Process.Kill() // fails only if it has just ended
		<-p.exited
	}
}

// finish says why the connection ended, once the process has.
func (p *process) finish(cause error) error {
	p.broken.Store(true)
	p.input.Close()
	p.await()
	if reason := p.stoppedFor.Load(); reason != nil {
		cause = *reason
	} else if errors.Is(cause, io.EOF) || errors.Is(cause, io.ErrUnexpectedEOF) || errors.Is(cause, os.ErrClosed) {
		cause = fmt.Errorf("its process ended unexpectedly (%v)", p.command.ProcessState)
	}
	if last := p.output.last(); last != "" && !errors.Is(cause, context.Canceled) {
		return fmt.Errorf("%w; its last output:\n%s", cause, last)
	}
	return cause
}

// shutDown ends the process by closing its input.
func (p *process) shutDown() {
	p.input.Close()
	p.await()
	<-p.ended
}

// failure is an error of an external plugin, with secrets masked.
type failure struct {
	message string
	cause   error
}

func (f *failure) Is(target error) bool { return target == contract.ErrReopen && isBystander(f.cause) }

// isBystander reports whether a call failed because the process had ended over another.
func isBystander(err error) bool {
	_, innocent := errors.AsType[*wire.Bystander](err)
	return innocent
}

func (f *failure) Error() string { return f.message }

func (f *failure) Unwrap() error { return f.cause }

func (p *process) explain(name string, err error) error {
	if isBystander(err) {
		<-p.blamed
	}
	return &failure{fmt.Sprintf("plugin '%s': %s", name, p.mask(err.Error())), err}
}
