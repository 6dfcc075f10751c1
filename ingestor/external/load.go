// Package external finds plugins that are executables or Python packages, and
// runs them in processes of their own. To the engine they look like imported ones.
package external

import (
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync/atomic"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/external/internal/wire"
	"github.com/firecube/firecube/ingestor/host"
)

// loaded is a plugin that has described itself.
type loaded struct {
	found       Found
	description wire.Description
	// spare is the process that gave the description, until an instance takes it.
	spare atomic.Pointer[process]
}

// Load starts a plugin to learn what it is. The process goes on to serve the first
// instance, or ends with StopAll. An instance must be closed.
func (f Found) Load() (ingestor.Plugin, error) {
	l, err := f.load()
	if err != nil {
		return ingestor.Plugin{}, err
	}
	slog.Info("loaded a plugin", "name", f.Name, "kind", l.description.Kind)
	return l.plugin(), nil
}

// Describe is Load for those who may only want to read about the plugin: it leaves no
// process, and starts none if the plugin's files are as they were last time.
func (f Found) Describe() (ingestor.Plugin, error) {
	key := fmt.Sprint("description", wire.Version, f)
	l := &loaded{found: f}
	if f.Excluded == "" && readCache(key, &l.description) {
		return l.plugin(), nil
	}
	l, err := f.load()
	if err != nil {
		return ingestor.Plugin{}, err
	}
	l.spare.Swap(nil).shutDown()
	writeCache(key, l.description, append(l.description.Sources, f.Program))
	return l.plugin(), nil
}

func (f Found) load() (*loaded, error) {
	if err := f.checkIncluded(); err != nil {
		return nil, err
	}
	l := &loaded{found: f}
	if err := l.describe(); err != nil {
		return nil, fmt.Errorf("%w\nthe plugin is %s; to disable it, set %s=%s",
			err, f.Source(), blacklistVariable, f.Name)
	}
	return l, nil
}

func (l *loaded) describe() error {
	p, err := startProcess(l.found)
	if err != nil {
		return fmt.Errorf("plugin '%s' cannot be started: %w", l.found.Name, err)
	}
	result, err := p.conn.Call("describe", wire.Params{})
	l.description = result.Plugin
	if err == nil && !host.AbilitiesOf(l.newInstance()).Is(l.description.Kind) {
		err = p.conn.Explain(errors.New("it lacks the methods of its kind, '" + string(l.description.Kind) + "'"))
	}
	if err != nil {
		p.shutDown()
		return err
	}
	l.spare.Store(p)
	return nil
}

func (l *loaded) plugin() ingestor.Plugin {
	d := l.description
	return ingestor.Plugin{
		Name: l.found.Name, Kind: d.Kind, Summary: d.Summary,
		Extensions: d.Extensions, Folders: d.Folders, New: l.newInstance,
	}
}

func (l *loaded) newInstance() any {
	return &instance{loaded: l, secrets: strings.NewReplacer()}
}

func (l *loaded) takeProcess() (*process, error) {
	if spare := l.spare.Swap(nil); spare != nil {
		return spare, nil
	}
	return startProcess(l.found)
}
