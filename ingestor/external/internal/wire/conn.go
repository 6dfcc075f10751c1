package wire

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"runtime/debug"
	"slices"
	"sync"
	"time"

	"github.com/firecube/firecube/ingestor"
)

// Handler answers the other end's requests, several at once, and takes its notices in order.
type Handler func(method string, params *Params) (Result, error)

// Conn is one end of a connection. Either end may call the other at any time.
type Conn struct {
	// Explain, if set, rewords every failure of the other end.
	Explain func(error) error

	handler Handler
	reader  *bufio.Reader
	exports exports
	shared  sharedMemory

	writing sync.Mutex
	writer  io.Writer

	mutex   sync.Mutex
	lastID  int64
	pending map[int64]*call
	serving int
	active  time.Time
	broken  error
}

type call struct {
	result Result
	done   chan error
}

// NewConn returns a connection, which works while Run runs.
func NewConn(r *bufio.Reader, w io.Writer, handler Handler) *Conn {
	return &Conn{handler: handler, reader: r, writer: w, pending: map[int64]*call{}}
}

// Run reads frames until the stream ends or makes no sense. It passes the cause to
// ended, and fails every call from then on with what that returns.
func (c *Conn) Run(ended func(cause error) error) {
	var err error
	for err == nil {
		err = c.receive()
	}
	err = ended(err)
	c.mutex.Lock()
	c.broken = &Bystander{err}
	for i, id := range slices.Sorted(maps.Keys(c.pending)) {
		if i > 0 {
			err = c.broken
		}
		c.pending[id].done <- err
	}
	clear(c.pending)
	c.mutex.Unlock()
	c.exports.releaseAll()
}

// Bystander is the failure of a call that did not end the connection, as far as
// can be told: an older call was waiting too, or the end had come before it.
type Bystander struct{ error }

func (b *Bystander) Unwrap() error { return b.error }

func (c *Conn) receive() error {
	h, payloadSize, err := readHeader(c.reader)
	if err != nil {
		return err
	}
	c.mutex.Lock()
	c.active = time.Now()
	waiting := c.pending[h.ID]
	c.mutex.Unlock()

	switch {
	case h.Method == "" && waiting == nil:
		return fmt.Errorf("it answered request %d, which was not made", h.ID)
	case h.Method == "":
		return c.deliver(h, waiting, payloadSize)
	case payloadSize > 0:
		return fmt.Errorf("it sent a payload with the request '%s'", h.Method)
	case h.ID == 0 && h.Method != "release":
		_, _ = c.dispatch(h) // a notice has nobody to tell of a failure
	default:
		c.addServing(1)
		go c.answer(h)
	}
	return nil
}

func (c *Conn) deliver(h header, waiting *call, payloadSize int) error {
	payload, err := readInto(waiting.result.Payload, c.reader, payloadSize)
	if err != nil {
		return err
	}
	c.mutex.Lock()
	delete(c.pending, h.ID)
	c.mutex.Unlock()
	if h.Result != nil {
		waiting.result = *h.Result
	}
	waiting.result.Payload = payload
	if h.Error != nil {
		err = h.Error
	}
	waiting.done <- err
	return nil
}

func (c *Conn) answer(h header) {
	defer c.addServing(-1)
	result, err := c.dispatch(h)
	if h.ID == 0 {
		return
	}
	if err == nil {
		err = c.send(header{ID: h.ID, Result: &result})
	}
	if err != nil {
		_ = c.send(header{ID: h.ID, Error: describeError(err)}) // an Error always encodes
	}
}

func describeError(err error) *Error {
	described := &Error{Message: err.Error()}
	if blamed, ok := errors.AsType[*ingestor.ItemError](err); ok {
		described = &Error{Message: blamed.Err.Error(), Item: blamed.Item.URI}
	}
	for kind, cause := range errorKinds {
		if errors.Is(err, cause) {
			described.Kind = kind
		}
	}
	return described
}

func (c *Conn) dispatch(h header) (result Result, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = &Error{Message: fmt.Sprint("panic: ", cause), Traceback: string(debug.Stack())}
		}
	}()
	params := cmp.Or(h.Params, &Params{})
	params.room = c.shared.borrow(params.Slot)
	if serve := exportMethod(h.Method); serve != nil {
		return c.exports.serve(serve, params)
	}
	if h.Method == "release" {
		return Result{}, c.exports.release(params.Handle)
	}
	return c.handler(h.Method, params)
}

func (c *Conn) addServing(n int) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.serving += n
	c.active = time.Now()
}

// send fails only for a header that JSON cannot hold. A broken pipe is left for
// Run to meet, which can say why it broke.
func (c *Conn) send(h header) error {
	var payload []byte
	if h.Result != nil && h.Result.recycle != nil {
		payload = h.Result.Payload
		defer h.Result.recycle()
	}
	frame, err := encodeHeader(h, len(payload))
	if err != nil {
		return err
	}
	c.writing.Lock()
	defer c.writing.Unlock()
	_, _ = c.writer.Write(frame)
	if len(payload) > 0 {
		_, _ = c.writer.Write(payload)
	}
	return nil
}

// Call makes a request and waits for its answer.
func (c *Conn) Call(method string, params Params) (Result, error) {
	return c.fetch(method, params, nil)
}

// fetch is Call with the answer's payload appended to dst.
func (c *Conn) fetch(method string, params Params, dst []byte) (Result, error) {
	waiting := &call{result: Result{Payload: dst}, done: make(chan error, 1)}
	c.mutex.Lock()
	if c.broken != nil {
		c.mutex.Unlock()
		return Result{}, c.explain(c.broken)
	}
	if len(c.pending) == 0 {
		c.active = time.Now()
	}
	c.lastID++
	id := c.lastID
	c.pending[id] = waiting
	c.mutex.Unlock()

	if err := c.send(header{ID: id, Method: method, Params: &params}); err != nil {
		c.mutex.Lock()
		defer c.mutex.Unlock()
		delete(c.pending, id)
		return Result{}, fmt.Errorf("%s: %w", method, err)
	}
	err := <-waiting.done
	return waiting.result, c.explain(err)
}

// fetchInto makes a request whose payload should fill dst, and returns its length.
func (c *Conn) fetchInto(method string, params Params, dst []byte) (int, error) {
	params.Size, params.Slot = len(dst), c.shared.lend(len(dst))
	defer c.shared.takeBack(params.Slot)
	result, err := c.fetch(method, params, dst[:0:len(dst)])
	if result.InSlot && params.Slot.Size > 0 {
		return copy(dst, c.shared.bytes[params.Slot.Offset:]), err
	}
	return len(result.Payload), err
}

// Fill makes a request whose answer is exactly len(dst) bytes.
func (c *Conn) Fill(method string, params Params, dst []byte) error {
	size, err := c.fetchInto(method, params, dst)
	if err == nil && size != len(dst) {
		shape := params.Region.Shape
		return c.faultf("it sent %d bytes for a region of shape %v, which needs %d", size, shape, len(dst))
	}
	return err
}

// Notify sends a notice, which has no answer.
func (c *Conn) Notify(method string, params Params) {
	_ = c.send(header{Method: method, Params: &params}) // a gauge of NaN is not worth failing for
}

// Silence is how long the other end has owed an answer, and has neither spoken
// nor been waiting for this end.
func (c *Conn) Silence() time.Duration {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if len(c.pending) == 0 || c.serving > 0 {
		return 0
	}
	return time.Since(c.active)
}

func (c *Conn) explain(err error) error {
	if err == nil || c.Explain == nil {
		return err
	}
	return c.Explain(err)
}

func (c *Conn) faultf(format string, args ...any) error {
	return c.explain(fmt.Errorf(format, args...))
}
