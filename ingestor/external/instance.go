package external

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/engine/contract"
	"github.com/firecube/firecube/ingestor/external/internal/wire"
	"github.com/firecube/firecube/ingestor/host"
)

// instance stands for one configured plugin. It starts a process whenever all
// of its others are busy, up to one for each worker, and replaces those that die.
type instance struct {
	*loaded
	settings map[string]any
	secrets  *strings.Replacer
	replays  replays

	mutex     sync.Mutex
	run       ingestor.Context
	processes []*process
}

func (in *instance) Options() []host.Option { return in.description.Options }

// Configure has the plugin check its settings now, so that a run with bad ones writes nothing.
func (in *instance) Configure(values map[string]any) error {
	in.settings = map[string]any{}
	for key, value := range values {
		if duration, ok := value.(time.Duration); ok {
			value = duration.Seconds()
		}
		in.settings[key] = value
	}
	var masks []string
	for _, option := range in.description.Options {
		if option.Secret {
			masks = appendMasks(masks, reflect.ValueOf(values[option.Name]))
		}
	}
	in.secrets = strings.NewReplacer(masks...)

	p, err := in.acquire(nil)
	if err != nil {
		return err
	}
	defer p.load.Add(-1)
	if _, err = p.conn.Call("configure", wire.Params{Options: in.settings}); err != nil {
		return &host.OptionError{Message: err.Error()}
	}
	p.configured = true
	return nil
}

func appendMasks(masks []string, value reflect.Value) []string {
	switch value.Kind() {
	case reflect.Invalid:
	case reflect.Interface:
		return appendMasks(masks, value.Elem())
	case reflect.Slice, reflect.Map:
		for _, element := range value.Seq2() {
			masks = appendMasks(masks, element)
		}
	default:
		for line := range strings.Lines(fmt.Sprint(value)) { // prints are logged line by line
			if line = strings.TrimSpace(line); line != "" {
				masks = append(masks, line, "***")
			}
		}
	}
	return masks
}

// Start sets up the first process; the others are set up as they are needed.
func (in *instance) Start(ctx ingestor.Context) error {
	in.mutex.Lock()
	restarted := in.run != nil
	in.mutex.Unlock()
	if restarted {
		if err := in.Close(); err != nil {
			return err
		}
	}
	return in.using(ctx, func(*process) error { return nil })
}

// Close lets each process clean up, and ends it.
func (in *instance) Close() error {
	in.mutex.Lock()
	processes := in.processes
	in.mutex.Unlock()
	faults := make([]error, len(processes))
	var group sync.WaitGroup
	for i, p := range processes {
		group.Go(func() {
			if p.started.Load() && !p.broken.Load() {
				_, faults[i] = p.conn.Call("close", wire.Params{})
			}
			p.shutDown()
		})
	}
	group.Wait()
	in.mutex.Lock()
	defer in.mutex.Unlock()
	in.processes, in.run = nil, nil
	return errors.Join(faults...)
}

func (in *instance) runContext() ingestor.Context {
	in.mutex.Lock()
	defer in.mutex.Unlock()
	return in.run
}

// acquire returns the process with the least to do, with its load raised by one.
func (in *instance) acquire(ctx ingestor.Context) (*process, error) {
	in.mutex.Lock()
	defer in.mutex.Unlock()
	if in.run == nil {
		in.run = ctx
	}
	in.processes = slices.DeleteFunc(in.processes, func(p *process) bool { return p.broken.Load() })
	var best *process
	if len(in.processes) > 0 {
		best = slices.MinFunc(in.processes, func(a, b *process) int {
			return cmp.Or(cmp.Compare(a.load.Load(), b.load.Load()), cmp.Compare(a.open.Load(), b.open.Load()))
		})
	}
	if best == nil || best.load.Load()+best.open.Load() > 0 && len(in.processes) < in.limit() {
		fresh, err := in.takeProcess()
		if err != nil {
			return nil, fmt.Errorf("plugin '%s': %w", in.found.Name, err)
		}
		best = fresh
		best.ready = sync.OnceValue(func() error { return in.setUp(fresh) })
		best.owner.Store(in)
		in.processes = append(in.processes, best)
	}
	best.load.Add(1)
	return best, nil
}

// limit keeps a plugin that follows a run's course in one process, with all its state.
func (in *instance) limit() int {
	if kind := in.description.Kind; in.run != nil && (kind == ingestor.KindProduct || kind == ingestor.KindTransform) {
		return in.run.Run().Workers
	}
	return 1
}

func (in *instance) setUp(p *process) (err error) {
	if !p.configured {
		_, err = p.conn.Call("configure", wire.Params{Options: in.settings})
	}
	if err == nil {
		ctx := in.runContext()
		run, storage := ctx.Run(), ctx.Storage()
		context.AfterFunc(ctx, func() { p.interrupted.Store(true) })
		_, err = p.conn.Call("start", wire.Params{Options: ctx.Options(), Run: &run, Storage: &storage})
	}
	if err != nil {
		p.shutDown()
	}
	p.started.Store(err == nil)
	return err
}

// using runs work with a process that is set up. The bystander of a crash gets another
// chance, except in a transform, which may have used up the tables that it was given.
func (in *instance) using(ctx ingestor.Context, work func(*process) error) error {
	err := in.attempt(ctx, work)
	if errors.Is(err, contract.ErrReopen) && in.description.Kind != ingestor.KindTransform && ctx.Err() == nil {
		return in.attempt(ctx, work)
	}
	return err
}

func (in *instance) attempt(ctx ingestor.Context, work func(*process) error) error {
	p, err := in.acquire(ctx)
	if err != nil {
		return err
	}
	defer p.load.Add(-1)
	if err := p.ready(); err != nil {
		return err
	}
	return work(p)
}

// call makes a request whose answer is complete in itself.
func (in *instance) call(ctx ingestor.Context, method string, params wire.Params) (result wire.Result, err error) {
	err = in.using(ctx, func(p *process) error {
		result, err = p.call(scope{Context: ctx}, method, params)
		return err
	})
	return result, err
}

func (p *process) call(s scope, method string, params wire.Params) (wire.Result, error) {
	defer p.calls.enter(s, &params)()
	return p.conn.Call(method, params)
}
